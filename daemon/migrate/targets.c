/* The table of a job's targets, and what is done to all of them at once. */
#include "base/compare.h"
#include "base/lock.h"
#include "base/memory.h"
#include "cluster/admin.h"
#include "endpoints/bulk_rollover.h"
#include "job/job.h"
#include "migrate/fit.h"
#include "migrate/replicas.h"
#include "migrate/targets_table.h"
#include "migrate/tuning.h"

#define TARGET_PREFIX "target/"
#define FINAL_PIPELINE "index.final_pipeline"

static Entry *find_entry(Targets *targets, Slice name) {
    json_t *position = name.data ? json_object_getn(targets->positions, name.data, name.size) : NULL;
    return position ? targets->entries[json_integer_value(position)] : NULL;
}

Entry *targets_entry(Targets *targets, Slice name) {
    LOCK_SCOPE(&targets->mutex);
    Entry *entry = find_entry(targets, name);
    if (entry)
        return entry;
    entry = xmalloc(sizeof *entry);
    *entry = (Entry){.name = xstrndup(name.data, name.size),
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .record = json_object(),
                     .met = json_object()};
    json_object_set_new_nocheck(targets->positions, entry->name,
                                json_integer((json_int_t)targets->entry_count));
    GROW(targets->entries, targets->entry_capacity, targets->entry_count + 1);
    targets->entries[targets->entry_count++] = entry;
    return entry;
}

int entry_save(Targets *targets, Entry *entry, Error *error) {
    _cleanup_free_ char *key = xasprintf(TARGET_PREFIX "%s", entry->name);
    return state_put(targets->migration->state, key, entry->record, error);
}

void entry_publish(Targets *targets, Entry *entry) {
    const json_t *record = entry->record, *seq_nos = json_at(record, "seq_nos");
    entry->target = (Target){
        .name = entry->name,
        .index = json_text_at(record, "index"),
        .type = json_text_at(record, "type"),
        .data_stream = json_is_true(json_at(record, "data_stream")),
        .skips_pipeline = json_at(record, "deferred", "index.default_pipeline") != NULL,
        .exclusive =
            json_is_true(json_at(record, "vacant")) && targets->migration->job->source.slice.max == 0,
        .start_count = json_at(record, "count") ? json_count(json_at(record, "count")) : -1,
        .created_ms = json_count(json_at(record, "created_ms")),
        .shards = seq_nos ? json_array_size(seq_nos) : (size_t)json_count(json_at(record, "shards")),
        .start_seq_nos = seq_nos ? xcalloc(json_array_size(seq_nos), sizeof(int64_t)) : NULL,
    };
    for (size_t i = 0; seq_nos && i < entry->target.shards; i++)
        entry->target.start_seq_nos[i] = json_count(json_array_get(seq_nos, i));

    LOCK_SCOPE(&targets->mutex);
    GROW(targets->ready, targets->ready_capacity, targets->ready_count + 1);
    targets->ready[targets->ready_count++] = entry;
    entry->ready = true;
}

int targets_open(Migration *migration, Targets **ret_targets, Error *error) {
    json_auto_t *records = NULL;
    int r = state_list(migration->state, TARGET_PREFIX, &records, error);
    if (r < 0)
        return r;
    Targets *targets = xmalloc(sizeof *targets);
    *targets = (Targets){.migration = migration,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .lore_mutex = PTHREAD_MUTEX_INITIALIZER,
                         .positions = json_object(),
                         .refused_settings = json_object()};
    const char *name;
    json_t *record;
    json_object_foreach (records, name, record) {
        Entry *entry = targets_entry(targets, slice_of(name));
        json_object_update(entry->record, record);
        targets->created += json_is_true(json_at(record, "created"));
        entry->sampled = json_text_at(record, "index") != NULL;
        if (entry->sampled)
            entry_publish(targets, entry);
    }
    *ret_targets = targets;
    return 0;
}

