/* Reading and moving the aliases of a cutover. */
#include "migrate/aliases.h"

#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"

json_t *aliases_of_job(const Job *job) {
    json_auto_t *aliases = json_object();
    for (size_t i = 0; i < job->cutover.aliases.count; i++)
        json_object_set_new(aliases, job->cutover.aliases.items[i], json_true());
    return json_keys(aliases);
}

json_t *aliases_sources(const Migration *migration) {
    json_t *sources = json_array();
    for (size_t i = 0; i < migration->sources->count; i++)
        if (!migration->sources->items[i].deleted)
            json_array_append_new(sources, json_string(migration->sources->items[i].name));
    return sources;
}

json_t *aliases_indices(const json_t *actions, const char *kind) {
    json_auto_t *indices = json_object();
    for (size_t i = 0; i < json_array_size(actions); i++)
        json_object_set_new(indices, json_text_at(json_array_get(actions, i), kind, "index"), json_true());
    return json_keys(indices);
}

int aliases_fetch_holders(Cluster *cluster, const Job *job, json_t **ret_holders, Error *error) {
    json_auto_t *aliases = aliases_of_job(job);
    json_auto_t *lists = admin_name_lists(aliases);
    *ret_holders = json_object();
    for (size_t i = 0; i < json_array_size(lists); i++) {
        /* A 404 still lists the aliases that exist. */
        json_auto_t *reply = NULL;
        int r = cluster_json(cluster, "GET", NULL, &reply, error, "/_alias/%s",
                             json_string_value(json_array_get(lists, i)));
        if (r < 0 && r != -ENOENT)
            return r;
        const char *index, *alias;
        json_t *entry, *properties;
        json_object_foreach (reply, index, entry)
            json_object_foreach (json_at(entry, "aliases"), alias, properties)
                json_object_set(json_ensure_object(*ret_holders, alias), index, properties);
    }
    return 0;
}

int aliases_apply(Cluster *cluster, const json_t *actions, Error *error) {
    json_auto_t *body = json_pack("{s:O}", "actions", actions);
    json_auto_t *reply = NULL;
    int r = cluster_json(cluster, "POST", body, &reply, error, "/_aliases");
    if (r == 0 && (!json_is_true(json_at(reply, "acknowledged")) || json_is_true(json_at(reply, "errors"))))
        return error_set(error, -EREMOTEIO, "%s did not confirm that the aliases have moved",
                         cluster_label(cluster));
    return r;
}

int aliases_applied(Migration *migration, const json_t *actions, bool *ret_applied, Error *error) {
    /* A request whose sender gave up may still wait in the cluster's queue. This one queues behind it. */
    int r = cluster_json(migration->dest_cluster, "GET", NULL, NULL, error,
                         "/_cluster/health?wait_for_events=languid&timeout=20s");
    json_auto_t *holders = NULL;
    if ((r < 0 && !admin_unavailable(r)) ||
        (r = aliases_fetch_holders(migration->dest_cluster, migration->job, &holders, error)) < 0)
        return r;

    *ret_applied = true;
    for (size_t i = 0; i < json_array_size(actions); i++) {
        json_t *add = json_at(json_array_get(actions, i), "add");
        json_t *action = add ?: json_at(json_array_get(actions, i), "remove");
        if (action && !json_at(holders, json_text_at(action, "alias"), json_text_at(action, "index")) != !add)
            *ret_applied = false;
    }
    return 0;
}
