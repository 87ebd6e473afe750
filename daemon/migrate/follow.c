#include "migrate/follow.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/stop.h"
#include "endpoints/cursor.h"
#include "migrate/reconcile.h"
#include "migrate/sources.h"
#include "pipeline/books.h"
#include "pipeline/pipeline.h"
#include "state/ledger_follow.h"

/* The first pass brings the changes, the second what was deferred, the third what a delete took with it.
 * Whatever is left by then stems from later changes. */
#define MOST_PASSES 4

#define DELETES_PER_BATCH 5000

/* The source rests as long as a round took, within these bounds. */
#define SHORTEST_REST_MS 250
#define LONGEST_REST_MS 30000
#define POLL_MS 20

static int reopen(void *state, uint32_t part, int64_t position, Error *error) {
    return cursor_reopen(state, part, position, error);
}

static int start_generation(Migration *migration, Error *error) {
    LOCK_SCOPE(state_mutex(migration->state));
    json_auto_t *generation = json_integer(++migration->ledger->rules.generation);
    int r = state_put(migration->state, GENERATION_KEY, generation, error);
    return r < 0 ? r : ledger_take_redo(migration->ledger, reopen, migration->state, error);
}

static int copy_changes(Migration *migration, Sink *sink, Error *error) {
    ClusterSourceOptions options = migration_source_options(migration, migration->state);
    options.shard_read = reconcile_part;
    _cleanup_(source_closep) Source *source = NULL;
    int r = start_generation(migration, error);
    if (r < 0 || (r = cluster_source_open(&options, &source, error)) < 0)
        return r;

    migration->books->kind = PASS_CHANGES;
    r = pipeline_run(
        &(Pass){.source = source, .chain = migration->chain, .sink = sink, .books = migration->books}, error);
    migration->ledger->rules.reconciled = r >= 0;
    return r;
}

static int send_deletes(Sink *sink, Batch *batch, Error *error) {
    int r = sink->write(sink, batch, error);
    if (r < 0)
        return r;
    for (size_t i = 0; i < batch->count; i++) {
        const Hit *hit = &batch->hits[i];
        /* A conflict means that a newer version has replaced the copy. */
        if (hit->outcome == OUTCOME_REJECTED)
            return error_set(error, -EREMOTEIO,
                             "could not delete a document from \"%.*s\" that has left the source: %s",
                             SLICE_ARGS(hit->to.index), hit->failure->reason);
    }
    return 0;
}

static int delete_stale(Migration *migration, Sink *sink, Error *error) {
    _cleanup_(batch_done) Batch batch = {0};
    while (ledger_has_stale(migration->ledger)) {
        int64_t through = 0;
        batch_reset(&batch);
        ledger_read_stale(migration->ledger, &through, DELETES_PER_BATCH, &batch);
        int r = batch.count > 0 ? send_deletes(sink, &batch, error) : 0;
        if (r < 0)
            return r;

        ledger_clear_stale(migration->ledger, through);
        migration->progress->changes.of[COUNTER_DELETED] += (int64_t)batch.count;
        migration->progress->changes.of[COUNTER_TOTAL] += (int64_t)batch.count;
        if ((r = state_commit(migration->state, error)) < 0)
            return r;
    }
    return 0;
}

int follow_catch_up(Migration *migration, Error *error) {
    int64_t start_ms = clock_epoch_ms();
    Ledger *ledger = migration->ledger;
    _cleanup_(sink_closep) Sink *sink = NULL;
    int r = ledger_start_following(ledger, error);
    if (r < 0 || (r = sources_find_new(migration, error)) < 0 ||
        (r = migration_open_sink(migration, &sink, error)) < 0)
        return r;

    for (int pass = 0; pass < MOST_PASSES && (pass == 0 || ledger_has_redo(ledger)); pass++) {
        if ((r = copy_changes(migration, sink, error)) < 0)
            return r;
        /* What is about to be read again may turn out to need its copy. */
        if ((pass > 0 || !ledger_has_redo(ledger)) && (r = delete_stale(migration, sink, error)) < 0)
            return r;
    }
    migration->progress->caught_up_ms = start_ms;
    migration->progress->last_progress_ms = clock_epoch_ms();
    return 0;
}

int follow_until_cutover(Migration *migration, Error *error) {
    Progress *progress = migration->progress;
    int r = 0;
    for (int64_t due_ms = 0; r == 0 && !progress->cutover_requested;) {
        int64_t start_ms = clock_monotonic_ms();
        if (start_ms < due_ms) {
            r = stop_sleep(POLL_MS, error);
            continue;
        }
        r = follow_catch_up(migration, error);
        int64_t end_ms = clock_monotonic_ms();
        due_ms = end_ms + CLAMP(end_ms - start_ms, SHORTEST_REST_MS, LONGEST_REST_MS);
    }
    return r;
}

int follow_remove_stale(Migration *migration, Error *error) {
    Ledger *ledger = migration->ledger;
    if (!ledger || !(ledger_has_stale(ledger) || ledger_has_redo(ledger)))
        return 0;
    _cleanup_(sink_closep) Sink *sink = NULL;
    int r = ledger_start_following(ledger, error);
    if (r < 0 || (r = migration_open_sink(migration, &sink, error)) < 0 ||
        (r = delete_stale(migration, sink, error)) < 0)
        return r;
    return ledger_has_redo(ledger) && migration->sources ? follow_catch_up(migration, error) : 0;
}
