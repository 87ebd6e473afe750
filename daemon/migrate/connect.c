/* Reaches both sides of a job, finds its source indices and opens its chain of transforms. */
#include "migrate/migration.h"

#include "base/memory.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/targets.h"

#define SOURCES_KEY "sources"

int migration_open_clusters(Migration *migration, Error *error) {
    const Job *job = migration->job;
    /* On a first run by hand, a wrong URL is likelier than a restart, and somebody is waiting. */
    bool await_start = migration->resumed || !migration->config->caller_rights;
    int r = 0;
    if (!job->source.file && !migration->source_cluster) {
        r = job_source_cluster(job, migration->config, &migration->source_config, error);
        if (r >= 0)
            r = cluster_open(&migration->source_config, &job->retry, &migration->progress->source,
                             await_start, &migration->source_cluster, error);
    }
    /* A job that has begun may have something to undo on the side that answers. */
    if (job->dest.file || migration->dest_cluster || (r < 0 && !migration->resumed))
        return r;
    Error second;
    Error *own = r < 0 ? &second : error;
    int opened = job_dest_cluster(job, migration->config, &migration->dest_config, own);
    if (opened >= 0)
        opened = cluster_open(&migration->dest_config, &job->retry, &migration->progress->destination,
                              await_start, &migration->dest_cluster, own);
    return r < 0 ? r : opened;
}

static int fetch_mappings(Migration *migration, Error *error) {
    json_auto_t *mappings = NULL;
    int r = indices_fetch_mappings(migration->source_cluster, migration->sources, &mappings, error);
    if (r < 0)
        return r == -EPERM ? 0 : r;
    if (!migration->source_mappings)
        migration->source_mappings = json_object();
    json_object_update_missing(migration->source_mappings, mappings);
    return 0;
}

int migration_record_sources(Migration *migration, Error *error) {
    json_auto_t *sources = migration->sources ? indices_to_json(migration->sources) : NULL;
    return state_put(migration->state, SOURCES_KEY, sources, error);
}

static bool is_named(const JobSource *source, const char *index) {
    for (size_t i = 0; i < source->indices.count; i++)
        if (strcmp(source->indices.items[i], index) == 0)
            return true;
    return false;
}

int migration_find_deleted_sources(Migration *migration, Error *error) {
    if (migration->sources->opaque)
        return 0;
    json_auto_t *names = aliases_sources(migration);
    json_auto_t *reply = NULL;
    int r = admin_request(migration->source_cluster, "GET", names,
                          "/_settings?flat_settings=true&ignore_unavailable=true", NULL, &reply, error);
    if (r < 0)
        return admin_unavailable(r) ? 0 : r;
    for (size_t i = 0; r == 0 && i < migration->sources->count; i++) {
        IndexInfo *index = &migration->sources->items[i];
        const json_t *settings = json_at(reply, index->name, "settings");
        r = indices_check_uuid(index, json_text_at(settings, "index.uuid"), error);
        /* Servers also pass over an index whose settings the account may not see. */
        if (settings || !index->settings || is_named(&migration->job->source, index->name))
            continue;
        index->deleted = true;
        migration_note(migration, "source index \"%s\" has been deleted; its copies stay", index->name);
    }
    return r;
}

/* A resumed job keeps to the indices that it began with, whatever an alias or a wildcard means by now. */
static int find_sources(Migration *migration, Error *error) {
    json_auto_t *stored = NULL;
    int r = state_get(migration->state, SOURCES_KEY, &stored, error);
    if (r < 0)
        return r;
    if (!stored)
        r = indices_resolve(migration->source_cluster, migration->job->source.expression, &migration->sources,
                            error);
    else if ((r = indices_from_json(stored, &migration->sources, error)) == 0)
        r = migration_find_deleted_sources(migration, error);
    if (r == -ENOENT)
        return error_hint(error,
                          "Check \"source.index\" and the source cluster; _cat/indices lists the names.");
    return r < 0 ? r : fetch_mappings(migration, error);
}

static bool is_target(Migration *migration, const char *index) {
    if (!cluster_same(migration->source_cluster, migration->dest_cluster))
        return false;
    for (size_t i = 0; i < targets_count(migration->targets); i++)
        if (strcmp(targets_get(migration->targets, i)->index, index) == 0)
            return true;
    return false;
}

