/* How much there is to copy, and whether the destination has room for it. */

#include <sys/stat.h>

#include "base/memory.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "endpoints/file_splitter.h"
#include "endpoints/search.h"
#include "migrate/aliases.h"
#include "migrate/preflight_checks.h"

/* Less than a merge's scratch space, and loaded before a few refreshes can cause a merge. */
#define SMALL_BYTES ((int64_t)(64 * MIB))

/* A node stops taking writes when this little is left. */
#define FLOOD_SHARE 20
#define FLOOD_MOST_BYTES ((int64_t)100 << 30)

typedef struct Size {
    int64_t documents;
    int64_t bytes;
} Size;

static int measure_file(const Migration *migration, Size *size, Error *error) {
    /* This also finds a missing or unreadable file before any index is created for it. */
    _cleanup_(splitter_close) Splitter file;
    int r = splitter_open(&file, migration->config, migration->job->source.file, error);
    size->bytes = file.stream.size;
    return r;
}

/* Leaves the size as it is where the account may not ask. */
static int measure_indices(const Migration *migration, Size *size, Error *error) {
    if (!cluster_can(migration->source_cluster)->index_admin || migration->sources->opaque)
        return 0;
    json_auto_t *names = aliases_sources(migration);
    json_auto_t *reply = NULL;
    int r = admin_request(migration->source_cluster, "GET", names, "/_stats/docs,store", NULL, &reply, error);
    const char *index;
    json_t *statistics;
    json_object_foreach (json_at(reply, "indices"), index, statistics) {
        size->documents += json_count(json_at(statistics, "primaries", "docs", "count"));
        size->bytes += json_count(json_at(statistics, "primaries", "store", "size_in_bytes"));
    }
    return admin_unavailable(r) ? 0 : r;
}

/* From all that the indices hold to what the job takes of it. */
static int narrow(const Migration *migration, bool takes_part, Size *size, Error *error) {
    const Job *job = migration->job;
    int64_t taken = 0;
    for (size_t i = 0; i < migration->sources->count; i++) {
        const IndexInfo *index = &migration->sources->items[i];
        Search search = {
            .cluster = migration->source_cluster, .job = job, .index = index->name, .filter = index->filter};
        int64_t count = 0;
        int r = search_count(&search, &count, error);
        if (r < 0)
            return r;
        taken += count;
    }
    taken /= MAX(job->source.slice.max, 1);
    taken = job->max_docs > 0 ? MIN(taken, job->max_docs) : taken;
    if (takes_part && taken < size->documents)
        size->bytes = (int64_t)((double)size->bytes * (double)taken / (double)size->documents);
    size->documents = taken;
    return 0;
}

static int64_t copies_wanted(const Preflight *preflight) {
    int64_t copies = json_object_size(preflight->targets) > 0 ? 1 : 2;
    const char *name;
    json_t *target;
    json_object_foreach (preflight->targets, name, target) {
        json_t *replicas = json_at(target, "settings", "index.number_of_replicas");
        copies = MAX(copies, 1 + (replicas ? json_count(replicas) : 1));
    }
    return copies;
}

static int check_disks(const Preflight *preflight, int64_t bytes, Error *error) {
    Migration *migration = preflight->migration;
    json_auto_t *reply = NULL;
    int r = cluster_json(migration->dest_cluster, "GET", NULL, &reply, error,
                         "/_cat/allocation?format=json&bytes=b");
    if (r == -EPERM)
        migration_note(migration, "the account may not ask how much disk space the destination has");
    if (r < 0)
        return admin_unavailable(r) ? 0 : r;

    int64_t usable = 0, nodes = 0;
    size_t i;
    json_t *node;
    json_array_foreach (reply, i, node) {
        int64_t total = json_count(json_at(node, "disk.total"));
        nodes += total > 0;
        usable +=
            MAX(json_count(json_at(node, "disk.avail")) - MIN(total / FLOOD_SHARE, FLOOD_MOST_BYTES), 0);
    }
    if (nodes == 0)
        return 0;
    json_object_set_new(preflight->plan, "free_bytes", json_integer(usable));
    int64_t needed = bytes * MIN(copies_wanted(preflight), nodes);
    if (needed <= usable || bytes < SMALL_BYTES)
        return 0;
    error_format(error, -ENOSPC,
                 "the copy needs about %lld MB with its replicas, and %s has %lld MB left before it stops "
                 "taking writes",
                 (long long)needed / 1000000, cluster_label(migration->dest_cluster),
                 (long long)usable / 1000000);
    return preflight_object(preflight, migration->job->accept.low_disk, "low_disk", "Make room", error);
}

int preflight_room(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    const Job *job = migration->job;
    bool has_disks = migration->dest_cluster && cluster_can(migration->dest_cluster)->index_admin;
    if (!has_disks && !preflight->plan)
        return 0;

    Size size = {0};
    int r =
        migration->sources ? measure_indices(migration, &size, error) : measure_file(migration, &size, error);
    if (r < 0)
        return r;
    bool measured = size.bytes > 0;
    /* Counting costs a request an index, so a job counts only if it takes less than everything. */
    bool takes_part = job->source.query || job->source.types.count > 0 || job_is_partial(job);
    for (size_t i = 0; migration->sources && i < migration->sources->count; i++)
        takes_part |= migration->sources->items[i].filter != NULL;
    if (migration->sources && ((takes_part && size.bytes >= SMALL_BYTES) || preflight->plan)) {
        if ((r = narrow(migration, takes_part, &size, error)) < 0)
            return r;
        json_object_set_new(preflight->plan, "documents", json_integer(size.documents));
    }
    migration->brief = measured && size.bytes < SMALL_BYTES && job->requests_per_second <= 0;
    if (size.bytes > 0)
        json_object_set_new(preflight->plan, "bytes", json_integer(size.bytes));
    return has_disks && (size.bytes >= SMALL_BYTES || preflight->plan)
               ? check_disks(preflight, size.bytes, error)
               : 0;
}
