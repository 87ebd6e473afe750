/* What the phases share: the state, the report's details and the ends of a pass. */
#include "migrate/migration.h"

#include <stdarg.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cluster/indices.h"
#include "endpoints/cluster_source.h"
#include "endpoints/file_sink.h"
#include "endpoints/file_source.h"
#include "job/job.h"
#include "migrate/sources.h"
#include "migrate/targets.h"
#include "pipeline/books.h"

#define REPORT_PREFIX "report/"
#define MOST_NOTES 100

static int load(Migration *migration, Error *error) {
    int r = state_open(migration->folder, &migration->state, error);
    if (r < 0 || (r = state_list(migration->state, REPORT_PREFIX, &migration->details, error)) < 0 ||
        (r = state_list(migration->state, "milestone/", &migration->milestones, error)) < 0)
        return r;
    migration->resumed = migration_reached(migration, MILESTONE_STARTED);
    r = books_open(migration->job, migration->folder, migration->state, migration->progress,
                   &migration->books, error);
    return r < 0 || migration->job->dest.file ? r : targets_open(migration, &migration->targets, error);
}

int migration_open(const Job *job, const Config *config, const char *folder, Progress *progress,
                   Migration **ret_migration, Error *error) {
    _cleanup_(migration_closep) Migration *migration = xmalloc(sizeof *migration);
    *migration = (Migration){.job = job, .config = config, .folder = folder, .progress = progress};
    int r = load(migration, error);
    if (r < 0)
        return r;
    *ret_migration = TAKE_PTR(migration);
    return 0;
}

void migration_close(Migration *migration) {
    if (!migration)
        return;
    books_close(migration->books);
    free(migration->ledger);
    targets_close(migration->targets);
    chain_close(migration->chain);
    json_decref(migration->source_mappings);
    indices_free(migration->sources);
    cluster_close(migration->source_cluster);
    cluster_close(migration->dest_cluster);
    json_decref(migration->milestones);
    json_decref(migration->details);
    state_close(migration->state);
    free(migration);
}

bool migration_reached(const Migration *migration, const char *milestone) {
    return json_object_get(migration->milestones, milestone);
}

int migration_reach(Migration *migration, const char *milestone, Error *error) {
    _cleanup_free_ char *key = xasprintf("milestone/%s", milestone);
    json_object_set_new(migration->milestones, milestone, json_true());
    migration->progress->advances++;
    return state_record(migration->state, key, json_true(), error);
}

int migration_report(Migration *migration, const char *key, json_t *value, Error *error) {
    LOCK_SCOPE(state_mutex(migration->state));
    _cleanup_free_ char *state_key = xasprintf(REPORT_PREFIX "%s", key);
    json_object_set_new(migration->details, key, value);
    return state_put(migration->state, state_key, value, error);
}

void migration_note(Migration *migration, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *note = json_vsprintf(format, arguments);
    va_end(arguments);

    LOCK_SCOPE(state_mutex(migration->state));
    json_auto_t *notes = json_incref(json_object_get(migration->details, "notes")) ?: json_array();
    size_t i = 0;
    json_t *known = NULL;
    json_array_foreach (notes, i, known)
        if (json_equal(known, note))
            return;
    if (!note || json_array_size(notes) >= MOST_NOTES)
        return;
    if (migration->folder)
        log_warning("%s", json_string_value(note));
    json_array_append(notes, note);
    /* The next commit reports a failure. */
    Error ignored;
    (void)migration_report(migration, "notes", json_incref(notes), &ignored);
}

json_t *migration_details(Migration *migration) {
    LOCK_SCOPE(state_mutex(migration->state));
    json_t *details = json_deep_copy(migration->details);
    books_describe(migration->books, details);
    return details;
}

static void note_from_source(void *migration, const char *text) {
    migration_note(migration, "%s", text);
}

static int find_deleted(void *migration, Error *error) {
    return sources_find_deleted(migration, error);
}

ClusterSourceOptions migration_source_options(Migration *migration, State *state) {
    return (ClusterSourceOptions){.cluster = migration->source_cluster,
                                  .indices = migration->sources,
                                  .job = migration->job,
                                  .state = state,
                                  .note = note_from_source,
                                  .find_deleted = find_deleted,
                                  .context = migration};
}

int migration_open_source(Migration *migration, State *state, Source **ret_source, Error *error) {
    if (migration->job->source.file)
        return file_source_open(migration->job, migration->config, state, ret_source, error);
    ClusterSourceOptions options = migration_source_options(migration, state);
    options.resumed = state && migration->resumed;
    return cluster_source_open(&options, ret_source, error);
}

int migration_open_sink(Migration *migration, Sink **ret_sink, Error *error) {
    if (migration->job->dest.file)
        return file_sink_open(migration->job, migration->config, migration->state, ret_sink, error);
    ClusterSinkOptions options = {.job = migration->job,
                                  .cluster = migration->dest_cluster,
                                  .find_target = targets_find,
                                  .context = migration->targets};
    return cluster_sink_open(&options, ret_sink, error);
}
