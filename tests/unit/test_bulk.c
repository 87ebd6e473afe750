/* Bulk items, the judging of their results, and the limit on requests in flight. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/stop.h"
#include "endpoints/bulk_item.h"
#include "endpoints/bulk_reply.h"
#include "endpoints/bulk_window.h"

static void assert_encoding(const char *server, JobDest dest, Operation operation, const char *expected) {
    Version version;
    Error error;
    assert_int_equal(version_parse(server, &version, &error), 0);
    Hit hit = {.to = {.id = SLICE("q\"\n"), .type = SLICE("post"), .parent = SLICE("p")},
               .body = SLICE("{}"),
               .version = 7,
               .operation = operation};
    BulkItem item = {.hit = &hit, .target = &(Target){.name = "i", .type = "own"}};
    _cleanup_(buffer_done) Buffer request = {0};
    bulk_item_encode(&item, &(Job){.dest = dest}, &version.can, &request);
    assert_string_equal(buffer_string(&request), expected);
}

#define ID_AND_ROUTING "\"_id\":\"q\\\"\\n\",\"routing\":\"p\""

static void items_use_the_keys_of_their_version(void **state) {
    (void)state;
    assert_encoding("5.6", (JobDest){0}, OPERATION_WRITE,
                    "{\"index\":{\"_index\":\"i\",\"_type\":\"post\"," ID_AND_ROUTING
                    ",\"parent\":\"p\"}}\n{}\n");
    assert_encoding("6.8", (JobDest){.op_type = OP_TYPE_CREATE}, OPERATION_WRITE,
                    "{\"create\":{\"_index\":\"i\",\"_type\":\"own\"," ID_AND_ROUTING "}}\n{}\n");
    assert_encoding("8.0", (JobDest){.op_type = OP_TYPE_UPDATE, .upsert = true}, OPERATION_WRITE,
                    "{\"update\":{\"_index\":\"i\"," ID_AND_ROUTING
                    "}}\n{\"doc\":{},\"doc_as_upsert\":true}\n");
    assert_encoding("opensearch 2", (JobDest){.version_type = VERSION_TYPE_EXTERNAL}, OPERATION_DELETE,
                    "{\"delete\":{\"_index\":\"i\"," ID_AND_ROUTING
                    ",\"version\":7,\"version_type\":\"external_gte\"}}\n");
}

static BulkResult result_of(int status, const char *type, const char *reason, Arena *arena) {
    const char *reply = arena_printf(
        arena, "{\"items\":[{\"index\":{\"status\":%d,\"error\":{\"type\":\"%s\",\"reason\":\"%s\"}}}]}",
        status, type, reason);
    BulkResult result;
    assert_int_equal(bulk_reply_parse(slice_of(reply), arena, &result, 1), 0);
    return result;
}

static void results_are_judged_by_type_before_status(void **state) {
    (void)state;
    static const struct {
        const char *type;
        const char *reason;
        int status;
        Verdict verdict;
    } cases[] = {
        {"cluster_block_exception", "[FORBIDDEN/12/index read-only]", 403, VERDICT_DISK_FULL},
        {"cluster_block_exception", "[FORBIDDEN/8/index write]", 403, VERDICT_FATAL},
        {"es_rejected_execution_exception", "/12/", 429, VERDICT_BUSY},
        {"unavailable_shards_exception", "", 503, VERDICT_UNKNOWN},
        {"node_closed_exception", "", 500, VERDICT_UNKNOWN},
        {"index_closed_exception", "", 400, VERDICT_FATAL},
        {"document_missing_exception", "", 404, VERDICT_REJECT},
        {"version_conflict_engine_exception", "", 409, VERDICT_CONFLICT},
    };
    _cleanup_(arena_done) Arena arena = {0};
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        BulkResult result = result_of(cases[i].status, cases[i].type, cases[i].reason, &arena);
        assert_int_equal(bulk_result_verdict(&result), cases[i].verdict);
    }
}

static void a_reason_names_the_field_and_never_the_value(void **state) {
    (void)state;
    _cleanup_(arena_done) Arena arena = {0};
    BulkResult result =
        result_of(400, "t", "[1:6] failed to parse field [n] of type [long]: 'secret'", &arena);
    assert_string_equal(bulk_result_failure(&result, &arena).reason, "field \"n\" does not fit its mapping");
    result = result_of(400, "t", "bad value: mapper [secret]", &arena);
    assert_null(strstr(bulk_result_failure(&result, &arena).reason, "secret"));
    assert_non_null(strstr(bulk_result_failure(&result, &arena).detail, "secret"));
}

static void a_reply_must_account_for_every_item(void **state) {
    (void)state;
    _cleanup_(arena_done) Arena arena = {0};
    BulkResult results[3];
    Slice reply = SLICE("{\"items\":[{\"index\":{\"status\":201}},{\"delete\":{\"status\":404}}]}");
    assert_int_equal(bulk_reply_parse(reply, &arena, results, 2), 0);
    assert_int_equal(bulk_result_verdict(&results[1]), VERDICT_DONE);
    assert_int_equal(bulk_reply_parse(reply, &arena, results, 1), -EBADMSG);
    assert_int_equal(bulk_reply_parse(reply, &arena, results, 3), -EBADMSG);
    assert_int_equal(bulk_reply_parse((Slice){reply.data, reply.size - 1}, &arena, results, 2), -EBADMSG);
    assert_int_equal(bulk_reply_parse(SLICE("{\"items\":[{\"index\":{}}]}"), &arena, results, 1), -EBADMSG);
}

/* Fills the window, ends every request alike, and returns how many it let in. */
static unsigned fill_and_drain(BulkWindow *window, bool pushed_back) {
    Stop stop = {0}; /* turns the wait for room into a refusal */
    stop_request(&stop);
    stop_attach(&stop);
    unsigned ticket = 0;
    unsigned count = 0;
    Error error;
    while (bulk_window_enter(window, &ticket, &error) == 0)
        count++;
    stop_attach(NULL);
    for (unsigned i = 0; i < count; i++)
        bulk_window_leave(window, ticket, pushed_back);
    return count;
}

static void the_window_narrows_under_pressure_and_recovers(void **state) {
    (void)state;
    BulkWindow window = BULK_WINDOW_INIT;
    assert_int_equal(fill_and_drain(&window, true), 4);
    assert_int_equal(fill_and_drain(&window, true), 2);
    assert_int_equal(fill_and_drain(&window, true), 1);
    assert_int_equal(fill_and_drain(&window, false), 1);
    for (int i = 0; i < 20; i++)
        fill_and_drain(&window, false);
    assert_in_range(fill_and_drain(&window, false), 5, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_use_the_keys_of_their_version),
        cmocka_unit_test(results_are_judged_by_type_before_status),
        cmocka_unit_test(a_reason_names_the_field_and_never_the_value),
        cmocka_unit_test(a_reply_must_account_for_every_item),
        cmocka_unit_test(the_window_narrows_under_pressure_and_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
