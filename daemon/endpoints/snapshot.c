#include "endpoints/snapshot.h"

#include <inttypes.h>

#include "base/memory.h"
#include "document/emit.h"

/* An index that has never had a mapping or a document does not know the field. */
#define SORT(order) "{\"_seq_no\":{\"order\":\"" order "\",\"unmapped_type\":\"long\"}}"

int snapshot_open(const Search *search, char **ret_id, Error *error) {
    const PitApi *api = cluster_can(search->cluster)->pit;
    _cleanup_(arena_done) Arena arena = {0};
    _cleanup_(buffer_done) Buffer path = {0};
    search_append_index(&path, search);
    buffer_printf(&path, "%s?keep_alive=%s%s", api->open_path, search_keep_alive(search, &arena),
                  api->open_flags);
    search_append_preference(&path, search);

    json_auto_t *reply = NULL;
    int r = cluster_json(search->cluster, "POST", NULL, &reply, error, "%s", buffer_string(&path));
    if (r == -EPERM || r == -EBADR)
        return error->code = -EOPNOTSUPP;
    if (r == -EREMOTEIO)
        return error->code = -ESTALE;
    if (r < 0)
        return r;
    const char *id = json_string_value(json_at(reply, api->id_key));
    if (!id)
        return error_set(error, -ESTALE, "could not open a point in time on \"%s\": no id came",
                         search->index);
    *ret_id = xstrdup(id);
    return 0;
}

void snapshot_close(const Snapshot *snapshot) {
    const PitApi *api = cluster_can(snapshot->search->cluster)->pit;
    json_auto_t *json = json_pack(api->close_takes_list ? "{s[s]}" : "{ss}", api->id_key, snapshot->id);
    _cleanup_(buffer_done) Buffer body = {0};
    buffer_append_json(&body, json);
    search_release(snapshot->search, (Request){.path = api->close_path, .body = buffer_slice(&body)});
}

/* NULL where they leave nothing out: a count is then far cheaper. */
static const char *query_of_ranges(const Range *ranges, size_t count, Buffer *query) {
    if (count == 0 || (ranges[0].start == 0 && ranges[0].end == POSITION_END))
        return NULL;
    buffer_append(query, SLICE("{\"bool\":{\"should\":["));
    for (size_t i = 0; i < count; i++)
        buffer_printf(query, "%s{\"range\":{\"_seq_no\":{\"gte\":%" PRId64 ",\"lte\":%" PRId64 "}}}",
                      i > 0 ? "," : "", ranges[i].start, ranges[i].end - 1);
    buffer_append(query, SLICE("]}}"));
    return buffer_string(query);
}

/* Leaves the object open. */
static void begin_body(Buffer *body, const Snapshot *snapshot, const Range *ranges, size_t count,
                       Arena *arena) {
    _cleanup_(buffer_done) Buffer narrowing = {0};
    buffer_append(body, SLICE("{\"pit\":{\"id\":"));
    emit_string(body, slice_of(snapshot->id));
    buffer_printf(body, ",\"keep_alive\":\"%s\"},", search_keep_alive(snapshot->search, arena));
    search_append_query(body, snapshot->search, query_of_ranges(ranges, count, &narrowing));
}

static int fetch(const Snapshot *snapshot, Buffer *body, PageOrder order, size_t reply_limit, Batch *batch,
                 SearchPage *ret_page, Error *error) {
    buffer_append_char(body, '}');
    Request request = {.method = "POST",
                       .path = "/_search?allow_partial_search_results=false",
                       .body = buffer_slice(body),
                       .reply_limit = reply_limit};
    int r = search_fetch(snapshot->search, &request, order, batch, ret_page, error);
    /* If the index itself is gone, opening the next snapshot says so. */
    return r == -ENOENT ? (error->code = -ESTALE) : r;
}

