#include "migrate/comparison.h"

#include <xxhash.h>

#include "base/lock.h"
#include "base/memory.h"
#include "state/database.h"

#define BUCKETS ((size_t)1 << 18)

typedef enum Bucket {
    BUCKET_SUMMED,
    BUCKET_INEXACT,  /* a sum could not match, so its documents are kept on the first reading */
    BUCKET_MISMATCH, /* they are kept on a second */
} Bucket;

typedef enum Round {
    ROUND_SUM_WANTED,
    ROUND_SUM_FOUND,
    ROUND_KEEP_FOUND,
    ROUND_KEEP_WANTED,
} Round;

struct Comparison {
    State *scratch;
    bool counts_repeats;
    Round round;
    int64_t wanted_count;
    int64_t found_count;
    uint64_t sums[BUCKETS];
    uint8_t buckets[BUCKETS];
};

/* `lenient` is `optional` for a wanted document and `among_others` for a found one. NULL matches anything. */
#define COLUMNS "(low, high, route, content, lenient, index_name, type, id, routing)"
#define VALUES " VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)"

#define SAME_KEY(a, b) a ".low = " b ".low AND " a ".high = " b ".high"
#define SAME_ROUTE(wanted, found) "ifnull(" wanted ".route = " found ".route, 1)"
#define WANTED_LIKE_F "FROM wanted w WHERE " SAME_KEY("w", "f")
#define PLACED_PAIRS                                                                                         \
    "FROM wanted w JOIN found g ON " SAME_KEY("w", "g") " AND " SAME_ROUTE("w", "g") " WHERE " SAME_KEY("w", \
                                                                                                        "f")

/* clang-format off */
static const char *const QUERIES[DIFFERENCE_COUNT] = {
    [DIFFERENCE_MISSING] =
        "SELECT index_name, type, id, routing FROM wanted w "
        "WHERE NOT lenient AND NOT EXISTS (SELECT 1 FROM found f WHERE " SAME_KEY("w", "f") ") "
        "GROUP BY low, high",
    /* A copy under another routing is extra beside the right one, and different in place of it. */
    [DIFFERENCE_EXTRA] =
        "SELECT index_name, type, id, routing FROM found f "
        "WHERE NOT lenient AND NOT EXISTS (SELECT 1 " WANTED_LIKE_F " AND " SAME_ROUTE("w", "f") ") "
        "AND (NOT EXISTS (SELECT 1 " WANTED_LIKE_F ") OR EXISTS (SELECT 1 " PLACED_PAIRS ")) "
        "GROUP BY low, high, route",
    [DIFFERENCE_DIFFERENT] =
        "SELECT index_name, type, id, routing FROM (SELECT *, count(*) AS n FROM found GROUP BY low, high) f "
        "WHERE EXISTS (SELECT 1 " WANTED_LIKE_F ") "
        "AND (NOT EXISTS (SELECT 1 " PLACED_PAIRS " AND ifnull(w.content = g.content, 1)) "
        "     OR (?1 AND n != (SELECT count(*) " WANTED_LIKE_F ")))",
};
/* clang-format on */

static uint64_t route_of(const Specimen *specimen) {
    return XXH3_64bits(specimen->address.routing.data, specimen->address.routing.size);
}

static uint64_t summand(const Specimen *specimen) {
    uint64_t parts[] = {specimen->key.low, specimen->key.high, route_of(specimen), specimen->content};
    return XXH3_64bits(parts, sizeof parts);
}

static void keep(Comparison *comparison, const Specimen *specimen) {
    bool wanted = comparison->round == ROUND_KEEP_WANTED;
    const Address *address = &specimen->address;
    LOCK_SCOPE(state_mutex(comparison->scratch));
    db_run(comparison->scratch, wanted ? "INSERT INTO wanted" VALUES : "INSERT INTO found" VALUES,
           DB_INT(specimen->key.low), DB_INT(specimen->key.high),
           specimen->any_routing ? DB_NULL : DB_INT(route_of(specimen)),
           specimen->any_content ? DB_NULL : DB_INT(specimen->content),
           DB_INT(wanted ? specimen->optional : specimen->among_others), DB_BYTES(address->index),
           DB_BYTES(address->type), DB_BYTES(address->id), DB_BYTES(address->routing));
}

