#include "migrate/replicas.h"

#include "base/compare.h"
#include "base/stop.h"
#include "cluster/admin.h"

/* A new request for the explanation of one shard that lacks a copy, or NULL. */
static json_t *find_unassigned(const json_t *health) {
    const char *index, *number;
    json_t *state, *shard;
    json_object_foreach (json_at(health, "indices"), index, state)
        json_object_foreach (json_at(state, "shards"), number, shard)
            if (json_count(json_at(shard, "unassigned_shards")) > 0)
                return json_pack("{s:s,s:I,s:b}", "index", index, "shard",
                                 (json_int_t)strtoll(number, NULL, 10), "primary",
                                 json_is_false(json_at(shard, "primary_active")));
    return NULL;
}

/* Returns 1 while copies are being made or are about to be. */
static int replicas_coming(Migration *migration, const char *list, Error *error) {
    Cluster *cluster = migration->dest_cluster;
    json_auto_t *health = NULL;
    int r = cluster_json(cluster, "GET", NULL, &health, error, "/_cluster/health/%s?level=shards", list);
    if (r < 0)
        return r;
    if (json_count(json_at(health, "initializing_shards")) > 0)
        return 1;
    json_auto_t *shard = find_unassigned(health);
    if (!shard || (json_count(json_at(health, "number_of_data_nodes")) == 1 &&
                   json_is_false(json_at(shard, "primary"))))
        return 0;

    json_auto_t *explanation = NULL;
    r = cluster_json(cluster, "POST", shard, &explanation, error, "/_cluster/allocation/explain");
    if (r < 0)
        return r;
    if (!TEXT_IN(json_text_at(explanation, "can_allocate"), "no", "no_valid_shard_copy"))
        return 1;
    /* That may be because another copy of the shard has just taken the last free node. */
    json_auto_t *later = NULL;
    r = cluster_json(cluster, "GET", NULL, &later, error, "/_cluster/health/%s", list);
    if (r < 0 || json_count(json_at(later, "initializing_shards")) > 0)
        return r < 0 ? r : 1;
    migration_note(migration,
                   "index \"%s\" has shard copies that no node can take, and the job does not wait for them",
                   json_text_at(shard, "index"));
    return 0;
}

int replicas_await(Migration *migration, const json_t *indices, Error *error) {
    json_auto_t *lists = admin_name_lists(indices);
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_array_size(lists); i++) {
        const char *list = json_string_value(json_array_get(lists, i));
        for (int64_t round = 1; r == 0 && (r = replicas_coming(migration, list, error)) > 0; round++)
            r = stop_sleep(MIN(round * 5, 2000), error);
    }
    if (!admin_unavailable(r))
        return r;
    migration_note(migration, "could not check the destination's replicas: %s", error->message);
    return 0;
}