void targets_close(Targets *targets) {
    if (!targets)
        return;
    for (size_t i = 0; i < targets->entry_count; i++) {
        Entry *entry = targets->entries[i];
        survey_done(&entry->survey);
        json_decref(entry->record);
        json_decref(entry->met);
        free(entry->target.start_seq_nos);
        free(entry->name);
        free(entry);
    }
    json_decref(targets->positions);
    json_decref(targets->templates);
    json_decref(targets->analysis);
    json_decref(targets->refused_settings);
    free(targets->entries);
    free(targets->ready);
    free(targets);
}

size_t targets_count(Targets *targets) {
    LOCK_SCOPE(&targets->mutex);
    return targets->ready_count;
}

const Target *targets_get(Targets *targets, size_t i) {
    LOCK_SCOPE(&targets->mutex);
    return &targets->ready[i]->target;
}

json_t *targets_indices(Targets *targets) {
    json_auto_t *indices = json_object();
    for (size_t i = 0; i < targets_count(targets); i++)
        json_object_set_new(indices, targets_get(targets, i)->index, json_true());
    return json_keys(indices);
}

/* After a resume, those that were tuned and have not been given an alias meanwhile. */
static int tune_again(Targets *targets, Error *error) {
    json_auto_t *indices = json_object();
    for (size_t i = 0; i < targets->ready_count && targets_may_tune(targets); i++) {
        const Entry *entry = targets->ready[i];
        if (json_is_true(json_at(entry->record, "vacant")) && entry->survey.kind == KIND_INDEX &&
            !entry->survey.aliased)
            json_object_set(indices, entry->name, entry->survey.settings);
    }
    return tuning_apply(targets->migration, indices, error);
}

int targets_prepare(Targets *targets, Error *error) {
    targets->loading = true;
    json_auto_t *foreseen = NULL;
    int r = tune_again(targets, error);
    if (r == 0)
        r = targets_foresee(targets, &foreseen, error);
    return r < 0 ? r : targets_establish(targets, foreseen, error);
}

static int establish_for(Targets *targets, Entry *entry, const Hit *hit, Error *error) {
    json_auto_t *names = json_pack("[s]", entry->name);
    int r = targets_survey(targets, names, error);
    if (r < 0)
        return r;
    if (hit->operation == OPERATION_DELETE && entry->survey.kind == KIND_MISSING)
        return error_set(error, -ENOENT, "the index to delete from does not exist");
    json_auto_t *wanted = json_pack("{s:o}", entry->name, origins_of_hit(targets->migration, hit));
    r = targets_establish(targets, wanted, error);
    if (r == -ENOENT) /* which would pass for a delete that needs no sending */
        r = error->code = -EIO;
    return r;
}

/* The first document from each origin is the cue to extend the mapping, and the very first is a sample. */
static int meet(Targets *targets, Entry *entry, const Hit *hit, Error *error) {
    Slice index = hit->from.index.data ? hit->from.index : SLICE("");
    Slice type = hit->from.type.data ? hit->from.type : SLICE("");
    if (json_at(entry->record, "shapes") &&
        !json_object_getn(json_object_getn(entry->met, index.data, index.size), type.data, type.size)) {
        json_auto_t *origins = origins_of_hit(targets->migration, hit);
        int r = entry_extend(targets, entry, origins, error);
        if (r < 0)
            return r;
        _cleanup_free_ char *key = xstrndup(index.data, index.size);
        json_object_setn_new(json_ensure_object(entry->met, key), type.data, type.size, json_true());
    }
    if (!entry->sampled) {
        fit_note(targets->migration, entry->name, &entry->survey, hit);
        entry->sampled = true;
    }
    return 0;
}

static Entry *known_entry(Targets *targets, Slice name) {
    LOCK_SCOPE(&targets->mutex);
    return find_entry(targets, name);
}

const Target *targets_known(Targets *targets, Slice name) {
    const Entry *entry = known_entry(targets, name);
    return entry && entry->ready ? &entry->target : NULL;
}