void comparison_add(Comparison *comparison, const Specimen *specimen) {
    size_t i = specimen->key.low % BUCKETS;
    switch (comparison->round) {
    case ROUND_SUM_WANTED:
        comparison->wanted_count += !specimen->optional;
        comparison->sums[i] += summand(specimen);
        if (specimen->among_others || specimen->optional || specimen->any_content || specimen->any_routing)
            comparison->buckets[i] = BUCKET_INEXACT;
        break;
    case ROUND_SUM_FOUND:
        comparison->found_count++;
        if (comparison->buckets[i] == BUCKET_INEXACT)
            keep(comparison, specimen);
        else if (!specimen->among_others)
            comparison->sums[i] -= summand(specimen);
        break;
    case ROUND_KEEP_FOUND:
        if (comparison->buckets[i] == BUCKET_MISMATCH)
            keep(comparison, specimen);
        break;
    case ROUND_KEEP_WANTED:
        if (comparison->buckets[i] != BUCKET_SUMMED)
            keep(comparison, specimen);
        break;
    }
}

static int run_script(Comparison *comparison, const char *sql, Error *error) {
    LOCK_SCOPE(state_mutex(comparison->scratch));
    db_script(comparison->scratch, sql);
    return db_status(comparison->scratch, error);
}

static int run_round(Comparison *comparison, const ComparisonOptions *options, Round round, Error *error) {
    comparison->round = round;
    bool wanted = round == ROUND_SUM_WANTED || round == ROUND_KEEP_WANTED;
    return (wanted ? options->wanted : options->found)(options->context, comparison, error);
}

static bool has_bucket(const Comparison *comparison, Bucket bucket) {
    return memchr(comparison->buckets, (int)bucket, sizeof comparison->buckets) != NULL;
}

int comparison_run(const ComparisonOptions *options, Comparison **ret_comparison, Error *error) {
    _cleanup_(comparison_freep) Comparison *comparison = xcalloc(1, sizeof *comparison);
    comparison->counts_repeats = options->counts_repeats;
    int r = state_open(NULL, &comparison->scratch, error);
    if (r < 0 ||
        (r = run_script(comparison, "CREATE TABLE wanted" COLUMNS "; CREATE TABLE found" COLUMNS, error)) <
            0 ||
        (r = run_round(comparison, options, ROUND_SUM_WANTED, error)) < 0 ||
        (r = run_round(comparison, options, ROUND_SUM_FOUND, error)) < 0)
        return r;

    for (size_t i = 0; i < BUCKETS; i++)
        if (comparison->buckets[i] == BUCKET_SUMMED && comparison->sums[i] != 0)
            comparison->buckets[i] = BUCKET_MISMATCH;
    bool mismatch = has_bucket(comparison, BUCKET_MISMATCH);
    if (mismatch)
        r = run_round(comparison, options, ROUND_KEEP_FOUND, error);
    if (r >= 0 && (mismatch || has_bucket(comparison, BUCKET_INEXACT)))
        r = run_round(comparison, options, ROUND_KEEP_WANTED, error);
    if (r >= 0)
        r = run_script(comparison,
                       "CREATE INDEX wanted_keys ON wanted(low, high, route, content, lenient);"
                       "CREATE INDEX found_keys ON found(low, high, route, content, lenient)",
                       error);
    if (r < 0)
        return r;
    *ret_comparison = TAKE_PTR(comparison);
    return 0;
}

void comparison_free(Comparison *comparison) {
    if (comparison)
        state_close(comparison->scratch);
    free(comparison);
}

int64_t comparison_wanted_count(const Comparison *comparison) {
    return comparison->wanted_count;
}

int64_t comparison_found_count(const Comparison *comparison) {
    return comparison->found_count;
}

int64_t comparison_list(Comparison *comparison, Difference kind,
                        int (*visit)(void *context, const Address *address, Error *error), void *context,
                        Error *error) {
    LOCK_SCOPE(state_mutex(comparison->scratch));
    DB_QUERY(rows, comparison->scratch, QUERIES[kind], DB_INT(comparison->counts_repeats));
    int64_t count = 0;
    for (; db_next(&rows); count++) {
        Address address = {.index = db_bytes(&rows, 0),
                           .type = db_bytes(&rows, 1),
                           .id = db_bytes(&rows, 2),
                           .routing = db_bytes(&rows, 3)};
        int r = visit ? visit(context, &address, error) : 0;
        if (r < 0)
            return r;
    }
    int r = db_status(comparison->scratch, error);
    return r < 0 ? r : count;
}
