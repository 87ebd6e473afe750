/* Setting and lifting write blocks. */
#include "migrate/block.h"

#include "base/compare.h"
#include "base/stop.h"
#include "cluster/admin.h"
#include "migrate/survey.h"

#define BLOCK "index.blocks.write"
#define QUIET_MS 200

int block_find_open(Cluster *cluster, const json_t *indices, json_t **ret_open, Error *error) {
    json_auto_t *reply = NULL;
    int r = admin_request(cluster, "GET", indices, "/_settings/" BLOCK "?flat_settings=true", NULL, &reply,
                          error);
    if (r < 0)
        return r;
    *ret_open = json_array();
    size_t i;
    json_t *index;
    json_array_foreach (indices, i, index)
        if (!text_equal(json_text_at(reply, json_string_value(index), "settings", BLOCK), "true"))
            json_array_append(*ret_open, index);
    return 0;
}

static int put_block(Cluster *cluster, const json_t *indices, json_t *value, Error *error) {
    json_auto_t *changes = json_object();
    for (size_t i = 0; i < json_array_size(indices); i++)
        json_object_set_new(changes, json_string_value(json_array_get(indices, i)),
                            json_pack("{s:O}", BLOCK, value));
    return admin_put_settings(cluster, changes, NULL, error);
}

int block_lift(Cluster *cluster, const json_t *indices, Error *error) {
    /* The oldest versions cannot reset a setting. */
    if (!cluster_can(cluster)->block_api)
        return put_block(cluster, indices, json_false(), error);

    /* While a block waits for writes in flight, the setting does not lift it, and it then stays without a
     * trace in the settings. Asking for it again brings it to its end first. */
    int r =
        admin_request(cluster, "PUT", indices, "/_block/write?ignore_unavailable=true", NULL, NULL, error);
    return r < 0 && !admin_unavailable(r) ? r : put_block(cluster, indices, json_null(), error);
}

static int count_writes(Cluster *cluster, const json_t *indices, int64_t *ret_done, int64_t *ret_running,
                        Error *error) {
    json_auto_t *reply = NULL;
    int r = admin_request(cluster, "GET", indices, "/_stats/indexing", NULL, &reply, error);
    *ret_done = *ret_running = 0;
    const char *index;
    json_t *statistics;
    json_object_foreach (json_at(reply, "indices"), index, statistics) {
        json_t *writes = json_at(statistics, "primaries", "indexing");
        *ret_done += json_count(json_at(writes, "index_total")) + json_count(json_at(writes, "delete_total"));
        *ret_running +=
            json_count(json_at(writes, "index_current")) + json_count(json_at(writes, "delete_current"));
    }
    return r;
}

/* A write that passed the check before the block came still goes through. */
static int await_quiet(Cluster *cluster, const json_t *indices, Error *error) {
    for (int64_t before = -1, done = 0, running = 0;; before = done) {
        int r = count_writes(cluster, indices, &done, &running, error);
        if (r < 0 || (done == before && running == 0) || (r = stop_sleep(QUIET_MS, error)) < 0)
            return r;
    }
}

int block_set(Cluster *cluster, const json_t *indices, Error *error) {
    if (!cluster_can(cluster)->block_api) {
        int r = put_block(cluster, indices, json_true(), error);
        return r < 0 ? r : await_quiet(cluster, indices, error);
    }

    json_auto_t *lists = admin_name_lists(indices);
    size_t drained = 0;
    for (size_t i = 0; i < json_array_size(lists); i++) {
        json_auto_t *reply = NULL;
        int r = cluster_json(cluster, "PUT", NULL, &reply, error, "/%s/_block/write",
                             json_string_value(json_array_get(lists, i)));
        if (r < 0)
            return r;
        size_t k;
        json_t *result;
        json_array_foreach (json_at(reply, "indices"), k, result) {
            if (!json_is_true(json_at(result, "blocked")))
                return error_set(error, -EREMOTEIO, "%s could not block every shard of \"%s\"",
                                 cluster_label(cluster), json_text_at(result, "name") ?: "an index");
            drained++;
        }
    }
    /* A request that was repeated finds the block in place, and waits for nothing. */
    return drained == json_array_size(indices) ? 0 : await_quiet(cluster, indices, error);
}

int block_write_mark(Cluster *cluster, const json_t *indices, int64_t *ret_mark, Error *error) {
    int64_t running = 0;
    if (!cluster_can(cluster)->seq_no) {
        int r = count_writes(cluster, indices, ret_mark, &running, error);
        *ret_mark = r < 0 ? -1 : *ret_mark;
        return admin_unavailable(r) ? 0 : r;
    }

    json_auto_t *seq_nos = NULL;
    int r = survey_seq_nos(cluster, indices, &seq_nos, error);
    *ret_mark = 0;
    const char *index;
    json_t *highest;
    json_object_foreach (seq_nos, index, highest)
        for (size_t i = 0; i < json_array_size(highest); i++)
            *ret_mark += json_count(json_array_get(highest, i)) + 1;
    if (json_object_size(seq_nos) < json_array_size(indices))
        *ret_mark = -1;
    return r;
}
