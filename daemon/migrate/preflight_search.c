/* A mistake in the job's search must show before the destination is created. */
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "endpoints/search.h"
#include "job/job.h"
#include "migrate/preflight_checks.h"

/* Every shard compiles the query, and this leaves it next to nothing to run it on. */
#define HARDLY_ANY_DOCUMENT "{\"ids\":{\"values\":[\"reindexd\"]}}"

static int try_search(const Migration *migration, const char *expression, Error *error) {
    const JobSource *source = &migration->job->source;
    Search search = {.cluster = migration->source_cluster, .job = migration->job, .index = expression};
    _cleanup_(buffer_done) Buffer path = {0}, body = {0}, reply = {0};
    search_append_index(&path, &search);
    buffer_append(&path, SLICE("/_search"));
    buffer_append(&body, SLICE("{\"size\":0,"));
    search_append_query(&body, &search, HARDLY_ANY_DOCUMENT);
    if (source->sort)
        buffer_printf(&body, ",\"sort\":%s", source->sort);
    buffer_printf(&body, "%s%s", source->search ? "," : "", source->search ? source->search + 1 : "}");

    Request request = {.method = "POST", .path = buffer_string(&path), .body = buffer_slice(&body)};
    int status = cluster_send(search.cluster, &request, &reply, error);
    if (status != 400)
        return status == -ECANCELED ? status : 0;
    cluster_refusal(search.cluster, &request, status, buffer_slice(&reply), error);
    error_prefix(error, "%s: the source refuses %s", migration->job->subject,
                 !source->sort    ? "\"source.query\""
                 : !source->query ? "\"source.sort\""
                                  : "\"source.query\" or \"source.sort\"");
    error->code = -EINVAL;
    return error_hint(error, "Try it in a _search of that index, and mend the job.");
}

int preflight_search(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    const JobSource *source = &migration->job->source;
    if (!migration->sources)
        return 0;
    if (migration->sources->count == 0) {
        migration_note(migration, "\"%s\" matches no index", source->expression);
        return 0;
    }
    json_auto_t *pieces = source->query || source->sort ? admin_split_expression(source->expression) : NULL;
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_array_size(pieces); i++)
        r = try_search(migration, json_string_value(json_array_get(pieces, i)), error);
    return r;
}
