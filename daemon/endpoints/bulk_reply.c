/* Reads and judges the results of a `_bulk` request. */
#include "endpoints/bulk_reply.h"

#include "cluster/cluster.h"

#define MAX_FIELD_SIZE 200

static void scan_result(Scanner *scanner, BulkResult *result) {
    int64_t status = 0;
    ServerError *error = NULL;
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        scan_object(scanner);
        while (scan_member(scanner, &key) > 0) {
            if (slice_equal(key, SLICE("status"))) {
                scan_integer(scanner, &status);
            } else if (slice_equal(key, SLICE("error")) && scan_peek(scanner) != 'n') {
                error = arena_alloc(scanner->arena, sizeof *error);
                server_error_scan(scanner, error);
            } else {
                scan_value(scanner, NULL);
            }
        }
    }
    if (status < 200 || status > 599)
        scan_fail(scanner, "an item has no status");
    else if (!error && status >= 300 && status != 404)
        error = memset(arena_alloc(scanner->arena, sizeof *error), 0, sizeof *error);
    *result = (BulkResult){.status = (int)CLAMP(status, 0, 599), .error = error};
}

int bulk_reply_parse(Slice reply, Arena *arena, BulkResult *ret_results, size_t count) {
    Scanner scanner = scanner_of(reply, arena);
    size_t found = 0;
    Slice key;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0) {
        if (!slice_equal(key, SLICE("items"))) {
            scan_value(&scanner, NULL);
            continue;
        }
        scan_array(&scanner);
        while (scan_element(&scanner) > 0) {
            if (found == count)
                return -EBADMSG;
            scan_result(&scanner, &ret_results[found++]);
        }
    }
    return scan_end(&scanner) < 0 || found < count ? -EBADMSG : 0;
}

/* Errors whose status does not tell what to do. */
static const struct {
    const char *type;
    Verdict verdict;
} special_types[] = {
    {"already_closed_exception", VERDICT_UNKNOWN},
    {"connect_transport_exception", VERDICT_UNKNOWN},
    {"illegal_index_shard_state_exception", VERDICT_UNKNOWN},
    {"index_shard_closed_exception", VERDICT_UNKNOWN},
    {"node_closed_exception", VERDICT_UNKNOWN},
    {"node_disconnected_exception", VERDICT_UNKNOWN},
    {"node_not_connected_exception", VERDICT_UNKNOWN},
    {"shard_not_found_exception", VERDICT_UNKNOWN},
    {"index_closed_exception", VERDICT_FATAL},
    {"index_not_found_exception", VERDICT_FATAL},
};

Verdict bulk_result_verdict(const BulkResult *result) {
    if (!result->error)
        return VERDICT_DONE;
    if (server_error_is_disk_full(result->error))
        return VERDICT_DISK_FULL;
    for (size_t i = 0; i < ELEMENTSOF(special_types); i++)
        if (slice_equal(result->error->type, slice_of(special_types[i].type)))
            return special_types[i].verdict;
    if (status_is_transient(result->status))
        return result->status == 429 ? VERDICT_BUSY : VERDICT_UNKNOWN;
    if (result->status == 401 || result->status == 403)
        return VERDICT_FATAL;
    return result->status == 409 ? VERDICT_CONFLICT : VERDICT_REJECT;
}

/* Reasons that open with a field's name. Values come later in them, if at all. */
static const struct {
    const char *opening;
    const char *meaning;
} field_reasons[] = {
    {"failed to parse field [", "does not fit its mapping"},
    {"failed to parse [", "does not fit its mapping"},
    {"mapper [", "does not fit its mapping"},
    {"object mapping for [", "is mapped as an object"},
    {"mapping set to strict, dynamic introduction of [", "is not in the strict mapping"},
};

static const char *reason_by_field(const char *text, Arena *arena) {
    /* Elasticsearch 8 puts "[LINE:COLUMN] " first. */
    text += strspn(text, "[0123456789:] ");
    for (size_t i = 0; i < ELEMENTSOF(field_reasons); i++) {
        size_t size = strlen(field_reasons[i].opening);
        if (strncmp(text, field_reasons[i].opening, size) != 0)
            continue;
        size_t name_size = strcspn(text + size, "]");
        if (name_size <= MAX_FIELD_SIZE)
            return arena_printf(arena, "field \"%.*s\" %s", (int)name_size, text + size,
                                field_reasons[i].meaning);
    }
    return NULL;
}

static const char *reason_by_kind(const char *type, int status) {
    if (status == 409)
        return "the destination already has the document, or a newer version of it";
    if (status == 413)
        return "the document is larger than the destination accepts in one request";
    if (strcmp(type, "document_missing_exception") == 0)
        return "the destination has no such document to update, and \"dest.upsert\" is not set";
    if (strcmp(type, "routing_missing_exception") == 0)
        return "the destination requires a routing value";
    return "the destination refused the document";
}

Failure bulk_result_failure(const BulkResult *result, Arena *arena) {
    const char *type = arena_copy(arena, result->error->type).data;
    const char *detail = arena_copy(arena, result->error->reason).data;
    if (!type)
        type = result->status == 413 ? "request_too_large" : "unknown_error";
    const char *reason = detail ? reason_by_field(detail, arena) : NULL;
    return (Failure){
        .stage = "write",
        .type = type,
        .reason = reason ? reason : reason_by_kind(type, result->status),
        .detail = detail,
        .status = result->status,
    };
}