int snapshot_count(const Snapshot *snapshot, const RangeSet *within, int64_t *ret_count, int64_t *ret_end,
                   Error *error) {
    _cleanup_(batch_done) Batch batch = {0};
    _cleanup_(buffer_done) Buffer body = {0};
    begin_body(&body, snapshot, within ? within->items : NULL, within ? within->count : 0, &batch.arena);
    buffer_printf(&body, ",\"track_total_hits\":true,\"_source\":false,\"size\":%s",
                  ret_end ? "1,\"sort\":[" SORT("desc") "]" : "0");
    SearchPage page;
    int r = fetch(snapshot, &body, ORDER_POSITION, 0, &batch, &page, error);
    if (r < 0)
        return r;
    if (page.total < 0 || (ret_end && (page.total > 0) != (batch.count > 0)))
        return error_set(error, -ESTALE, "could not count the documents of \"%s\"", snapshot->search->index);
    *ret_count = page.total;
    if (ret_end)
        *ret_end = batch.count > 0 ? batch.hits[0].position + 1 : 0;
    return 0;
}

/* The cursor moves by these numbers. */
static bool is_as_requested(const Batch *batch, const PageRequest *request) {
    bool stored = request->order == ORDER_STORED;
    int64_t lowest = stored ? request->first_ordinal : request->positions.start;
    for (const Hit *hit = batch->hits; batch->count > 0 && hit < batch->hits + batch->count; hit++) {
        if ((stored ? hit->ordinal : hit->position) < lowest || hit->position < request->positions.start ||
            hit->position >= request->positions.end)
            return false;
        lowest = stored ? (int64_t)hit->ordinal + 1 : hit->position;
    }
    return true;
}

int snapshot_page(const Snapshot *snapshot, const PageRequest *request, Batch *batch, Slice *ret_id,
                  Error *error) {
    _cleanup_(buffer_done) Buffer body = {0};
    begin_body(&body, snapshot, &request->positions, 1, &batch->arena);
    buffer_printf(&body, ",\"track_total_hits\":false,\"size\":%zu,\"sort\":[%s" SORT("asc") "]",
                  request->size, request->order == ORDER_STORED ? "\"_doc\"," : "");
    if (request->first_ordinal > 0)
        buffer_printf(&body, ",\"search_after\":[%" PRId64 ",%" PRId64 "]", request->first_ordinal - 1,
                      POSITION_END);
    search_append_fetch(&body, snapshot->search);
    SearchPage page;
    int r = fetch(snapshot, &body, request->order, request->reply_limit, batch, &page, error);
    if (r < 0)
        return r;
    *ret_id = page.context;
    if (is_as_requested(batch, request))
        return 0;
    batch->count = 0;
    return error_set(error, -EPROTO, "\"%s\" did not sort a page as it was asked to",
                     snapshot->search->index);
}

int snapshot_histogram(const Snapshot *snapshot, const RangeSet *within, int64_t width, json_t **ret_cells,
                       Error *error) {
    _cleanup_(batch_done) Batch batch = {0};
    _cleanup_(buffer_done) Buffer body = {0};
    begin_body(&body, snapshot, within->items, within->count, &batch.arena);
    buffer_printf(&body,
                  ",\"track_total_hits\":false,\"size\":0,\"aggs\":{\"cells\":{\"histogram\":"
                  "{\"field\":\"_seq_no\",\"interval\":%" PRId64 ",\"min_doc_count\":1}}}",
                  width);
    SearchPage page;
    int r = fetch(snapshot, &body, ORDER_POSITION, 0, &batch, &page, error);
    if (r < 0)
        return r;
    json_auto_t *aggregations = json_loadb(page.aggregations.data, page.aggregations.size, 0, NULL);
    json_t *cells = json_at(aggregations, "cells", "buckets");
    if (!json_is_array(cells))
        return error_set(error, -EPROTO, "\"%s\" did not count by _seq_no", snapshot->search->index);
    *ret_cells = json_incref(cells);
    return 0;
}
