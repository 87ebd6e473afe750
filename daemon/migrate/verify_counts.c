/* The default check: does the destination hold as many documents as the job put there? */
#include <inttypes.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cluster/admin.h"
#include "migrate/audit.h"
#include "migrate/verify.h"
#include "migrate/verify_report.h"
#include "pipeline/books.h"
#include "state/database.h"

/* A replica that copies segments, or a service that refreshes by itself, shows writes a little later. */
#define RECOUNTS 2
#define RECOUNT_WAIT_MS 500

#define NO_BOUND INT64_MAX

/* What one or more places should hold together. */
typedef struct Expectation {
    Place *places;
    size_t count;
    int64_t least;
    int64_t most;
} Expectation;

typedef struct Census {
    const Places *places;
    Expectation *expectations; /* one for each place */
    State *seen;               /* only where several rows may share an address */
} Census;

static bool is_new(const Census *census, DocumentKey key, bool required, Slice routing) {
    if (!census->seen)
        return true;
    LOCK_SCOPE(state_mutex(census->seen));
    return db_run(census->seen, "INSERT OR IGNORE INTO copies VALUES(?, ?, ?, ifnull(?, ''))",
                  DB_INT(key.low), DB_INT(key.high), DB_INT(required), DB_BYTES(routing)) > 0;
}

/* One id under two routings is one document or two, depending on the shards that they lead to. */
static int count_row(void *context, const LedgerRow *row, Error *error) {
    (void)error;
    const Census *census = context;
    const Place *place = places_find(census->places, row->to.index);
    if (!place)
        return 0;
    Expectation *expectation = &census->expectations[place - census->places->items];
    DocumentKey key = census->seen ? places_key(census->places, place, &row->to) : (DocumentKey){0};
    if (!audit_is_optional(census->places->migration->job, row))
        expectation->least += is_new(census, key, true, (Slice){0});
    expectation->most += is_new(census, key, false, row->to.routing);
    return 0;
}

static int expect_from_ledger(const Places *places, Expectation *expectations, Error *error) {
    Ledger *ledger = places->migration->ledger;
    _cleanup_(state_closep) State *seen = NULL;
    if (ledger->rules.may_collide && ledger->rules.overwrite) {
        int r = state_open(NULL, &seen, error);
        if (r < 0)
            return r;
        db_script(seen, "CREATE TABLE copies(low, high, required, routing, "
                        "PRIMARY KEY(low, high, required, routing)) WITHOUT ROWID");
    }
    for (size_t i = 0; i < places->count; i++)
        expectations[i] = (Expectation){.places = &places->items[i], .count = 1};
    int r = ledger_each(ledger, count_row, &(Census){places, expectations, seen}, error);
    return r < 0 || !seen ? r : db_status(seen, error);
}

/* Without a ledger no two documents share an id, so a delete can hit only an earlier copy of its own. */
static Expectation expect_from_counters(const Places *places) {
    const Migration *migration = places->migration;
    const Tally *tally = &migration->progress->copy;
    int64_t created = tally->of[COUNTER_CREATED];
    int64_t deleted_copies =
        migration->resumed || tally->of[COUNTER_REVISITED] > 0 ? tally->of[COUNTER_DELETED] : 0;
    /* A document written just before a crash and then deleted at the source was never counted. */
    int64_t most = migration->resumed ? NO_BOUND : created + tally->of[COUNTER_REVISITED];
    return (Expectation){places->items, places->count, MAX(created - deleted_copies, 0), most};
}

static json_t *names_of(const Expectation *expectation) {
    json_t *names = json_array();
    for (size_t i = 0; i < expectation->count; i++)
        json_array_extend(names, expectation->places[i].names);
    return names;
}

static int add_count(Cluster *cluster, const char *list, int64_t *count, Error *error) {
    json_auto_t *reply = NULL;
    int r = cluster_json(cluster, "GET", NULL, &reply, error, "/%s/_count", list);
    if (r < 0)
        return r;
    if (!json_is_integer(json_at(reply, "count")) ||
        json_integer_value(json_at(reply, "_shards", "successful")) <
            json_integer_value(json_at(reply, "_shards", "total")))
        return error_set(error, -EAGAIN, "could not count \"%.200s\": not every shard answered", list);
    *count += json_integer_value(json_at(reply, "count"));
    return 0;
}

static int count_places(Cluster *cluster, const json_t *names, int64_t *ret_count, Error *error) {
    json_auto_t *lists = admin_name_lists(names);
    *ret_count = 0;
    int r = 0;
    for (size_t i = 0; r >= 0 && i < json_array_size(lists); i++) {
        Backoff backoff = cluster_backoff(cluster);
        while ((r = add_count(cluster, json_string_value(json_array_get(lists, i)), ret_count, error)) ==
               -EAGAIN)
            if ((r = backoff_wait(&backoff, OBSTACLE_UNREACHABLE, error)) < 0)
                break;
    }
    return r;
}

