#include "endpoints/scroll.h"

#include <inttypes.h>

#include "base/memory.h"
#include "document/emit.h"

static void describe_opening(const Search *search, size_t size, Buffer *path, Buffer *body, Arena *arena) {
    const Features *can = cluster_can(search->cluster);
    const JobSource *source = search->job ? &search->job->source : &(const JobSource){0};
    search_append_index(path, search);
    buffer_printf(path, "/_search?scroll=%s", search_keep_alive(search, arena));
    search_append_preference(path, search);
    if (can->scroll_scan && !source->sort)
        buffer_append(path, SLICE("&search_type=scan"));
    if (can->refuses_partial)
        buffer_append(path, SLICE("&allow_partial_search_results=false"));

    buffer_printf(body, "{\"size\":%zu,", size);
    search_append_query(body, search, NULL);
    search_append_fetch(body, search);
    if (source->sort || !can->scroll_scan)
        buffer_printf(body, ",\"sort\":%s", source->sort ?: "[\"_doc\"]");
    if (search->sliced) {
        buffer_printf(body, ",\"slice\":{\"id\":%" PRId64 ",\"max\":%" PRId64, source->slice.id,
                      source->slice.max);
        if (source->slice.field) {
            buffer_append(body, SLICE(",\"field\":"));
            emit_string(body, slice_of(source->slice.field));
        }
        buffer_append_char(body, '}');
    }
    if (source->search)
        buffer_printf(body, ",%s", source->search + 1);
    else
        buffer_append_char(body, '}');
}

/* Returns the content type. Ids stay out of the URL, which has a short limit. */
static const char *describe_id(const Search *search, const char *id, bool as_list, Buffer *body) {
    if (cluster_can(search->cluster)->scroll_bare_id) {
        buffer_append(body, slice_of(id));
        return "text/plain";
    }
    buffer_printf(body, "{\"scroll_id\":%s", as_list ? "[" : "");
    emit_string(body, slice_of(id));
    buffer_printf(body, "%s}", as_list ? "]" : "");
    return NULL;
}

int scroll_next(const Search *search, Scroll *scroll, size_t size, size_t reply_limit, Batch *batch,
                Error *error) {
    _cleanup_(buffer_done) Buffer path = {0};
    _cleanup_(buffer_done) Buffer body = {0};
    bool opening = !scroll->id;
    Request request = {.method = "POST", .reply_limit = reply_limit, .once = true};
    if (opening) {
        describe_opening(search, size, &path, &body, &batch->arena);
    } else {
        buffer_printf(&path, "/_search/scroll?scroll=%s", search_keep_alive(search, &batch->arena));
        request.content_type = describe_id(search, scroll->id, false, &body);
    }
    request.path = buffer_string(&path);
    request.body = buffer_slice(&body);

    SearchPage page = {0};
    int r = search_fetch(search, &request, ORDER_ANY, batch, &page, error);
    if (page.context.data) {
        free(scroll->id);
        scroll->id = xstrndup(page.context.data, page.context.size);
    }
    if (r < 0)
        return r == -ENOENT && !opening ? (error->code = -ESTALE) : r;

    if (opening)
        scroll->total = page.total;
    scroll->read += (int64_t)batch->count;
    /* A short page is not the end, and a scan's first one is empty. */
    scroll->exhausted = scroll->read == scroll->total || (batch->count == 0 && !opening) || !scroll->id;

    /* Keys such as post_filter and terminate_after make the total mean something else. */
    bool total_holds = scroll->total >= 0 && !(search->job && search->job->source.search);
    if (scroll->exhausted && total_holds && scroll->read < scroll->total) {
        batch->count = 0;
        return error_set(error, -ESTALE,
                         "a scroll over \"%s\" ended after %" PRId64 " of its %" PRId64 " hits",
                         search->index, scroll->read, scroll->total);
    }
    return 0;
}

void scroll_close(const Search *search, const char *id) {
    _cleanup_(buffer_done) Buffer body = {0};
    const char *content_type = describe_id(search, id, true, &body);
    search_release(
        search,
        (Request){.path = "/_search/scroll", .body = buffer_slice(&body), .content_type = content_type});
}
