/* Looks documents up by searching, which unlike a GET spans a stream's indices and needs no routing. */
#include "endpoints/bulk_lookup.h"

#include "base/log.h"
#include "base/memory.h"
#include "cluster/admin.h"
#include "document/emit.h"
#include "document/hit_json.h"

/* The most that a search returns. One id can be on several shards or in several backing indices. */
#define MAX_HITS 10000

static void write_search(BulkItem *const *items, size_t count, const Features *can, Buffer *search) {
    /* Only an explanation names the shard, to which a `_seq_no` belongs. */
    const Target *target = items[0]->target;
    bool compares_bodies = !target->start_seq_nos && target->start_count != 0;
    buffer_printf(search, "{\"size\":%d,\"version\":true,%s%s%s\"query\":{\"ids\":{\"values\":[", MAX_HITS,
                  can->seq_no ? "\"seq_no_primary_term\":true," : "",
                  target->start_seq_nos ? "\"explain\":true," : "",
                  compares_bodies ? "" : "\"_source\":false,");
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_char(search, ',');
        emit_string(search, items[i]->hit->to.id);
    }
    buffer_append(search, SLICE("]}}}"));
}

/* Reads the keys of a hit that only a lookup needs. */
static void scan_position(Slice raw, Arena *arena, Stored *stored) {
    Scanner scanner = scanner_of(raw, arena);
    Slice key;
    Slice label;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0) {
        if (slice_equal(key, SLICE("_primary_term"))) {
            scan_integer(&scanner, &stored->primary_term);
        } else if (!slice_equal(key, SLICE("_shard"))) {
            scan_value(&scanner, NULL);
        } else if (scan_string(&scanner, &label) >= 0) {
            const char *number = strrchr(arena_copy(arena, label).data, '['); /* "[INDEX][NUMBER]" */
            stored->shard = number ? strtoll(number + 1, NULL, 10) : -1;
        }
    }
}

static int note_hit(const DoubtScope *scope, Slice raw, BulkItem *const *items, size_t count,
                    Stored *stored) {
    Hit hit = {.version = VERSION_NONE};
    HitExtras extras;
    Scanner scanner = scanner_of(raw, scope->arena);
    if (hit_parse(&scanner, &hit, &extras) < 0 || !hit.from.index.data)
        return -EBADMSG;
    Stored found = {.index = arena_copy(scope->arena, hit.from.index),
                    .shard = -1,
                    .seq_no = extras.seq_no,
                    .version = hit.version};
    scan_position(raw, scope->arena, &found);

    const Features *can = cluster_can(scope->cluster);
    for (size_t i = 0; i < count; i++) {
        const Address *to = &items[i]->hit->to;
        if (!slice_equal(to->id, hit.from.id) ||
            (can->many_types && !slice_equal(bulk_item_type(items[i], can), hit.from.type)))
            continue;
        int newer = stored[i].index.data ? strverscmp(found.index.data, stored[i].index.data) : 1;
        if (newer > 0 || (newer == 0 && slice_equal(to->routing, hit.from.routing))) {
            stored[i] = found;
            stored[i].same_body = hit.source.data && slice_equal(hit.source, items[i]->hit->body);
        }
    }
    return 0;
}

static int read_page(const DoubtScope *scope, Slice page, BulkItem *const *items, size_t count,
                     Stored *stored) {
    Scanner scanner = scanner_of(page, scope->arena);
    Slice key;
    Slice raw;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0) { /* the request filters out all but hits.hits */
        scan_object(&scanner);
        while (scan_member(&scanner, &key) > 0) {
            scan_array(&scanner);
            while (scan_element(&scanner) > 0 && scan_value(&scanner, &raw) >= 0)
                if (note_hit(scope, raw, items, count, stored) < 0)
                    return -EBADMSG;
        }
    }
    return scan_end(&scanner);
}

/* `name` is ready for a URL, and may be a list. */
static int search_in(const DoubtScope *scope, const char *name, BulkItem *const *items, size_t count,
                     Stored *stored, Error *error) {
    const Target *target = items[0]->target;
    const Features *can = cluster_can(scope->cluster);
    int r =
        can->index_admin ? cluster_json(scope->cluster, "POST", NULL, NULL, error, "/%s/_refresh", name) : 0;
    if (r < 0 && r != -EPERM)
        return r;

    _cleanup_(buffer_done) Buffer search = {0};
    _cleanup_(buffer_done) Buffer page = {0};
    write_search(items, count, can, &search);
    _cleanup_free_ char *path = xasprintf("/%s/_search?filter_path=hits.hits%s", name,
                                          can->refuses_partial ? "&allow_partial_search_results=false" : "");
    Request request = {.method = "POST", .path = path, .body = buffer_slice(&search)};
    int status = cluster_send(scope->cluster, &request, &page, error);
    if (status == 403) {
        log_warning("the account may not search \"%s\", so the job cannot check which of its writes arrived",
                    target->name);
        return 0;
    }
    if (status != 200)
        return status < 0 ? status
                          : cluster_refusal(scope->cluster, &request, status, buffer_slice(&page), error);
    if (read_page(scope, buffer_slice(&page), items, count, stored) < 0)
        return error_set(error, -EBADMSG, "%s sent an unreadable search result",
                         cluster_label(scope->cluster));
    return 1;
}

int bulk_lookup(const DoubtScope *scope, const json_t *names, BulkItem *const *items, size_t count,
                Stored *ret_stored, Error *error) {
    memset(ret_stored, 0, count * sizeof *ret_stored);
    json_auto_t *lists = admin_name_lists(names);
    int r = 1;
    for (size_t i = 0; r > 0 && i < json_array_size(lists); i++)
        r = search_in(scope, json_string_value(json_array_get(lists, i)), items, count, ret_stored, error);
    return r;
}
