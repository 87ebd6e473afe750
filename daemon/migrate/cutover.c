/* The cutover. All that can be done before the source is blocked is done then, since writers wait for the
 * rest. */
#include "migrate/cutover.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cluster/admin.h"
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/block.h"
#include "migrate/cutover_record.h"
#include "migrate/follow.h"
#include "migrate/move.h"
#include "migrate/targets.h"
#include "pipeline/books.h"

/* The round under the block takes about as long as the one before it. */
#define SHORT_ROUND_MS 250
#define ROUNDS_WITHOUT_GAIN 5

static int check_rejects(const Migration *migration, Error *error) {
    int64_t rejects = books_open_rejects(migration->books);
    if (rejects == 0 || migration->job->cutover.allow_rejects)
        return 0;
    error_format(error, -EBUSY, "cannot cut over: the destination lacks %lld rejected document%s",
                 (long long)rejects, rejects == 1 ? "" : "s");
    return error_hint(
        error, "Mend the cause, run \"reindexctl replay\" and resume, or set \"cutover.allow_rejects\".");
}

static int note_aliases_left(Migration *migration, Error *error) {
    json_auto_t *sources = aliases_sources(migration);
    json_auto_t *reply = NULL;
    int r = admin_request(migration->source_cluster, "GET", sources, "/_alias", NULL, &reply, error);
    const TextList *moving = &migration->job->cutover.aliases;
    const char *index, *alias;
    json_t *entry, *properties;
    json_object_foreach (reply, index, entry) {
        for (size_t i = 0; i < moving->count; i++)
            json_object_del(json_at(entry, "aliases"), moving->items[i]);
        json_object_foreach (json_at(entry, "aliases"), alias, properties)
            migration_note(migration,
                           "alias \"%s\" is not in \"cutover.alias\", and stays on a source that will be "
                           "blocked for writes",
                           alias);
    }
    return admin_unavailable(r) ? 0 : r;
}

int cutover_check(Migration *migration, bool *ret_block_source, Error *error) {
    _cleanup_(move_done) Move move = {0};
    int r = move_plan(migration, &move, error);
    *ret_block_source = move.block_source;
    return r < 0 || !move.block_source ? r : note_aliases_left(migration, error);
}

static int close_in(Migration *migration, bool blocks, Error *error) {
    int64_t max_block = migration->job->cutover.max_block_ms, best = INT64_MAX;
    for (int idle = 0; idle < ROUNDS_WITHOUT_GAIN;) {
        int64_t start = clock_monotonic_ms();
        int r = follow_catch_up(migration, error);
        if (r < 0 || (r = targets_refresh(migration->targets, error)) < 0)
            return r;
        int64_t took = clock_monotonic_ms() - start;
        if (!blocks || took <= MIN(SHORT_ROUND_MS, max_block / 4))
            return 0;
        idle = took < best - best / 10 ? 0 : idle + 1;
        best = MIN(best, took);
    }
    if (best <= max_block)
        return 0;
    error_format(error, -ETIMEDOUT,
                 "cannot cut over: catching up takes %lld ms at best, and \"cutover.max_block\" is %lld ms",
                 (long long)best, (long long)max_block);
    return error_hint(
        error, "Nothing was blocked. Resume the job in a quieter hour, or raise \"cutover.max_block\".");
}

static int clone_index(Cluster *cluster, const char *index, const char *clone, Error *error) {
    _cleanup_free_ char *from = url_encode(index);
    _cleanup_free_ char *to = url_encode(clone);
    /* A clone gets the default number of replicas unless it is told. */
    _cleanup_(survey_done) Survey survey = {0};
    int r = survey_name(cluster, index, &survey, error);
    if (r < 0)
        return r;
    json_auto_t *body =
        json_pack("{s:{s:O*,s:O*}}", "settings", "index.number_of_replicas",
                  json_at(survey.settings, "index.number_of_replicas"), "index.auto_expand_replicas",
                  json_at(survey.settings, "index.auto_expand_replicas"));
    json_auto_t *reply = NULL;
    r = cluster_json(cluster, "PUT", body, &reply, error, "/%s/_clone/%s?wait_for_active_shards=1", from, to);
    if (r == 0 && !json_is_true(json_at(reply, "shards_acknowledged")))
        return error_set(error, -EREMOTEIO, "the clone of \"%s\" did not start in time", index);
    return r;
}

/* The way back then leads to the clones. */
static int back_up(Migration *migration, json_t *record, const Move *move, Error *error) {
    size_t i, k;
    json_t *replaced, *action;
    json_array_foreach (move->replaced, i, replaced) {
        const char *index = json_string_value(replaced);
        json_auto_t *clone =
            json_sprintf("%.200s-before-%lld", index, (long long)json_count(json_at(record, "since")));
        int r =
            config_check_writable(cluster_config(migration->dest_cluster), json_string_value(clone), error);
        if (r < 0)
            return r;
        json_object_set(json_ensure_object(record, "backups"), index, clone);
        json_object_set(json_ensure_object(json_at(record, "summary"), "backups"), index, clone);
        if ((r = record_enter(migration, record, STAGE_BLOCKING, error)) < 0 ||
            (r = clone_index(migration->dest_cluster, index, json_string_value(clone), error)) < 0)
            return r;
        json_array_foreach (move->undo, k, action)
            if (json_equal(json_at(action, "add", "index"), replaced))
                json_object_set(json_at(action, "add"), "index", clone);
    }
    return 0;
}

