/* Reading job files. */
#include "scratch.h"

#include "base/limits.h"
#include "job/job.h"

#define SIDES "\"source\":{\"index\":\"a\"},\"dest\":{\"index\":\"b\"}"
#define WITH(members) "{" SIDES "," members "}"
#define SOURCE(members) "{\"source\":{\"index\":\"a\"," members "},\"dest\":{\"index\":\"b\"}}"
#define DEST(members) "{\"source\":{\"index\":\"a\"},\"dest\":{\"index\":\"b\"," members "}}"

static const char CONSOLE[] = "# Merge the types\n"
                              "POST /_reindex?slices=3&refresh&pretty&timeout=2%6d\n"
                              "{\n"
                              "  \"source\": { \"index\": \"old, older\" }, // two\n"
                              "  \"dest\": { \"index\": \"a//b#c\" }, /* spans\n lines */\n"
                              "  \"transforms\": [\n"
                              "    { \"set\": { \"value\": 99926275868403174266.10 } } ],\n"
                              "  \"script\": { \"source\": \"\"\"\n"
                              "    ctx._id = \"a\\b\"; // é\n"
                              "  \"\"\", \"params\": { \"n\": 1.0 } }\n"
                              "}\n";

static Job *parse(const char *text) {
    Error error;
    Job *job = NULL;
    if (job_parse(slice_of(text), "j", &job, &error) < 0)
        fail_msg("%s", error.message);
    return job;
}

static void test_defaults(void **state) {
    (void)state;
    _cleanup_(job_freep) Job *job = parse("{" SIDES "}");
    assert_string_equal(job->source.cluster, "default");
    assert_string_equal(job->dest.cluster, "default");
    assert_true(job->dest.tune && !job->dest.prune && !job->follow && !job_has_cutover(job));
    assert_int_equal(job->dest.max_indices, 1000);
    assert_int_equal(job->verify, VERIFY_COUNTS);
    assert_int_equal(job->max_failures, 0);
    assert_int_equal(job->scroll_ms, 300000);
    assert_true(job->requests_per_second < 0);

    _cleanup_(job_freep) Job *cutover = parse(WITH("\"cutover\":{\"alias\":\"x\",\"when\":\"manual\"}"));
    assert_int_equal(cutover->verify, VERIFY_FULL);
    assert_int_equal(cutover->cutover.block_source, CHOICE_UNSET);
    assert_true(cutover->cutover.manual);
}

static void check_console_job(const char *text) {
    _cleanup_(job_freep) Job *job = parse(text);
    assert_int_equal(job->slices, 3);
    assert_true(job->refresh);
    assert_int_equal(job->timeout_ms, 120000);
    assert_int_equal(job->source.indices.count, 2);
    assert_string_equal(job->source.indices.items[1], "older");
    assert_string_equal(job->dest.index, "a//b#c");
    assert_int_equal(job->step_count, 2);
    assert_true(job->steps[0].is_script);
    assert_string_equal(job->steps[0].parameters,
                        "{\"source\":\"\\n    ctx._id = \\\"a\\\\b\\\"; // é\\n  \",\"params\":{\"n\":1.0}}");
    assert_string_equal(job->steps[1].parameters, "{\"value\":99926275868403174266.10}");
    assert_int_equal(job->steps[0].line, 9);
    assert_int_equal(job->steps[1].line, 8);
}

static void test_console_form(void **state) {
    (void)state;
    check_console_job(CONSOLE);

    _cleanup_(buffer_done) Buffer windows = {0};
    buffer_append(&windows, SLICE("\xEF\xBB\xBF"));
    for (const char *byte = CONSOLE; *byte; byte++)
        buffer_append(&windows, *byte == '\n' ? SLICE("\r\n") : (Slice){byte, 1});
    check_console_job(buffer_string(&windows));
}

static void test_every_cut_is_told_from_a_bad_job(void **state) {
    (void)state;
    for (size_t size = 0; size < strlen(CONSOLE) - 1; size++) {
        Error error;
        Job *job = NULL;
        if (job_parse((Slice){CONSOLE, size}, "j", &job, &error) != -ENODATA)
            fail_msg("cut at %zu: %s", size, error.message);
    }
}

