/* Asks a cluster which indices and shards an expression means, and what they are like. */
#include "base/memory.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "document/emit.h"
#include "document/scan.h"

static int fetch_each(Cluster *cluster, const IndexList *list, const char *suffix, json_t **ret_all,
                      Error *error) {
    json_auto_t *names = json_array();
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].deleted)
            json_array_append_new(names, json_string(list->items[i].name));
    return admin_request(cluster, "GET", names, suffix, NULL, ret_all, error);
}

int indices_fetch_mappings(Cluster *cluster, const IndexList *list, json_t **ret_mappings, Error *error) {
    json_auto_t *replies = NULL;
    int r = fetch_each(cluster, list, "/_mapping", &replies, error);
    if (r < 0)
        return r;
    *ret_mappings = json_object();
    const char *name;
    json_t *reply;
    json_object_foreach (replies, name, reply)
        json_object_set(*ret_mappings, name, json_object_get(reply, "mappings"));
    return 0;
}

static int add_settings(Cluster *cluster, IndexList *list, Error *error) {
    json_auto_t *replies = NULL;
    int r = fetch_each(cluster, list, "/_settings?flat_settings=true", &replies, error);
    if (r < 0)
        return r == -EPERM ? 0 : r;
    for (size_t i = 0; i < list->count; i++) {
        IndexInfo *index = &list->items[i];
        index->settings = json_incref(json_at(replies, index->name, "settings"));
        const char *uuid = json_string_value(json_object_get(index->settings, "index.uuid"));
        const char *shards = json_string_value(json_object_get(index->settings, "index.number_of_shards"));
        index->uuid = uuid ? xstrdup(uuid) : NULL;
        index->shard_count = shards && !list->opaque ? strtoul(shards, NULL, 10) : 0;
    }
    return 0;
}

typedef struct Shard {
    Slice index;
    int64_t number;
} Shard;

/* The reply to `_search_shards`. */
typedef struct Layout {
    Buffer reply;
    Arena arena;
    Slice indices; /* raw */
    Shard *shards;
    size_t count;
    size_t capacity;
    bool incomplete; /* a shard has no copy, and so no name */
} Layout;

static void layout_done(Layout *layout) {
    buffer_done(&layout->reply);
    arena_done(&layout->arena);
    free(layout->shards);
}

static void scan_copies(Scanner *scanner, Layout *layout) {
    Shard shard = {0};
    Slice key;
    scan_array(scanner);
    while (scan_element(scanner) > 0) {
        scan_object(scanner);
        while (scan_member(scanner, &key) > 0)
            if (slice_equal(key, SLICE("index")))
                scan_string(scanner, &shard.index);
            else if (slice_equal(key, SLICE("shard")))
                scan_integer(scanner, &shard.number);
            else
                scan_value(scanner, NULL);
    }
    if (!shard.index.data) {
        layout->incomplete = true;
        return;
    }
    shard.index = arena_copy(&layout->arena, shard.index);
    GROW(layout->shards, layout->capacity, layout->count + 1);
    layout->shards[layout->count++] = shard;
}

static int fetch_layout(Cluster *cluster, const char *expression, Layout *layout, Error *error) {
    _cleanup_free_ char *names = url_encode(expression);
    _cleanup_free_ char *path = xasprintf("/%s/_search_shards?ignore_unavailable=false", names);
    Request request = {.method = "GET", .path = path};
    layout->reply.size = layout->count = 0;
    layout->incomplete = false;
    int status = cluster_send(cluster, &request, &layout->reply, error);
    if (status != 200)
        return status < 0 ? status
                          : cluster_refusal(cluster, &request, status, buffer_slice(&layout->reply), error);

    Scanner scanner = scanner_of(buffer_slice(&layout->reply), &layout->arena);
    Slice key;
    bool listed = false;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0) {
        if (slice_equal(key, SLICE("shards"))) {
            listed = scan_array(&scanner) >= 0;
            while (scan_element(&scanner) > 0)
                scan_copies(&scanner, layout);
        } else {
            scan_value(&scanner, slice_equal(key, SLICE("indices")) ? &layout->indices : NULL);
        }
    }
    if (scan_end(&scanner) < 0 || !listed)
        return error_set(error, -EBADMSG, "%s sent an unreadable list of shards", cluster_label(cluster));
    return 0;
}

static int await_layout(Cluster *cluster, const char *expression, Layout *layout, Error *error) {
    Backoff backoff = cluster_backoff(cluster);
    for (;;) {
        int r = fetch_layout(cluster, expression, layout, error);
        if (r < 0 || !layout->incomplete)
            return r;
        error_format(error, -EAGAIN, "a shard of \"%s\" on %s is unassigned", expression,
                     cluster_label(cluster));
        error_hint(error, "GET /_cluster/allocation/explain says why.");
        r = backoff_wait(&backoff, OBSTACLE_UNREACHABLE, error);
        if (r < 0)
            return r;
    }
}

