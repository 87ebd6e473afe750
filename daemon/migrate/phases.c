/* The order of a job's phases. Each is safe to repeat, and milestones skip those that are costly. */
#include "migrate/migration.h"

#include "base/stop.h"
#include "job/job.h"
#include "migrate/copy.h"
#include "migrate/cutover.h"
#include "migrate/follow.h"
#include "migrate/preflight.h"
#include "migrate/sources.h"
#include "migrate/targets.h"
#include "migrate/verify.h"
#include "pipeline/books.h"

#define FINGERPRINT_KEY "fingerprint"

static void enter(Migration *migration, Phase phase) {
    progress_enter(migration->progress, phase);
}

static bool follows(const Job *job) {
    return job->follow || job_has_cutover(job);
}

/* What decides the source's parts and positions, by which the ledger knows its rows. */
static json_t *layout(const JobSource *source) {
    return json_pack("[IIbb]", (json_int_t)source->slice.id, (json_int_t)source->slice.max,
                     source->sort != NULL, source->search || source->types.count > 0);
}

static bool ends_by_cancelling(const Job *job) {
    return job->follow && !job_has_cutover(job);
}

static json_t *fingerprint(const Migration *migration) {
    return json_pack("{so sI sI}", "layout", layout(&migration->job->source), "job",
                     (json_int_t)migration->job->fingerprint, "chain",
                     (json_int_t)chain_traits(migration->chain)->fingerprint);
}

static int check_fingerprint(Migration *migration, Error *error) {
    json_auto_t *now = fingerprint(migration);
    json_auto_t *then = NULL;
    int r = state_get(migration->state, FINGERPRINT_KEY, &then, error);
    if (r < 0 || json_equal(now, then))
        return r;
    error_format(error, -EINVAL, "%s changed since the job began, and going on would mix two transformations",
                 json_equal(json_at(now, "job"), json_at(then, "job"))
                     ? "a plugin, a stored script or a key has"
                     : "the job file has");
    return error_hint(error,
                      "Put it back as it was and resume, or start afresh: submit the job anew, or pass "
                      "--fresh to `reindexctl run`.");
}

static int start(Migration *migration, Error *error) {
    bool writes_more = !migration_reached(migration, MILESTONE_COPIED) || follows(migration->job);
    int r = migration_connect(migration, error);
    if (r >= 0 && migration->resumed && writes_more)
        r = check_fingerprint(migration, error);
    if (r < 0 || (r = preflight_run(migration, NULL, error)) < 0 ||
        (r = copy_open_books(migration, error)) < 0)
        return r;
    if (migration->resumed)
        return 0;

    json_auto_t *now = fingerprint(migration);
    if ((r = state_put(migration->state, FINGERPRINT_KEY, now, error)) < 0 ||
        (r = sources_record(migration, error)) < 0)
        return r;
    return migration_reach(migration, MILESTONE_STARTED, error);
}

static int load(Migration *migration, Error *error) {
    bool copied = migration_reached(migration, MILESTONE_COPIED);
    enter(migration, PHASE_PREPARE);
    int r = migration->targets && !copied ? targets_prepare(migration->targets, error) : 0;
    if (copied && ends_by_cancelling(migration->job))
        r = targets_reopen(migration->targets, error);
    if (r < 0)
        return r;

    enter(migration, PHASE_COPY);
    /* These are what stopped the job. Whoever resumes it has probably mended the cause. */
    if (books_check_rejects(migration->books, error) < 0 &&
        ((r = copy_rejects(migration, error)) < 0 || (r = books_check_rejects(migration->books, error)) < 0))
        return r;
    return copied ? 0 : copy_documents(migration, error);
}

static int verify(Migration *migration, Error *error) {
    const Job *job = migration->job;
    int r = follows(job) ? follow_catch_up(migration, error) : follow_remove_stale(migration, error);
    if (r < 0)
        return r;

    enter(migration, PHASE_VERIFY);
    if (migration->targets && (job->refresh || job->verify != VERIFY_NONE || job->dest.prune))
        r = targets_refresh(migration->targets, error);
    if (r >= 0 && job->dest.prune)
        r = verify_prune(migration, error);
    if (r >= 0 && job->verify != VERIFY_NONE)
        r = job->verify == VERIFY_FULL ? verify_full(migration, error) : verify_counts(migration, error);
    return r < 0 ? r : migration_reach(migration, MILESTONE_VERIFIED, error);
}

