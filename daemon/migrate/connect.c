/* Reaches both sides of a job and opens its chain of transforms. */
#include "migrate/migration.h"

#include "base/memory.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/sources.h"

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
        r = sources_find(migration, error);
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
