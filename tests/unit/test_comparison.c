/* The comparison finds exactly the differences that were planted, and reads no more than it must. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "migrate/comparison.h"

#define DOCUMENTS 40000

typedef enum Fate {
    FATE_INTACT,
    FATE_LOST,
    FATE_STRAY,
    FATE_ALTERED,
    FATE_REROUTED,
    FATE_DOUBLED, /* also there under another routing */
    FATE_REJECTED,
    FATE_FOREIGN,
    FATE_NEIGHBOUR, /* somebody else's, where that is allowed */
    FATE_REREAD,
    FATE_COUNT,
} Fate;

typedef struct World {
    Fate fates[DOCUMENTS];
    int64_t planted[FATE_COUNT];
    int readings;
} World;

/* Few buckets, so that documents of every fate share them. */
static Specimen specimen(size_t number) {
    return (Specimen){.key = {number % 5000, number}, .content = number};
}

static int add_wanted(void *context, Comparison *comparison, Error *error) {
    (void)error;
    const World *world = context;
    for (size_t i = 0; i < DOCUMENTS; i++) {
        Specimen wanted = specimen(i);
        wanted.optional = world->fates[i] == FATE_REJECTED;
        wanted.any_content = world->fates[i] == FATE_FOREIGN;
        if (world->fates[i] != FATE_STRAY && world->fates[i] != FATE_NEIGHBOUR)
            comparison_add(comparison, &wanted);
    }
    return 0;
}

static int add_found(void *context, Comparison *comparison, Error *error) {
    (void)error;
    World *world = context;
    world->readings++;
    for (size_t i = DOCUMENTS; i-- > 0;) {
        Fate fate = world->fates[i];
        Specimen found = specimen(i);
        found.among_others = fate == FATE_NEIGHBOUR;
        found.content += fate == FATE_ALTERED || fate == FATE_FOREIGN;
        if (fate == FATE_DOUBLED || fate == FATE_REREAD)
            comparison_add(comparison, &found);
        if (fate == FATE_DOUBLED || fate == FATE_REROUTED)
            found.address.routing = SLICE("other");
        if (fate != FATE_LOST && fate != FATE_REJECTED)
            comparison_add(comparison, &found);
    }
    return 0;
}

/* Returns how often the found side was read. */
static int compare(unsigned seed, unsigned fates, bool counts_repeats) {
    static World world;
    world = (World){0};
    for (size_t i = 0; i < DOCUMENTS; i++) {
        Fate fate = (Fate)(rand_r(&seed) % 400);
        world.fates[i] = fate < FATE_COUNT && (fates & 1U << fate) ? fate : FATE_INTACT;
        world.planted[world.fates[i]]++;
    }

    Error error;
    _cleanup_(comparison_freep) Comparison *comparison = NULL;
    assert_int_equal(comparison_run(&(ComparisonOptions){add_wanted, add_found, &world, counts_repeats},
                                    &comparison, &error),
                     0);
    const int64_t *planted = world.planted;
    const int64_t expected[DIFFERENCE_COUNT] = {
        [DIFFERENCE_MISSING] = planted[FATE_LOST],
        [DIFFERENCE_EXTRA] = planted[FATE_STRAY] + planted[FATE_DOUBLED],
        [DIFFERENCE_DIFFERENT] =
            planted[FATE_ALTERED] + planted[FATE_REROUTED] + (counts_repeats ? planted[FATE_REREAD] : 0),
    };
    for (Difference kind = 0; kind < DIFFERENCE_COUNT; kind++)
        assert_int_equal(comparison_list(comparison, kind, NULL, NULL, &error), expected[kind]);
    return world.readings;
}

static void test_a_good_copy_is_read_once(void **state) {
    (void)state;
    assert_int_equal(compare(1, 0, false), 1);
    assert_int_equal(compare(2, 1U << FATE_REJECTED | 1U << FATE_FOREIGN | 1U << FATE_NEIGHBOUR, false), 1);
}

static void test_each_fate_alone_and_all_together(void **state) {
    (void)state;
    for (Fate fate = FATE_LOST; fate < FATE_COUNT; fate++)
        compare(fate, 1U << fate, false);
    for (unsigned seed = 0; seed < 3; seed++)
        compare(seed, ~0U, false);
    compare(1, 1U << FATE_REREAD, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_good_copy_is_read_once),
        cmocka_unit_test(test_each_fate_alone_and_all_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