static int conclude(Migration *migration, Error *error) {
    const Job *job = migration->job;
    bool waits = job_has_cutover(job) ? job->cutover.manual : job->follow;
    int r = 0;
    if (migration->targets) {
        enter(migration, PHASE_RESTORE);
        if ((r = targets_restore(migration->targets, error)) < 0 ||
            (r = targets_await_replicas(migration->targets, error)) < 0)
            return r;
    }

    if (waits) {
        if (!migration_reached(migration, MILESTONE_VERIFIED) && (r = verify(migration, error)) < 0)
            return r;
        enter(migration, PHASE_FOLLOW);
        if ((r = follow_until_cutover(migration, error)) < 0)
            return r;
    }
    /* Also after following, which may have gone on for weeks. */
    if ((r = verify(migration, error)) < 0)
        return r;
    if (!job_has_cutover(job))
        return migration->targets ? targets_finish(migration->targets, error) : 0;
    enter(migration, PHASE_CUTOVER);
    return cutover_run(migration, error);
}

static int reach_and_recover(Migration *migration, bool *ret_switched, Error *error) {
    int r = migration_open_clusters(migration, error);
    if (!job_has_cutover(migration->job))
        return r;
    Error second;
    int recovered = cutover_recover(migration, ret_switched, r < 0 ? &second : error);
    if (r < 0 && recovered < 0)
        migration_note(migration, "%s", second.message);
    return r < 0 ? r : recovered;
}

static int run_phases(Migration *migration, Error *error) {
    enter(migration, PHASE_PLAN);
    bool switched = false;
    int r = reach_and_recover(migration, &switched, error);
    if (r < 0 || switched)
        return r;
    if ((r = start(migration, error)) < 0 || (r = load(migration, error)) < 0)
        return r;
    return conclude(migration, error);
}

/* Whatever the outcome `r`, and whatever has been asked to stop. */
static int leave_clean(Migration *migration, int r, Error *error) {
    const Stop *stop = stop_attach(NULL);
    Error second;
    int cleaned = migration->dest_cluster ? targets_restore(migration->targets, &second) : 0;
    if (cleaned >= 0 && migration->dest_cluster && ends_by_cancelling(migration->job) &&
        migration->progress->demand == DEMAND_CANCEL && migration_reached(migration, MILESTONE_COPIED))
        cleaned = targets_finish(migration->targets, &second);
    if (cleaned < 0 && r < 0)
        migration_note(
            migration,
            "could not undo the destination's tuning, which resuming or cancelling the job tries again: %s",
            second.message);
    Error third;
    int saved = books_checkpoint(migration->books, &third);
    stop_attach(stop);

    if (r < 0 || (cleaned >= 0 && saved >= 0))
        return r;
    *error = cleaned < 0 ? second : third;
    return error->code;
}

int migration_run(Migration *migration, Error *error) {
    int r = leave_clean(migration, run_phases(migration, error), error);
    if (r >= 0)
        enter(migration, PHASE_DONE);
    return r;
}

int migration_undo(Migration *migration, Error *error) {
    if (!migration->resumed || !migration->targets)
        return 0;
    bool switched = false;
    int r = reach_and_recover(migration, &switched, error);
    return leave_clean(migration, r, error);
}

static int check_layout(Migration *migration, Error *error) {
    json_auto_t *now = layout(&migration->job->source);
    json_auto_t *then = NULL;
    int r = state_get(migration->state, FINGERPRINT_KEY, &then, error);
    if (r < 0 || json_equal(now, json_at(then, "layout")))
        return r;
    error_format(error, -EINVAL, "a replay must read the source in the same way as the copy did");
    return error_hint(error, "Leave \"source\" as it was: its slice, sort, types and search keys.");
}

static int replay(Migration *migration, Error *error) {
    if (!migration->resumed)
        return error_set(error, -EINVAL, "the job never began to copy, so it has no rejects");
    int r = check_layout(migration, error);
    if (r < 0 || (r = migration_connect(migration, error)) < 0 ||
        (r = copy_open_books(migration, error)) < 0 || (r = copy_rejects(migration, error)) < 0)
        return r;
    if (migration_reached(migration, MILESTONE_COPIED) && (r = follow_remove_stale(migration, error)) < 0)
        return r;
    return migration->targets ? targets_refresh(migration->targets, error) : 0;
}

int migration_replay(Migration *migration, Error *error) {
    return leave_clean(migration, replay(migration, error), error);
}
