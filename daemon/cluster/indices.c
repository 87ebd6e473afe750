/* The list of concrete indices, and its stored form. */
#include "cluster/indices.h"

#include "base/memory.h"

void indices_free(IndexList *list) {
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++) {
        IndexInfo *index = &list->items[i];
        free(index->name);
        free(index->uuid);
        free(index->filter);
        free(index->shards);
        json_decref(index->settings);
    }
    free(list->items);
    free(list);
}

const IndexInfo *indices_find(const IndexList *list, Slice name) {
    for (size_t i = 0; i < list->count; i++)
        if (slice_equal(name, slice_of(list->items[i].name)))
            return &list->items[i];
    return NULL;
}

static void add_shard(IndexInfo *index, int shard) {
    size_t place = 0;
    while (place < index->shards_size && index->shards[place] < shard)
        place++;
    if (place < index->shards_size && index->shards[place] == shard)
        return;
    index->shards = xreallocarray(index->shards, index->shards_size + 1, sizeof *index->shards);
    memmove(index->shards + place + 1, index->shards + place,
            (index->shards_size++ - place) * sizeof *index->shards);
    index->shards[place] = shard;
}

static void widen(IndexInfo *index, const IndexInfo *other) {
    _cleanup_free_ char *filter = index->filter;
    index->filter =
        filter && other->filter ? xasprintf("{\"bool\":{\"should\":[%s,%s]}}", filter, other->filter) : NULL;
    for (size_t i = 0; i < other->shards_size; i++)
        add_shard(index, other->shards[i]);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const IndexInfo *)a)->name, ((const IndexInfo *)b)->name);
}

void indices_merge(IndexList *list, IndexList *more) {
    size_t known = list->count;
    list->items = xreallocarray(list->items, known + more->count + 1, sizeof *list->items);
    for (IndexInfo *other = more->items; other < more->items + more->count; other++) {
        IndexInfo *same = bsearch(other, list->items, known, sizeof *other, compare_names);
        if (same) {
            widen(same, other);
        } else {
            list->items[list->count++] = *other;
            *other = (IndexInfo){0};
        }
    }
    qsort(list->items, list->count, sizeof *list->items, compare_names);
}

int indices_check_uuid(const IndexInfo *index, const char *uuid, Error *error) {
    if (!uuid || !index->uuid || strcmp(uuid, index->uuid) == 0)
        return 0;
    error_format(error, -EIDRM, "source index \"%s\" was replaced by another of that name", index->name);
    return error_hint(error, "What was read so far came from the old one. Start the job afresh.");
}

json_t *indices_to_json(const IndexList *list) {
    json_t *items = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const IndexInfo *index = &list->items[i];
        json_t *shards = json_array();
        for (size_t k = 0; k < index->shards_size; k++)
            json_array_append_new(shards, json_integer(index->shards[k]));
        json_array_append_new(items,
                              json_pack("{s:s, s:s*, s:s*, s:O*, s:I, s:o}", "name", index->name, "uuid",
                                        index->uuid, "filter", index->filter, "settings", index->settings,
                                        "shard_count", (json_int_t)index->shard_count, "shards", shards));
    }
    return json_pack("{s:b, s:o}", "opaque", list->opaque, "items", items);
}

static bool index_from_json(json_t *json, IndexInfo *index) {
    const char *name = NULL;
    const char *uuid = NULL;
    const char *filter = NULL;
    json_t *settings = NULL;
    json_t *shards = NULL;
    json_int_t shard_count = 0;
    if (json_unpack(json, "{s:s, s?s, s?s, s?o, s:I, s:o}", "name", &name, "uuid", &uuid, "filter", &filter,
                    "settings", &settings, "shard_count", &shard_count, "shards", &shards) < 0)
        return false;
    *index = (IndexInfo){
        .name = xstrdup(name),
        .uuid = uuid ? xstrdup(uuid) : NULL,
        .filter = filter ? xstrdup(filter) : NULL,
        .settings = json_incref(settings),
        .shard_count = (size_t)shard_count,
        .shards = xcalloc(json_array_size(shards) + 1, sizeof *index->shards),
        .shards_size = json_array_size(shards),
    };
    for (size_t i = 0; i < index->shards_size; i++)
        index->shards[i] = (int)json_integer_value(json_array_get(shards, i));
    return true;
}

int indices_from_json(const json_t *json, IndexList **ret_list, Error *error) {
    const json_t *items = json_object_get(json, "items");
    _cleanup_(indices_freep) IndexList *list = xcalloc(1, sizeof *list);
    list->opaque = json_is_true(json_object_get(json, "opaque"));
    list->items = xcalloc(json_array_size(items) + 1, sizeof *list->items);
    while (index_from_json(json_array_get(items, list->count), &list->items[list->count]))
        list->count++;
    if (!json_is_array(items) || list->count < json_array_size(items))
        return error_set(error, -EBADMSG, "the stored list of source indices is damaged");
    *ret_list = TAKE_PTR(list);
    return 0;
}