int migration_find_new_sources(Migration *migration, Error *error) {
    const JobSource *source = &migration->job->source;
    bool all_concrete = true;
    for (size_t i = 0; i < source->indices.count; i++)
        all_concrete &= indices_find(migration->sources, slice_of(source->indices.items[i])) != NULL;
    if (all_concrete || migration->sources->opaque)
        return 0;

    _cleanup_(indices_freep) IndexList *now = NULL;
    int r = indices_resolve(migration->source_cluster, source->expression, &now, error);
    IndexList *known = migration->sources;
    size_t before = known->count;
    for (size_t i = 0; r == 0 && !now->opaque && i < now->count; i++) {
        IndexInfo *index = &now->items[i];
        IndexInfo *earlier = (IndexInfo *)indices_find(known, slice_of(index->name));
        if (earlier)
            earlier->deleted = false; /* reading it shows whether it is another of that name */
        if (earlier || is_target(migration, index->name))
            continue;
        migration_note(migration, "index \"%s\" has joined the source and is copied too", index->name);
        /* At the end, so that every part keeps its number. */
        known->items = xreallocarray(known->items, known->count + 1, sizeof *known->items);
        known->items[known->count++] = *index;
        *index = (IndexInfo){0};
    }
    if (r < 0 || known->count == before)
        return r;
    migration->ledger->rules.may_collide = true;
    if ((r = migration_find_deleted_sources(migration, error)) == 0)
        r = fetch_mappings(migration, error);
    return r < 0 ? r : migration_record_sources(migration, error);
}

/* `_reindex` runs on the destination, so that is where its stored scripts are. */
static int fetch_stored_script(void *context, const char *id, json_t **ret_script, Error *error) {
    const Migration *migration = context;
    Cluster *cluster = migration->dest_cluster ?: migration->source_cluster;
    _cleanup_free_ char *name = url_encode(id);
    json_auto_t *reply = NULL;
    int r = cluster_json(cluster, "GET", NULL, &reply, error, "/_scripts/%s", name);
    *ret_script = json_incref(json_at(reply, "script"));
    if (r == -ENOENT || (r == 0 && !*ret_script))
        return error_set(error, -EINVAL, "%s has no stored script \"%s\"", cluster_label(cluster), id);
    return r;
}

static int each_document(void *context, int (*visit)(void *argument, const Hit *hit), void *argument,
                         Error *error) {
    _cleanup_(source_closep) Source *source = NULL;
    _cleanup_(batch_done) Batch batch = {0};
    int r = migration_open_source(context, NULL, &source, error);
    while (r >= 0 && (r = source->read(source, &batch, error)) > 0) {
        for (size_t i = 0; i < batch.count; i++) {
            const Hit *hit = &batch.hits[i];
            if (hit->outcome == OUTCOME_PENDING && hit->source.data && visit(argument, hit) != 0)
                return 0;
        }
        source->settle(source, &batch);
        batch_reset(&batch);
    }
    return r;
}

static json_t *source_versions(const IndexList *sources) {
    json_t *versions = json_object();
    for (size_t i = 0; sources && i < sources->count; i++) {
        const char *created = json_string_value(json_at(sources->items[i].settings, "index.version.created"));
        /* 6080099 is 6.8.0. OpenSearch sets a high bit in its own. */
        json_int_t major = created ? strtoll(created, NULL, 10) / 1000000 : 0;
        json_object_set_new(versions, sources->items[i].name, json_integer(major > 99 ? 7 : major));
    }
    return versions;
}

int migration_connect(Migration *migration, Error *error) {
    if (migration->chain)
        return 0;
    const Job *job = migration->job;
    int r = migration_open_clusters(migration, error);
    if (r >= 0 && !job->source.file && !migration->sources)
        r = find_sources(migration, error);
    if (r < 0)
        return r;
    json_auto_t *versions = source_versions(migration->sources);
    ChainOptions options = {
        .job = job,
        .config = migration->config,
        .source_mappings = migration->source_mappings,
        .source_versions = versions,
        .stored_script = job->source.file && job->dest.file ? NULL : fetch_stored_script,
        .context = migration,
        .progress = migration->progress,
        .each_document = job->source.file ? each_document : NULL,
    };
    return chain_open(&options, &migration->chain, error);
}
