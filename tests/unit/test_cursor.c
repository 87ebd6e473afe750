/* The cursor's range set, held against a plain array of flags. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "endpoints/cursor.h"

#define POSITIONS 64

static void assert_same(const RangeSet *set, const bool *flags) {
    bool covered[POSITIONS] = {0};
    for (size_t i = 0; i < set->count; i++) {
        assert_true(set->items[i].start < set->items[i].end);
        assert_true(i == 0 || set->items[i - 1].end < set->items[i].start);
        for (int64_t position = set->items[i].start; position < set->items[i].end; position++)
            covered[position] = true;
    }
    assert_memory_equal(covered, flags, sizeof covered);
    for (int64_t position = 0; position < POSITIONS; position++)
        assert_int_equal(ranges_contain(set, position), flags[position]);
}

static void ranges_match_flags(void **unused) {
    (void)unused;
    unsigned seed = 1;
    _cleanup_(ranges_done) RangeSet set = {0};
    bool flags[POSITIONS] = {0};
    for (int step = 0; step < 20000; step++) {
        int64_t start = rand_r(&seed) % POSITIONS;
        int64_t length = rand_r(&seed) % 12;
        Range range = {start, MIN(start + length, POSITIONS)};
        bool adding = rand_r(&seed) % 2;
        (adding ? ranges_add : ranges_remove)(&set, range);
        for (int64_t position = range.start; position < range.end; position++)
            flags[position] = adding;
        assert_same(&set, flags);
    }
}

static void rewinding_owes_what_lies_past_the_checkpoint(void **unused) {
    (void)unused;
    _cleanup_(cursor_done) Cursor cursor = {.started = true, .trusted_end = 90, .revisit_from = POSITION_END};
    ranges_add(&cursor.unread, (Range){10, 20});
    ranges_add(&cursor.unread, (Range){100, POSITION_END});

    cursor_rewind(&cursor);
    assert_int_equal(cursor.unread.count, 2);
    assert_int_equal(cursor.unread.items[1].start, 90);
    assert_int_equal(cursor.revisit_from, 90);

    cursor.trusted_end = POSITION_UNKNOWN;
    cursor_rewind(&cursor);
    assert_int_equal(cursor.unread.count, 1);
    assert_int_equal(cursor.unread.items[0].start, 10);
    assert_int_equal(cursor.revisit_from, 10);
}

static void reopened_positions_stay_within_a_query(void **unused) {
    (void)unused;
    Error error;
    _cleanup_(state_closep) State *state = NULL;
    assert_int_equal(state_open(NULL, &state, &error), 0);
    for (int64_t position = 0; position < 3000; position += 2)
        assert_int_equal(cursor_reopen(state, 3, position, &error), 0);

    _cleanup_(cursor_done) Cursor cursor = {0};
    assert_int_equal(cursor_load(state, 3, &cursor, &error), 0);
    assert_in_range(cursor.unread.count, 1, 1000);
    for (int64_t position = 0, i = 0; position < 3000; position += 2) {
        i += cursor.unread.items[i].end <= position;
        assert_in_range(position, cursor.unread.items[i].start, cursor.unread.items[i].end - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_match_flags),
        cmocka_unit_test(rewinding_owes_what_lies_past_the_checkpoint),
        cmocka_unit_test(reopened_positions_stay_within_a_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