static void test_refusals(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\n\"sorce\":{}}", "job \"j\", line 2: \"sorce\" is an unknown key; the nearest is \"source\""},
        {"{\"script\":\"\"\"\n\n\"\"\",\n\"dets\":1}",
         "line 4: \"dets\" is an unknown key; the nearest is \"dest\""},
        {WITH("\"query\":{}"), "\"query\" belongs in \"source\""},
        {WITH("\"a\\u001b[2J\":1"), "\"a\\u001b[2J\" is an unknown key"},
        {SOURCE("\"query\":{\"a\":1,\n\"\\u0061\":2}"), "line 2: key \"a\" was already given on line 1"},
        {"{" SIDES ",\n }", "line 2, column 2: nothing follows the last comma"},
        {"{" SIDES "}\nPOST _reindex\n{}", "line 2, column 1: more text follows"},
        {"[]", "expected a JSON object"},
        {"\xFF\xFE{", "is UTF-16"},
        {WITH("\"script\":\"\"\"\xE9\"\"\""), "is not UTF-8"},
        {"POST a/_update_by_query\n{" SIDES "}", "line 1: expected \"POST _reindex\""},
        {"\nPOST _reindex?pipeline=p\n{" SIDES "}",
         "line 2: \"pipeline\" is an unknown key; \"pipeline\" belongs in \"dest\""},
        {"POST _reindex?max_docs=5\n" WITH("\"max_docs\":6"), "\"max_docs\" is given again"},
        {"{\"dest\":{\"index\":\"b\"}}", "\"source\" is missing"},
        {SOURCE("\"from\":10"), "\"source.from\" is not supported"},
        {SOURCE("\"_source\":false"), "cannot be false"},
        {SOURCE("\"cluster\":\"old\""), "\"dest\" needs \"cluster\""},
        {SOURCE("\"slice\":{\"id\":2,\"max\":2}"), "must be below \"max\""},
        {SOURCE("\"remote\":{\"host\":\"h:9200\"}"), "must start with http://"},
        {SOURCE("\"remote\":{\"host\":\"http://u:p@h:1\"}"), "must not hold credentials"},
        {SOURCE("\"remote\":{\"host\":\"http://h:1\\\\.x\"}"), "must have the form"},
        {SOURCE("\"remote\":{\"host\":\"http://h:1\",\"headers\":{\"A\":\"b\\r\\nC: d\"}}"),
         "without line breaks"},
        {DEST("\"op_type\":\"upsert\""), "must be \"index\", \"create\" or \"update\""},
        {DEST("\"op_type\":\"create\",\"version_type\":\"external\""), "cannot be combined"},
        {DEST("\"pipeline\":\"a\\u0000b\""), "NUL"},
        {WITH("\"max_docs\":2,\"slices\":3"), "must not exceed \"max_docs\""},
        {WITH("\"max_docs\":99999999999999999999"), "must be a whole number"},
        {WITH("\"size\":1,\"max_docs\":2"), "differs from"},
        {WITH("\"requests_per_second\":0"), "above 0"},
        {WITH("\"scroll\":5"), "with a unit"},
        {WITH("\"scroll\":\"9999999999999999d\""), "at most"},
        {WITH("\"transforms\":[{\"../x\":{}}]"), "is no plugin name"},
        {WITH("\"script\":{\"source\":\"x\",\"id\":\"y\"}"), "either \"source\" or \"id\""},
        {WITH("\"max_docs\":1,\"cutover\":{\"alias\":\"x\"}"),
         "\"cutover\" cannot be combined with \"max_docs\""},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Error error = {0};
        Job *job = NULL;
        int r = job_parse(slice_of(cases[i][0]), "j", &job, &error);
        assert_holds(error.message, cases[i][1]);
        assert_int_equal(r, -EINVAL);
    }
}