static int compare_shards(const void *a, const void *b) {
    const Shard *first = a;
    const Shard *second = b;
    int order = strcmp(first->index.data, second->index.data);
    return order != 0 ? order : (first->number > second->number) - (first->number < second->number);
}

/* The filters stay text, so that their numbers keep every digit. */
static void add_filters(IndexList *list, Layout *layout) {
    Scanner scanner = scanner_of(layout->indices, &layout->arena);
    Slice name;
    Slice key;
    Slice value;
    scan_object(&scanner);
    while (scan_member(&scanner, &name) > 0) {
        IndexInfo *index = (IndexInfo *)indices_find(list, name);
        scan_object(&scanner);
        while (scan_member(&scanner, &key) > 0 && scan_value(&scanner, &value) >= 0) {
            if (!index || index->filter || !slice_equal(key, SLICE("filter")))
                continue;
            Buffer filter = {0};
            emit_one_line(&filter, value);
            buffer_string(&filter);
            index->filter = filter.data;
        }
    }
}

static IndexList *list_of_layout(Layout *layout) {
    IndexList *list = xcalloc(1, sizeof *list);
    list->items = xcalloc(layout->count + 1, sizeof *list->items);
    if (layout->count > 0)
        qsort(layout->shards, layout->count, sizeof *layout->shards, compare_shards);
    for (size_t first = 0, end = 0; first < layout->count; first = end) {
        while (end < layout->count && slice_equal(layout->shards[end].index, layout->shards[first].index))
            end++;
        IndexInfo *index = &list->items[list->count++];
        index->name = xstrdup(layout->shards[first].index.data);
        index->shards = xcalloc(end - first, sizeof *index->shards);
        for (size_t i = first; i < end; i++)
            index->shards[index->shards_size++] = (int)layout->shards[i].number;
    }
    add_filters(list, layout);
    return list;
}

static IndexList *opaque_list(const char *expression) {
    IndexList *list = xmalloc(sizeof *list);
    *list = (IndexList){.items = xcalloc(1, sizeof *list->items), .count = 1, .opaque = true};
    list->items[0].name = xstrdup(expression);
    return list;
}

/* For servers too old to say which filters apply. Returns 1 if any might. */
static int may_be_filtered(Cluster *cluster, const IndexList *list, const char *expression, Error *error) {
    if (list->count == 1 && strcmp(list->items[0].name, expression) == 0)
        return 0;
    json_auto_t *replies = NULL;
    int r = fetch_each(cluster, list, "/_alias", &replies, error);
    if (r < 0)
        return r;
    const char *index;
    const char *name;
    json_t *reply;
    json_t *alias;
    json_object_foreach (replies, index, reply) {
        json_t *aliases = json_object_get(reply, "aliases");
        json_object_foreach (aliases, name, alias)
            if (json_object_get(alias, "filter"))
                return 1;
    }
    return 0;
}

/* Leaves `*ret_list` NULL where the expression has to be searched as a whole. */
static int resolve_shards(Cluster *cluster, const char *expression, IndexList **ret_list, Error *error) {
    const Features *can = cluster_can(cluster);
    bool cross_cluster = !can->colon_in_index_name && expression[0] != '<' && strchr(expression, ':');
    if (!can->search_shards || cross_cluster)
        return 0;

    json_auto_t *pieces = admin_split_expression(expression);
    _cleanup_(indices_freep) IndexList *list = xcalloc(1, sizeof *list);
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        _cleanup_(layout_done) Layout layout = {0};
        int r = await_layout(cluster, json_string_value(json_array_get(pieces, i)), &layout, error);
        if (r < 0)
            return r == -EPERM ? 0 : r;
        _cleanup_(indices_freep) IndexList *more = list_of_layout(&layout);
        indices_merge(list, more);
    }
    int r = can->alias_filters ? 0 : may_be_filtered(cluster, list, expression, error);
    if (r == 0)
        *ret_list = TAKE_PTR(list);
    return r == -EPERM ? 0 : MIN(r, 0);
}

int indices_resolve(Cluster *cluster, const char *expression, IndexList **ret_list, Error *error) {
    _cleanup_(indices_freep) IndexList *list = NULL;
    int r = resolve_shards(cluster, expression, &list, error);
    if (r < 0)
        return r;
    if (!list)
        list = opaque_list(expression);
    r = list->opaque && strchr(expression, ':') ? 0 : add_settings(cluster, list, error);
    if (r < 0)
        return r;
    *ret_list = TAKE_PTR(list);
    return 0;
}