int targets_find(void *context, const Hit *hit, const Target **ret_target, Error *error) {
    Targets *targets = context;
    Entry *entry = known_entry(targets, hit->to.index);
    int r = entry ? 0 : targets_check_name(targets, hit->to.index, hit->from.index, error);
    if (r < 0)
        return r;
    if (!entry)
        entry = targets_entry(targets, hit->to.index);

    LOCK_SCOPE(&entry->mutex);
    if (!entry->ready)
        r = establish_for(targets, entry, hit, error);
    if (r == 0 && hit->operation == OPERATION_WRITE)
        r = meet(targets, entry, hit, error);
    *ret_target = &entry->target;
    return r;
}

int targets_restore(Targets *targets, Error *error) {
    targets->loading = false;
    return tuning_undo(targets->migration, error);
}

int targets_await_replicas(Targets *targets, Error *error) {
    Migration *migration = targets->migration;
    json_auto_t *indices = json_array();
    for (size_t i = 0; i < targets->ready_count && cluster_can(migration->dest_cluster)->index_admin; i++)
        if (json_is_true(json_at(targets->ready[i]->record, "vacant")) || job_has_cutover(migration->job))
            json_array_append_new(indices, json_string(targets->ready[i]->target.index));
    return replicas_await(migration, indices, error);
}

/* An alias's name misses the indices that it has left. */
static int add_names_to_refresh(Cluster *cluster, const Target *target, json_t *names, Error *error) {
    _cleanup_(arena_done) Arena arena = {0};
    _cleanup_(rollover_done) Rollover rollover = {0};
    int r = rollover_find(cluster, target, &arena, &rollover, error);
    json_array_append_new(names, json_string(target->name));
    if (rollover.hidden)
        json_array_extend(names, rollover.names);
    return r;
}

int targets_refresh(Targets *targets, Error *error) {
    Cluster *cluster = targets->migration->dest_cluster;
    targets->may_lag = !cluster_can(cluster)->index_admin;
    if (targets->may_lag)
        return 0;
    json_auto_t *names = json_array();
    int r = 0;
    for (size_t i = 0; r >= 0 && i < targets_count(targets); i++)
        r = add_names_to_refresh(cluster, targets_get(targets, i), names, error);
    if (r >= 0)
        r = admin_request(cluster, "POST", names, "/_refresh", NULL, NULL, error);
    targets->may_lag = r == -EPERM;
    if (!targets->may_lag)
        return r;
    migration_note(targets->migration, "the account may not refresh the destination");
    return 0;
}

bool targets_may_lag(const Targets *targets) {
    return targets->may_lag;
}

static int set_deferred(Targets *targets, bool on, Error *error) {
    json_auto_t *changes = json_object();
    for (size_t i = 0; i < targets->ready_count; i++) {
        const Entry *entry = targets->ready[i];
        const char *key;
        json_t *value;
        json_object_foreach (json_at(entry->record, "deferred"), key, value)
            json_object_set(json_ensure_object(changes, entry->name), key, on ? value : json_null());
    }
    return admin_put_settings(targets->migration->dest_cluster, changes, NULL, error);
}

int targets_finish(Targets *targets, Error *error) {
    return set_deferred(targets, true, error);
}

int targets_reopen(Targets *targets, Error *error) {
    return set_deferred(targets, false, error);
}

int targets_check_unpiped(Targets *targets, Error *error) {
    for (size_t i = 0; i < targets->ready_count; i++) {
        const Entry *entry = targets->ready[i];
        const char *pipeline = json_text_at(entry->record, "deferred", FINAL_PIPELINE);
        if (!pipeline || text_equal(pipeline, "_none"))
            continue;
        _cleanup_(survey_done) Survey survey = {0};
        int r = survey_name(targets->migration->dest_cluster, entry->name, &survey, error);
        if (r < 0)
            return r;
        if (!text_equal(json_text_at(survey.settings, FINAL_PIPELINE), pipeline))
            continue;
        error_format(error, -EBUSY,
                     "\"%s\" now has the source's final pipeline \"%s\", which would process documents twice",
                     entry->name, pipeline);
        return error_hint(error, "Remove its \"" FINAL_PIPELINE "\" setting, replay, and set it again.");
    }
    return 0;
}
