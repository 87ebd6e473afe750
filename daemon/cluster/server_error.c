/* Reads a server's error object. */
#include "cluster/server_error.h"

#include <ctype.h>

#define MAX_CAUSES 8
#define MAX_TYPE_SIZE 80
#define MAX_REASON_SIZE 2000

static bool is_word(Slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && text.data[i] != '_')
            return false;
    return text.size > 0 && text.size <= MAX_TYPE_SIZE;
}

static Slice scan_text(Scanner *scanner) {
    Slice text = {0};
    if (scan_peek(scanner) != '"')
        scan_value(scanner, NULL);
    else if (scan_string(scanner, &text) < 0)
        return (Slice){0};
    text.size = MIN(text.size, MAX_REASON_SIZE);
    return text;
}

/* "all shards failed" says nothing: what the user needs is in `caused_by` or `root_cause`. */
static void scan_level(Scanner *scanner, int depth, ServerError *ret_error, Slice *deepest) {
    *ret_error = (ServerError){0};
    if (scan_peek(scanner) != '{' || depth == MAX_CAUSES) {
        ret_error->reason = scan_text(scanner);
        return;
    }
    ServerError cause = {0};
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        if (slice_equal(key, SLICE("type"))) {
            ret_error->type = scan_text(scanner);
        } else if (slice_equal(key, SLICE("reason"))) {
            ret_error->reason = scan_text(scanner);
        } else if (slice_equal(key, SLICE("caused_by"))) {
            scan_level(scanner, depth + 1, &cause, deepest);
        } else if (slice_equal(key, SLICE("root_cause")) && scan_peek(scanner) == '[') {
            scan_array(scanner);
            while (scan_element(scanner) > 0)
                scan_level(scanner, depth + 1, &cause, deepest);
        } else {
            scan_value(scanner, NULL);
        }
    }
    if (!deepest->data)
        *deepest = cause.reason;
}

int server_error_scan(Scanner *scanner, ServerError *ret_error) {
    Slice deepest = {0};
    scan_level(scanner, 0, ret_error, &deepest);
    if (!is_word(ret_error->type))
        ret_error->type = (Slice){0};

    Slice reason = ret_error->reason;
    if (!reason.data)
        ret_error->reason = deepest;
    else if (deepest.data && !memmem(reason.data, reason.size, deepest.data, deepest.size))
        ret_error->reason =
            slice_of(arena_printf(scanner->arena, "%.*s: %.*s", SLICE_ARGS(reason), SLICE_ARGS(deepest)));
    return scanner->status;
}

ServerError server_error_of_reply(Slice reply, Arena *arena) {
    ServerError error = {0};
    Scanner scanner = scanner_of(reply, arena);
    Slice key;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0)
        if (slice_equal(key, SLICE("error")))
            server_error_scan(&scanner, &error);
        else
            scan_value(&scanner, NULL);
    return error;
}

bool server_error_is_disk_full(const ServerError *error) {
    return slice_equal(error->type, SLICE("cluster_block_exception")) && error->reason.data &&
           memmem(error->reason.data, error->reason.size, "/12/", 4);
}
