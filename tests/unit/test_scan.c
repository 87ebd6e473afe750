/* The scanner's verdicts and messages, and hits as JSON. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "scanner_checks.h"

#define assert_slice(slice, text) assert_string_equal(arena_copy(&arena, slice).data, text)

static void faults_have_a_cause_and_a_place(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\":01}", "a number has a leading zero at byte 6"},
        {"[1.]", "a number lacks a digit at byte 4"},
        {"[1,]", "expected a value at byte 4"},
        {"[NaN]", "expected a value at byte 2"},
        {"{\"a\":1,}", "expected a key in double quotes at byte 8"},
        {"{\"a\" 1}", "expected ':' after the key at byte 6"},
        {"{\"a\":1]", "expected ',' or '}' at byte 7"},
        {"\"caf\xe9\"", "a string is not valid UTF-8 at byte 5"},
        {"\"\xed\xa0\x80\"", "a string is not valid UTF-8 at byte 2"},
        {"\"\xc0\xaf\"", "a string is not valid UTF-8 at byte 2"},
        {"\"a\nb\"", "a string has an unescaped line break or control character at byte 3"},
        {"\"\\x\"", "a string has an unknown escape at byte 3"},
        {"\"\\u12g4\"", "a \\u escape needs four hexadecimal digits at byte 6"},
        {"{} {}", "more text follows the JSON at byte 4"},
        {"{\"a\":tru", "the JSON ends too early at byte 9"},
        {"", "the JSON ends too early at byte 1"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Scanner scanner = scanner_of(slice_of(cases[i][0]), NULL);
        Error error;
        scan_value(&scanner, NULL);
        assert_int_equal(scan_end(&scanner), strstr(cases[i][1], "too early") ? -ENODATA : -EBADMSG);
        scan_error(&scanner, &error);
        assert_string_equal(error.message, cases[i][1]);
    }
}

static void nesting_is_limited(void **state) {
    (void)state;
    char text[2 * (LIMIT_NESTING + 1)];
    memset(text, '[', LIMIT_NESTING + 1);
    memset(text + LIMIT_NESTING + 1, ']', LIMIT_NESTING + 1);
    assert_true(check_scanner((Slice){text + 1, sizeof text - 2}));
    assert_int_equal(judge((Slice){text, sizeof text}, true).status, -EBADMSG);
}

static void odd_strings_survive(void **state) {
    (void)state;
    _cleanup_(arena_done) Arena arena = {0};
    _cleanup_(buffer_done) Buffer json = {0};
    emit_string(&json, scan_decode(SLICE("\"\\ud800x\\udc00\\ud800\\u0000\\ud83d\\ude00\\/\""), &arena));
    emit_string(&json, SLICE("caf\xe9"));
    assert_string_equal(buffer_string(&json), "\"\\ud800x\\udc00\\ud800\\u0000😀/\"\"caf\xEF\xBF\xBD\"");
}

static void integers_span_64_bits(void **state) {
    (void)state;
    int64_t integer = 0;
    char room[INTEGER_TEXT_SIZE];
    assert_true(scan_parse_integer(emit_integer_into(room, INT64_MIN), &integer) && integer == INT64_MIN);
    assert_true(scan_parse_integer(emit_integer_into(room, INT64_MAX), &integer) && integer == INT64_MAX);
    assert_false(scan_parse_integer(SLICE("9223372036854775808"), &integer));
    assert_false(scan_parse_integer(SLICE("1.0"), &integer));
    assert_false(scan_parse_integer(SLICE("-"), &integer));
}

static void hits_are_read_and_written(void **state) {
    (void)state;
    _cleanup_(arena_done) Arena arena = {0};
    Scanner scanner =
        scanner_of(SLICE("{\"_index\":\"i\",\"_type\":\"t\",\"_id\":\"q\\\"\\n\",\"_score\":null,"
                         "\"fields\":{\"_routing\":7,\"_parent\":[\"p\"]},\"_version\":3,\"_seq_no\":9,"
                         "\"_source\":{\"_id\": 1.10},\"sort\":[12,\"x\"]}"),
                   &arena);
    Hit hit = {.version = VERSION_NONE};
    HitExtras extras;
    assert_int_equal(hit_parse(&scanner, &hit, &extras), 0);
    assert_slice(hit.from.id, "q\"\n");
    assert_true(extras.sort[0] == 12 && extras.sort[1] == -1 && extras.seq_no == 9);

    _cleanup_(buffer_done) Buffer line = {0};
    hit_emit_line(&line, &hit.from, hit.version, hit.source);
    assert_string_equal(buffer_string(&line),
                        "{\"_index\":\"i\",\"_type\":\"t\",\"_id\":\"q\\\"\\n\",\"_routing\":\"7\","
                        "\"_parent\":\"p\",\"_version\":3,\"_source\":{\"_id\": 1.10}}\n");

    scanner = scanner_of(SLICE("{\"_source\":[]}"), &arena);
    assert_int_equal(hit_parse(&scanner, &hit, NULL), -EBADMSG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_have_a_cause_and_a_place),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(odd_strings_survive),
        cmocka_unit_test(integers_span_64_bits),
        cmocka_unit_test(hits_are_read_and_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