static int copy_last_changes(Migration *migration, const json_t *record, Error *error) {
    int r = block_set(migration->source_cluster, json_at(record, "blocked"), error);
    if (r < 0 || (r = follow_catch_up(migration, error)) < 0 || (r = check_rejects(migration, error)) < 0)
        return r;
    json_auto_t *sources = aliases_sources(migration);
    if (!json_equal(sources, json_at(record, "summary", "from"))) {
        error_format(error, -EAGAIN,
                     "cannot cut over: an index joined the source after the others were blocked");
        return error_hint(error, "Resume the job.");
    }
    return targets_refresh(migration->targets, error);
}

static int switch_over(Migration *migration, json_t *record, Error *error) {
    _cleanup_(move_done) Move move = {0};
    int r = copy_last_changes(migration, record, error);
    if (r < 0 || (r = move_plan(migration, &move, error)) < 0)
        return r;
    json_auto_t *destinations = aliases_indices(move.actions, "add");
    if (json_array_size(destinations) == 0)
        return error_set(error, -ENODATA,
                         "cannot cut over: no document was copied, so there is no index to switch to");

    int64_t mark = -1;
    if ((r = back_up(migration, record, &move, error)) < 0 ||
        (r = block_write_mark(migration->dest_cluster, destinations, &mark, error)) < 0)
        return r;
    json_object_set(json_at(record, "summary"), "to", destinations);
    json_object_update_new(record, json_pack("{s:O,s:O,s:I}", "actions", move.actions, "undo", move.undo,
                                             "mark", (json_int_t)mark));
    if ((r = record_enter(migration, record, STAGE_SWITCHING, error)) < 0 ||
        (r = targets_finish(migration->targets, error)) < 0 || (r = stop_check(error)) < 0 ||
        (r = aliases_apply(migration->dest_cluster, move.actions, error)) < 0)
        return r;
    return record_complete(migration, record, error);
}

static int switch_in_time(Migration *migration, json_t *record, Error *error) {
    int64_t max_block = migration->job->cutover.max_block_ms;
    Stop limit = {.parent = stop_attached()};
    if (json_array_size(json_at(record, "blocked")) > 0)
        limit.due_ms = clock_monotonic_ms() + max_block;
    stop_attach(&limit);
    int r = switch_over(migration, record, error);
    stop_attach(limit.parent);
    if (r != -ECANCELED || stop_requested())
        return r;
    error_format(error, -ETIMEDOUT, "the cutover took longer than \"cutover.max_block\", which is %lld ms",
                 (long long)max_block);
    return error_hint(
        error,
        "The source takes writes again. Resume the job to try once more, or raise \"cutover.max_block\".");
}

int cutover_run(Migration *migration, Error *error) {
    bool blocks = false;
    int r = check_rejects(migration, error);
    if (r < 0 || (r = cutover_check(migration, &blocks, error)) < 0 ||
        (r = close_in(migration, blocks, error)) < 0)
        return r;

    json_auto_t *sources = aliases_sources(migration);
    json_auto_t *blocked = NULL;
    if (blocks && (r = block_find_open(migration->source_cluster, sources, &blocked, error)) < 0)
        return r;
    json_auto_t *record =
        json_pack("{s:O*,s:I,s:{s:o,s:O}}", "blocked", blocked, "since", (json_int_t)clock_epoch_ms(),
                  "summary", "aliases", aliases_of_job(migration->job), "from", sources);
    if ((r = record_enter(migration, record, STAGE_BLOCKING, error)) < 0 ||
        (r = switch_in_time(migration, record, error)) >= 0)
        return r;

    Error cause = *error;
    if (record_settle(migration, record, error) < 0) {
        migration_note(migration, "the cutover failed: %s", cause.message);
        return error->code;
    }
    if (record_is(record, STAGE_SWITCHED))
        return state_commit(migration->state, error);
    *error = cause;
    return r;
}

int cutover_recover(Migration *migration, bool *ret_switched, Error *error) {
    json_auto_t *record = NULL;
    int r = record_load(migration, &record, error);
    if (r == 0)
        r = record_settle(migration, record, error);
    *ret_switched = record_is(record, STAGE_SWITCHED);
    return r;
}

/* Running the job again settles what is half done, catches up, verifies and switches. */
int migration_cutover(Migration *migration, Error *error) {
    if (!job_has_cutover(migration->job)) {
        error_format(error, -EINVAL, "the job has no \"cutover\"");
        return error_hint(error, "Only a job that names its aliases keeps what a safe switch needs.");
    }
    if (!migration_reached(migration, MILESTONE_COPIED)) {
        error_format(error, -EINVAL, "cannot cut over: the job has not finished its copy");
        return error_hint(error, "Resume it first.");
    }
    migration->progress->cutover_requested = true;
    return migration_run(migration, error);
}
