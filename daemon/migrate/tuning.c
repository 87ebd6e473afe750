#include "migrate/tuning.h"

#include "base/compare.h"
#include "base/memory.h"
#include "cluster/admin.h"

#define TUNING_PREFIX "tuning/"
#define REPLICAS "index.number_of_replicas"
#define AUTO_EXPAND "index.auto_expand_replicas"
#define REFRESH "index.refresh_interval"

static const char *const tuning[][2] = {{REPLICAS, "0"}, {REFRESH, "-1"}, {AUTO_EXPAND, "false"}};

static int put_undo(Migration *migration, const char *index, const json_t *undo, Error *error) {
    _cleanup_free_ char *key = xasprintf(TUNING_PREFIX "%s", index);
    return state_put(migration->state, key, undo, error);
}

int tuning_intend(Migration *migration, const char *index, const json_t *settings, json_t **ret_tuned,
                  Error *error) {
    *ret_tuned = NULL;
    if (json_count(json_at(settings, "index.write.wait_for_active_shards")) > 1)
        return 0;

    /* Only what differs is changed and recorded, so another host's tuning is never taken for the original. */
    json_auto_t *tuned = json_object();
    json_auto_t *undo = json_object();
    for (size_t i = 0; i < ELEMENTSOF(tuning); i++) {
        const char *key = tuning[i][0], *before = json_text_at(settings, key);
        if (text_equal(before, tuning[i][1]) || (!before && text_equal(key, AUTO_EXPAND)))
            continue;
        /* Null means the cluster's default, but older Elasticsearch takes no null for replicas. */
        if (!before && text_equal(key, REPLICAS) &&
            !version_is_opensearch(cluster_version(migration->dest_cluster)))
            before = "1";
        json_object_set_new(tuned, key, json_string(tuning[i][1]));
        json_object_set_new(undo, key, before ? json_string(before) : json_null());
    }
    /* Two changes of the cluster's state cost a brief load more than its few refreshes. */
    if (json_object_size(tuned) == 0 ||
        (migration->brief && json_object_size(tuned) == 1 && json_at(tuned, REFRESH)))
        return 0;

    _cleanup_free_ char *key = xasprintf(TUNING_PREFIX "%s", index);
    json_auto_t *earlier = NULL;
    int r = state_get(migration->state, key, &earlier, error);
    if (r < 0)
        return r;
    json_object_update_missing(undo, earlier);
    *ret_tuned = json_incref(tuned);
    return put_undo(migration, index, undo, error);
}

int tuning_forget(Migration *migration, const char *index, Error *error) {
    return put_undo(migration, index, NULL, error);
}

int tuning_apply(Migration *migration, const json_t *indices, Error *error) {
    json_auto_t *changes = json_object();
    const char *index;
    json_t *settings;
    json_object_foreach ((json_t *)indices, index, settings) {
        json_auto_t *tuned = NULL;
        int r = tuning_intend(migration, index, settings, &tuned, error);
        if (r < 0)
            return r;
        json_object_set(changes, index, tuned);
    }
    if (json_object_size(changes) == 0)
        return 0;
    int r = state_commit(migration->state, error);
    if (r < 0)
        return r;

    json_auto_t *done = json_object();
    r = admin_put_settings(migration->dest_cluster, changes, done, error);
    if (!admin_unavailable(r))
        return r;
    migration_note(migration, "the destination is not tuned for the load: %s", error->message);
    r = 0;
    json_object_foreach (changes, index, settings)
        if (r == 0 && !json_at(done, index))
            r = tuning_forget(migration, index, error);
    return r;
}

void tuning_refresh(Migration *migration) {
    Error ignored;
    json_auto_t *undo = NULL;
    if (state_list(migration->state, TUNING_PREFIX, &undo, &ignored) < 0)
        return;
    json_auto_t *indices = json_keys(undo);
    (void)admin_request(migration->dest_cluster, "POST", indices, "/_refresh?ignore_unavailable=true", NULL,
                        NULL, &ignored);
}

/* A new replica copies what is flushed as files, and must index the rest again. */
static void flush_for_replicas(Cluster *cluster, const json_t *undo) {
    json_auto_t *indices = json_array();
    const char *index;
    json_t *settings;
    json_object_foreach ((json_t *)undo, index, settings)
        if (json_at(settings, REPLICAS) || json_at(settings, AUTO_EXPAND))
            json_array_append_new(indices, json_string(index));

    /* It only saves time, so a failure is left for the next request to meet. */
    Error ignored;
    json_auto_t *health = NULL;
    if (json_array_size(indices) > 0 &&
        cluster_json(cluster, "GET", NULL, &health, &ignored, "/_cluster/health") == 0 &&
        json_count(json_at(health, "number_of_data_nodes")) > 1)
        (void)admin_request(cluster, "POST", indices, "/_flush?ignore_unavailable=true", NULL, NULL,
                            &ignored);
}

/* What somebody else has set since, by hand or as another host of the job, stays as it is. */
static int restore(Cluster *cluster, const json_t *undo, Error *error) {
    json_auto_t *names = json_keys(undo);
    json_auto_t *now = NULL;
    int r = admin_request(cluster, "GET", names, "/_settings?flat_settings=true&ignore_unavailable=true",
                          NULL, &now, error);
    if (r < 0 && r != -ENOENT)
        return r;

    json_auto_t *changes = json_object();
    const char *index;
    json_t *before;
    json_object_foreach ((json_t *)undo, index, before)
        for (size_t i = 0; i < ELEMENTSOF(tuning); i++)
            if (json_at(before, tuning[i][0]) &&
                text_equal(json_text_at(now, index, "settings", tuning[i][0]), tuning[i][1]))
                json_object_set(json_ensure_object(changes, index), tuning[i][0],
                                json_at(before, tuning[i][0]));
    flush_for_replicas(cluster, changes);
    return admin_put_settings(cluster, changes, NULL, error);
}

int tuning_undo(Migration *migration, Error *error) {
    json_auto_t *undo = NULL;
    int r = state_list(migration->state, TUNING_PREFIX, &undo, error);
    if (r < 0 || json_object_size(undo) == 0)
        return r;
    r = restore(migration->dest_cluster, undo, error);
    if (r < 0) {
        error_prefix(error, "could not restore replicas and refresh of \"%s\"",
                     json_object_iter_key(json_object_iter(undo)));
        return error_hint(error, "Resume the job once the cause is mended, and it restores them.");
    }

    const char *index;
    json_t *settings;
    json_object_foreach (undo, index, settings)
        if ((r = tuning_forget(migration, index, error)) < 0)
            return r;
    return state_commit(migration->state, error);
}
