/* What reaches the journal, and text that must stay text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "job/report.h"

static char entry[4096]; /* the last one, with a line break before and after each field */
static int entries;

/* Takes the place of libsystemd's. */
int sd_journal_sendv(const struct iovec *iov, int n) {
    int size = 0;
    for (int i = 0; i < n; i++)
        size += snprintf(entry + size, sizeof entry - (size_t)size, "\n%.*s\n", (int)iov[i].iov_len,
                         (const char *)iov[i].iov_base);
    entries++;
    return 0;
}

static json_t *job_fields(void) {
    static const Page page = {.progress = {.phase = PHASE_COPY, .copy.of[COUNTER_TOTAL] = 42}};
    return report_log_fields("nightly", &page);
}

static int log_to_journal(void **state) {
    (void)state;
    struct stat status;
    assert_int_equal(fstat(STDERR_FILENO, &status), 0);
    _cleanup_free_ char *stream = xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    setenv("JOURNAL_STREAM", stream, true);
    unsetenv("REINDEXD_LOG");
    log_open(&(LogOptions){.identifier = "reindexd", .fields = job_fields});
    entries = 0;
    return 0;
}

static void event_has_its_fields(void **state) {
    (void)state;
    log_event(LOG_NOTICE, EVENT_JOB_SUBMITTED, json_pack("{ss}", "JOB_SUBMITTER", "ada"), "%s",
              "a\nPRIORITY=0");
    static const char *const fields[] = {
        "\nMESSAGE=job nightly: a\\x0aPRIORITY=0\n",
        "\nPRIORITY=5\n",
        "\nJOB_ID=nightly\n",
        "\nJOB_PHASE=copy\n",
        "\nJOB_TOTAL=42\n",
        "\nJOB_SUBMITTER=ada\n",
        "\nMESSAGE_ID=",
    };
    for (size_t i = 0; i < ELEMENTSOF(fields); i++)
        assert_non_null(strstr(entry, fields[i]));
}

static void repeats_are_limited_but_events_are_not(void **state) {
    (void)state;
    for (int i = 0; i < 100; i++)
        log_warning("retry %d", i);
    assert_int_equal(entries, 20);
    log_warning("something else");
    for (int i = 0; i < 100; i++)
        log_event(LOG_INFO, EVENT_JOB_STEERED, NULL, "steered");
    assert_int_equal(entries, 121);
}

static void text_is_made_printable(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"größe 東京", "größe 東京"},       {"\033[2J\177", "\\x1b[2J\\x7f"},    {"\xc2\x9b", "\\u009b"},
        {"cut \xe6\x9d", "cut \\xe6\\x9d"}, {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, {"\xe2\x80\xac", "\\u202c"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        json_auto_t *text = json_printable(cases[i][0]);
        assert_string_equal(json_string_value(text), cases[i][1]);
    }
    assert_int_equal(text_width(SLICE("é東京")), 5);
    assert_true(slice_equal(text_fit(SLICE("é東京"), 4), SLICE("é東")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(event_has_its_fields, log_to_journal),
        cmocka_unit_test_setup(repeats_are_limited_but_events_are_not, log_to_journal),
        cmocka_unit_test(text_is_made_printable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