static void test_limits(void **state) {
    (void)state;
    Error error;
    Job *refused = NULL;
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append(&text, SLICE("{" SIDES ",\"transforms\":[{\"lookup\":{\"table\":{\"\":0"));
    for (int i = 0; i < 200000; i++)
        buffer_printf(&text, ",\n\"key %d\":%d", i, i);
    buffer_append(&text, SLICE("}}}]}"));
    _cleanup_(job_freep) Job *job = parse(buffer_string(&text));
    assert_holds(job->steps[0].parameters, "\"key 199999\":199999}}");

    buffer_printf(&text, "%*s", (int)LIMIT_JOB_SIZE, "");
    assert_int_equal(job_parse(buffer_slice(&text), "j", &refused, &error), -EINVAL);
    assert_holds(error.message, "larger than the limit of 16 MiB");

    memset(text.data + strlen("{\"source\":"), '[', LIMIT_NESTING + 1);
    assert_int_equal(job_parse((Slice){text.data, MIB}, "j", &refused, &error), -EINVAL);
    assert_holds(error.message, "nest");
}

static void test_redaction(void **state) {
    (void)state;
    _cleanup_(job_freep) Job *job =
        parse("POST _reindex?max_docs=7\n" SOURCE("\"remote\":{\"host\":\"https://h:1/\", // was hunter1\n"
                                                  "\"headers\":{\"A\":\"hunter2\"},\"username\":\"u\","
                                                  "\"pass\\u0077ord\":\"\"\"hunter3\"\"\"}"));
    assert_string_equal(job->source.remote.password, "hunter3");
    assert_true(job->has_secrets);
    assert_null(strstr(job->redacted, "hunter"));
    json_auto_t *stored = json_loads(job->redacted, 0, NULL);
    assert_string_equal(json_string_value(json_at(stored, "max_docs")), "7");
    assert_string_equal(json_string_value(json_at(stored, "source", "remote", "username")), "u");

    Error error;
    Job *again = NULL;
    assert_int_equal(job_parse(slice_of(job->redacted), "j", &again, &error), -EINVAL);
    assert_holds(error.message, "was blanked");
}

static uint64_t fingerprint_of(const char *text) {
    _cleanup_(job_freep) Job *job = parse(text);
    return job->fingerprint;
}

static void test_fingerprint(void **state) {
    (void)state;
    static const char *const same[] = {
        "// note\n{ \"dest\": {\"index\": \"b\", \"op_type\": \"index\"}, \"source\": {\"index\": [\"a\"]} }",
        WITH("\"requests_per_second\":5,\"max_failures\":9,\"retry\":{\"max\":1},\"conflicts\":\"proceed\""),
        SOURCE("\"size\":5"),
    };
    static const char *const different[] = {
        "{" SIDES "}",
        SOURCE("\"query\":{}"),
        SOURCE("\"_source\":{\"includes\":\"x\"}"),
        SOURCE("\"_source\":{\"excludes\":\"x\"}"),
        SOURCE("\"slice\":{\"id\":0,\"max\":2}"),
        SOURCE("\"slice\":{\"id\":1,\"max\":2}"),
        DEST("\"routing\":\"discard\""),
        DEST("\"pipeline\":\"x\""),
        DEST("\"prune\":true"),
        WITH("\"max_docs\":1"),
        WITH("\"script\":\"a b\""),
        WITH("\"script\":\"ab\""),
    };
    for (size_t i = 0; i < ELEMENTSOF(same); i++)
        assert_int_equal(fingerprint_of(same[i]), fingerprint_of(different[0]));
    for (size_t i = 0; i < ELEMENTSOF(different); i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(fingerprint_of(different[i]), fingerprint_of(different[j]));
    assert_int_equal(fingerprint_of(SOURCE("\"remote\":{\"host\":\"http://h:1\",\"api_key\":\"old\"}")),
                     fingerprint_of(SOURCE("\"remote\":{\"host\":\"http://h:1\",\"api_key\":\"new\"}")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_console_form),
        cmocka_unit_test(test_every_cut_is_told_from_a_bad_job),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_redaction),
        cmocka_unit_test(test_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
