#include "endpoints/search.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/stop.h"

#define DEFAULT_KEEP_ALIVE_MS 300000

/* How often a shard may fail before its context is given up. */
#define FAULTS_PER_CONTEXT 3

void search_append_query(Buffer *body, const Search *search, const char *narrowing) {
    const JobSource *source = search->job ? &search->job->source : &(const JobSource){0};
    const char *query = source->query ?: "{\"match_all\":{}}";
    const char *filters[] = {search->filter, search->ids, narrowing};

    buffer_printf(body, "\"query\":{\"bool\":{\"must\":[%s", query);
    bool opened = !cluster_can(search->cluster)->bool_filter;
    for (size_t i = 0; i < ELEMENTSOF(filters); i++) {
        if (!filters[i])
            continue;
        buffer_printf(body, "%s%s", opened ? "," : "],\"filter\":[", filters[i]);
        opened = true;
    }
    buffer_append(body, SLICE("]}}"));
    if (source->runtime_mappings)
        buffer_printf(body, ",\"runtime_mappings\":%s", source->runtime_mappings);
}

void search_append_fetch(Buffer *body, const Search *search) {
    const Features *can = cluster_can(search->cluster);
    if (search->job && search->job->dest.version_type != VERSION_TYPE_INTERNAL)
        buffer_append(body, SLICE(",\"version\":true"));
    if (can->meta_in_fields)
        buffer_append(body, SLICE(",\"fields\":[\"_routing\",\"_parent\"],\"_source\":true"));
    else if (can->exclude_vectors)
        buffer_printf(body, ",\"_source\":{\"exclude_vectors\":false%s}",
                      can->inference_fields ? ",\"excludes\":[\"_inference_fields\"]" : "");
}

void search_append_index(Buffer *path, const Search *search) {
    buffer_append_char(path, '/');
    buffer_append_url_encoded(path, slice_of(search->index));
    for (size_t i = 0; search->job && i < search->job->source.types.count; i++) {
        buffer_append_char(path, i == 0 ? '/' : ',');
        buffer_append_url_encoded(path, slice_of(search->job->source.types.items[i]));
    }
}

void search_append_preference(Buffer *path, const Search *search) {
    if (search->shard < 0)
        return;
    buffer_printf(path, "&preference=_shards:%d", search->shard);
    if (search->primary_only)
        buffer_printf(path, "%s_primary", cluster_can(search->cluster)->preference_separator);
}

const char *search_keep_alive(const Search *search, Arena *arena) {
    return arena_printf(arena, "%" PRId64 "ms", search->job ? search->job->scroll_ms : DEFAULT_KEEP_ALIVE_MS);
}

static bool says(Slice reply, Slice word) {
    return memmem(reply.data, reply.size, word.data, word.size);
}

/* Sorts a reply that is no page into what search_fetch() can do about it. */
static int judge_refusal(const Search *search, const Request *request, int status, Slice reply,
                         Error *error) {
    int r = cluster_refusal(search->cluster, request, status, reply, error);
    if (search_context_is_missing(reply))
        r = -ESTALE;
    else if (request->reply_limit > 0 && says(reply, SLICE("circuit_breaking_exception")))
        r = -EMSGSIZE;
    else if (status == 429)
        r = -EBUSY;
    else if (status == 408 || status == 502 || status == 504)
        r = -ECONNRESET;
    else if (status >= 500)
        r = -EAGAIN;
    return error->code = r;
}

int search_fetch(const Search *search, const Request *request, PageOrder order, Batch *batch,
                 SearchPage *ret_page, Error *error) {
    Backoff backoff = cluster_backoff(search->cluster);
    Request attempt = *request;
    attempt.once = true;
    attempt.retry_after_ms = &backoff.retry_after_ms;
    for (int faults = 0;;) {
        batch->input.size = 0;
        int r = cluster_send(search->cluster, &attempt, &batch->input, error);
        if (r == 200)
            r = search_page_read(batch, order, ret_page, error);
        else if (r > 0)
            r = judge_refusal(search, &attempt, r, buffer_slice(&batch->input), error);

        bool faulty = r == -EAGAIN || r == -EBADMSG;
        bool lost = faulty || r == -ECONNRESET;
        if (!lost && r != -EBUSY)
            return r;
        /* A rejected scroll request is asked again too: if it did skip a page, the final count shows it. */
        if ((lost && request->once) || (faulty && ++faults == FAULTS_PER_CONTEXT))
            return error->code = -ESTALE;
        r = backoff_wait(&backoff, r == -ECONNRESET ? OBSTACLE_UNREACHABLE : OBSTACLE_OVERLOADED, error);
        if (r < 0)
            return r;
    }
}

void search_release(const Search *search, Request request) {
    /* A stop that is all but due allows one attempt, with its moment of grace, and no retry. */
    Stop deadline = {.due_ms = clock_monotonic_ms() + 100};
    const Stop *before = stop_attach(&deadline);
    _cleanup_(buffer_done) Buffer reply = {0};
    Error ignored;
    request.method = "DELETE";
    (void)cluster_send(search->cluster, &request, &reply, &ignored);
    stop_attach(before);
}

int search_count(const Search *search, int64_t *ret_count, Error *error) {
    _cleanup_(buffer_done) Buffer path = {0};
    _cleanup_(buffer_done) Buffer body = {0};
    _cleanup_(batch_done) Batch batch = {0};
    search_append_index(&path, search);
    buffer_append(&path, SLICE("/_search"));
    buffer_printf(&body, "{\"size\":0,%s",
                  cluster_can(search->cluster)->track_total_hits ? "\"track_total_hits\":true," : "");
    search_append_query(&body, search, NULL);
    buffer_append_char(&body, '}');

    Request request = {.method = "POST", .path = buffer_string(&path), .body = buffer_slice(&body)};
    SearchPage page = {0};
    int r = search_fetch(search, &request, ORDER_ANY, &batch, &page, error);
    if (r >= 0)
        *ret_count = MAX(page.total, 0);
    return r;
}
