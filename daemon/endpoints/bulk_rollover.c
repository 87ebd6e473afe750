/* Asks an alias which indices have taken its writes. */
#include "endpoints/bulk_rollover.h"

#include "base/memory.h"
#include "cluster/admin.h"

#define CREATION_DATE "index.creation_date"

void rollover_done(Rollover *rollover) {
    json_decref(rollover->names);
}

static int64_t creation_date(const json_t *settings, const char *index) {
    return json_count(json_at(settings, index, "settings", CREATION_DATE));
}

/* Without `is_write_index` an alias leaves each index that it rolls over, which only the index remembers. */
static int add_indices_left(Cluster *cluster, const char *alias, json_t *candidates, Error *error) {
    json_auto_t *state = NULL;
    int r = cluster_json(cluster, "GET", NULL, &state, error,
                         "/_cluster/state/metadata?filter_path=metadata.indices.*.rollover_info.*.time");
    const char *index;
    json_t *entry;
    json_object_foreach (json_at(state, "metadata", "indices"), index, entry)
        if (json_at(entry, "rollover_info", alias))
            json_object_set_new(candidates, index, json_true());
    return admin_unavailable(r) ? 0 : r;
}

/* The alias may also lead to indices that only serve searches, and whose documents are not the job's. */
static int list_generations(Cluster *cluster, const Target *target, json_t *holders, Rollover *rollover,
                            Error *error) {
    json_auto_t *candidates = json_pack("{s:b,s:b}", target->index, true, rollover->writer.data, true);
    const char *index;
    json_t *entry;
    json_object_foreach (holders, index, entry)
        if (json_is_false(json_at(entry, "aliases", target->name, "is_write_index")))
            json_object_set_new(candidates, index, json_true());

    const json_t *alias = json_at(holders, rollover->writer.data, "aliases", target->name);
    bool moves = !json_at(alias, "is_write_index");
    rollover->hidden = moves || json_at(alias, "filter") || json_at(alias, "search_routing");
    int r = moves ? add_indices_left(cluster, target->name, candidates, error) : 0;
    if (r < 0)
        return r;

    json_auto_t *names = json_keys(candidates);
    json_auto_t *settings = NULL;
    r = admin_request(cluster, "GET", names,
                      "/_settings/" CREATION_DATE "?flat_settings=true&ignore_unavailable=true", NULL,
                      &settings, error);
    /* The first index cannot be asked once it has been deleted. */
    int64_t since_ms = target->created_ms ?: creation_date(settings, target->index);
    json_array_clear(rollover->names);
    json_object_foreach (settings, index, entry)
        if (creation_date(settings, index) >= since_ms || slice_equal(slice_of(index), rollover->writer))
            json_array_append_new(rollover->names, json_string(index));
    return r;
}

int rollover_find(Cluster *cluster, const Target *target, Arena *arena, Rollover *ret_rollover,
                  Error *error) {
    *ret_rollover = (Rollover){.names = json_pack("[s]", target->data_stream ? target->name : target->index)};
    if (target->data_stream || !target_may_roll_over(target))
        return 0;

    _cleanup_free_ char *name = url_encode(target->name);
    json_auto_t *holders = NULL;
    int r = cluster_json(cluster, "GET", NULL, &holders, error, "/_alias/%s", name);
    if (r < 0)
        return admin_unavailable(r) ? 0 : r;

    const char *index;
    json_t *entry;
    json_object_foreach (holders, index, entry) {
        const json_t *alias = json_at(entry, "aliases", target->name);
        const json_t *writes = json_at(alias, "is_write_index");
        if (writes ? json_is_true(writes) : json_object_size(holders) == 1) {
            ret_rollover->writer = arena_copy(arena, slice_of(index));
            ret_rollover->routing = arena_copy(arena, slice_of(json_text_at(alias, "index_routing")));
            ret_rollover->happened = strcmp(index, target->index) != 0;
        }
    }
    return ret_rollover->happened ? list_generations(cluster, target, holders, ret_rollover, error) : 0;
}