static int find_pipeline(const Places *places, const Expectation *expectation, bool *ret_piped,
                         Error *error) {
    int r = 0;
    for (size_t i = 0; r >= 0 && !*ret_piped && i < expectation->count; i++) {
        r = places_resolve(places, &expectation->places[i], error);
        *ret_piped = expectation->places[i].piped;
    }
    return r;
}

static bool is_met(const Expectation *expectation, int64_t count) {
    return count >= expectation->least && count <= expectation->most;
}

static void add_to(json_t *report, const char *key, int64_t number) {
    json_object_set_new(report, key, json_integer(json_integer_value(json_object_get(report, key)) + number));
}

static int refuse_count(const Expectation *expectation, int64_t count, Error *error) {
    bool too_few = count < expectation->least;
    const char *bound = expectation->least == expectation->most ? "" : too_few ? "at least " : "at most ";
    error_format(
        error, -EBADE, "verification failed: \"%s\"%s %" PRId64 " documents, but should hold %s%" PRId64,
        expectation->places->target->name, expectation->count > 1 ? " and the other targets hold" : " holds",
        count, bound, too_few ? expectation->least : expectation->most);
    return error_hint(error,
                      "Something else may be writing there. `reindexctl verify` lists the differences.");
}

static int check(const Places *places, Expectation *expectation, json_t *report, Error *error) {
    Migration *migration = places->migration;
    for (size_t i = 0; i < expectation->count; i++) {
        /* Pruning spares the earlier copies of rejected documents. */
        const Place *place = &expectation->places[i];
        if (!place->owned || (!place->target->exclusive && books_open_rejects(migration->books) > 0))
            expectation->most = NO_BOUND;
    }

    json_auto_t *names = names_of(expectation);
    int64_t count = 0;
    int r = count_places(migration->dest_cluster, names, &count, error);
    bool piped = false;
    for (int i = 0; r >= 0 && !is_met(expectation, count) && i < RECOUNTS; i++)
        if ((r = stop_sleep(RECOUNT_WAIT_MS, error)) >= 0)
            r = count_places(migration->dest_cluster, names, &count, error);
    if (r >= 0 && !is_met(expectation, count))
        r = find_pipeline(places, expectation, &piped, error);
    if (r < 0)
        return r;

    add_to(report, "expected", expectation->least);
    add_to(report, "found", count);
    if (expectation->least != expectation->most)
        json_object_set_new(report, "exact", json_false());
    if (is_met(expectation, count))
        return 0;
    /* Nothing is missing, and two jobs may well fill one new index. */
    if (!piped && count > expectation->most && !migration->job->dest.prune) {
        json_object_set_new(report, "exact", json_false());
        verify_report_unchecked(migration, report,
                                "the exact count: \"%s\" also holds documents from elsewhere",
                                expectation->places->target->name);
        return 0;
    }
    if (!piped && !(targets_may_lag(migration->targets) && count < expectation->least))
        return refuse_count(expectation, count, error);
    verify_report_unchecked(migration, report, "the count, which differs: %s",
                            piped ? "an ingest pipeline may drop or redirect documents"
                                  : "the destination could not be refreshed");
    return 0;
}

static int check_all(Migration *migration, json_t *report, Error *error) {
    _cleanup_(places_done) Places places = {0};
    int r = places_open(migration, PLACES_TO_COUNT, &places, error);
    if (r < 0 || places.count == 0)
        return r;

    _cleanup_free_ Expectation *expectations = xcalloc(places.count, sizeof *expectations);
    if (migration->ledger)
        r = expect_from_ledger(&places, expectations, error);
    else
        expectations[0] = expect_from_counters(&places);
    for (size_t i = 0; r >= 0 && i < (migration->ledger ? places.count : 1); i++)
        r = check(&places, &expectations[i], report, error);
    return r;
}

int verify_counts(Migration *migration, Error *error) {
    /* Every line of a file was counted as it was written, and publishing it checked its size. */
    if (migration->job->dest.file)
        return 0;

    json_auto_t *report = verify_report_new("counts");
    json_object_set_new(report, "exact", json_true());
    int r = check_all(migration, report, error);
    if (r == -EPERM) {
        json_object_set_new(report, "exact", json_false());
        verify_report_unchecked(migration, report, "the count: the account may not read the destination");
        r = 0;
    }
    return r < 0 && r != -EBADE ? r : verify_report_finish(migration, report, r, error);
}
