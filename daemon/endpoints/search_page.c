#include "endpoints/search_page.h"

#include "base/json.h"
#include "document/hit_json.h"

typedef struct Reading {
    Scanner scanner;
    Batch *batch;
    SearchPage *page;
    PageOrder order;
    bool has_hits;
    bool timed_out;
    Slice shards;
} Reading;

bool search_context_is_missing(Slice reply) {
    const Slice signs[] = {SLICE("search_context_missing"), SLICE("SearchContextMissing")};
    for (size_t i = 0; reply.size > 0 && i < ELEMENTSOF(signs); i++)
        if (memmem(reply.data, reply.size, signs[i].data, signs[i].size))
            return true;
    return false;
}

static void read_hit(Reading *reading) {
    Hit *hit = batch_add(reading->batch);
    HitExtras extras;
    if (hit_parse(&reading->scanner, hit, &extras) < 0)
        return;
    if (!hit->from.id.data || !hit->from.index.data)
        scan_fail(&reading->scanner, "a hit has no _index or _id");
    if (reading->order != ORDER_ANY) {
        hit->position = extras.sort[reading->order == ORDER_STORED];
        if (hit->position < 0 || hit->position == INT64_MAX)
            scan_fail(&reading->scanner, "a hit has no _seq_no");
    }
    if (reading->order == ORDER_STORED) {
        hit->ordinal = (int32_t)extras.sort[0];
        if (extras.sort[0] < 0 || extras.sort[0] > INT32_MAX)
            scan_fail(&reading->scanner, "a hit has no _doc");
    }
    static const Failure NO_SOURCE = {.stage = "read",
                                      .type = "missing_source",
                                      .reason = "the server returned no _source: its mapping may disable it"};
    if (!hit->source.data) {
        hit->outcome = OUTCOME_REJECTED;
        hit->failure = &NO_SOURCE;
    }
}

static void read_total(Scanner *scanner, int64_t *ret_total) {
    if (scan_peek(scanner) != '{') {
        scan_integer(scanner, ret_total);
        return;
    }
    Slice relation = SLICE("eq");
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        if (slice_equal(key, SLICE("value")))
            scan_integer(scanner, ret_total);
        else if (slice_equal(key, SLICE("relation")))
            scan_string(scanner, &relation);
        else
            scan_value(scanner, NULL);
    }
    if (!slice_equal(relation, SLICE("eq")))
        *ret_total = -1;
}

static void read_hits(Reading *reading) {
    Scanner *scanner = &reading->scanner;
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        if (slice_equal(key, SLICE("total"))) {
            read_total(scanner, &reading->page->total);
        } else if (slice_equal(key, SLICE("hits"))) {
            reading->has_hits = true;
            scan_array(scanner);
            while (scan_element(scanner) > 0)
                read_hit(reading);
        } else {
            scan_value(scanner, NULL);
        }
    }
}

static void read_members(Reading *reading) {
    Scanner *scanner = &reading->scanner;
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        if (slice_equal(key, SLICE("hits")))
            read_hits(reading);
        else if (slice_equal(key, SLICE("_scroll_id")) || slice_equal(key, SLICE("pit_id")))
            scan_string(scanner, &reading->page->context);
        else if (slice_equal(key, SLICE("timed_out")))
            scan_boolean(scanner, &reading->timed_out);
        else if (slice_equal(key, SLICE("_shards")))
            scan_value(scanner, &reading->shards);
        else if (slice_equal(key, SLICE("aggregations")))
            scan_value(scanner, &reading->page->aggregations);
        else
            scan_value(scanner, NULL);
    }
}

static int check_shards(Slice text, Error *error) {
    json_auto_t *shards = json_loadb(text.data, text.size, 0, NULL);
    json_int_t total = json_integer_value(json_at(shards, "total"));
    json_int_t successful = json_integer_value(json_at(shards, "successful"));
    const json_t *failure = json_array_get(json_at(shards, "failures"), 0);
    if (shards && !failure && json_integer_value(json_at(shards, "failed")) == 0 && successful >= total)
        return 0;
    if (search_context_is_missing(text))
        return error_set(error, -ESTALE, "the search context has expired");
    /* The reason may quote a document, so only the type is told. */
    return error_set(error, -EAGAIN, "a search failed on a shard (%lld of %lld answered): %s", successful,
                     total, json_string_value(json_at(failure, "reason", "type")) ?: "no cause given");
}

static int check_whole(Reading *reading, Error *error) {
    if (scan_end(&reading->scanner) < 0) {
        scan_error(&reading->scanner, error);
        return error_set(error, -EBADMSG, "could not read a search reply: %s", error->message);
    }
    if (!reading->has_hits || !reading->shards.data)
        return error_set(error, -EBADMSG, "could not read a search reply: it has no hits or no _shards");
    if (reading->timed_out)
        return error_set(error, -EAGAIN, "a search timed out on the server");
    return check_shards(reading->shards, error);
}

int search_page_read(Batch *batch, PageOrder order, SearchPage *ret_page, Error *error) {
    *ret_page = (SearchPage){.total = -1};
    Reading reading = {.scanner = scanner_of(buffer_slice(&batch->input), &batch->arena),
                       .batch = batch,
                       .page = ret_page,
                       .order = order};
    read_members(&reading);
    int r = check_whole(&reading, error);
    if (r < 0)
        batch->count = 0;
    return r;
}
