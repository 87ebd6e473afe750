#include "cli/bar.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "job/report.h"

#define LINE_INTERVAL_MS 10000
#define BAR_MIN_WIDTH 8
#define BAR_MAX_WIDTH 30
#define WORDS_WIDTH 80 /* set aside for the words, so that the bar does not jitter as they change */

static int64_t documents_done(const json_t *status) {
    return count_at(status, json_at(status, "verified") ? "verified" : "total");
}

int bar_percent(const json_t *status) {
    int64_t expected = count_at(status, "expected");
    return expected > 0 ? (int)MIN(documents_done(status) * 100 / expected, 100) : -1;
}

static const char *separator(const Buffer *text) {
    return text->size > 0 ? ", " : "";
}

void bar_describe_pace(Buffer *text, const json_t *status) {
    const char *bottleneck = text_at(status, "bottleneck");
    if (count_at(status, "documents_per_second") > 0)
        buffer_printf(text, "%s%s/s", separator(text), human_count(count_at(status, "documents_per_second")));
    if (json_at(status, "seconds_left"))
        buffer_printf(text, "%s%s left", separator(text),
                      human_duration(count_at(status, "seconds_left") * 1000));
    if (json_at(status, "lag_millis"))
        buffer_printf(text, "%s%s behind", separator(text), human_duration(count_at(status, "lag_millis")));
    if (json_at(status, "obstacle"))
        buffer_printf(text, "%swaiting: %s", separator(text), text_at(status, "obstacle"));
    else if (bottleneck[0])
        buffer_printf(text, "%slimited by %s", separator(text), bottleneck);
}

static void describe(Buffer *words, const json_t *status) {
    buffer_printf(words, "%s", human_count(documents_done(status)));
    if (report_state(status) == JOB_FOLLOWING)
        buffer_printf(words, " copied, %s changes", human_count(count_at(status, "changes", "total")));
    else if (bar_percent(status) >= 0)
        buffer_printf(words, "/%s", human_count(count_at(status, "expected")));
    else
        buffer_printf(words, " documents");
    if (count_at(status, "rejected") > 0)
        buffer_printf(words, ", %s rejected", human_count(count_at(status, "rejected")));
    bar_describe_pace(words, status);
}

static void compose(Buffer *line, const json_t *status, size_t bar_width) {
    JobState state = report_state(status);
    bool working = state == JOB_RUNNING || state == JOB_THROTTLED;
    buffer_append_printable(line, slice_of(working ? text_at(status, "phase") : job_state_name(state)));
    buffer_append_char(line, ' ');

    int percent = state == JOB_FOLLOWING ? -1 : bar_percent(status);
    if (percent >= 0 && bar_width > 0) {
        buffer_append_char(line, '[');
        for (size_t column = 0; column < bar_width; column++)
            buffer_append_char(line, column < bar_width * (size_t)percent / 100 ? '#' : '-');
        buffer_append(line, SLICE("] "));
    }
    if (percent >= 0)
        buffer_printf(line, "%d%% ", percent);

    _cleanup_(buffer_done) Buffer words = {0};
    describe(&words, status);
    buffer_append_printable(line, buffer_slice(&words));
}

void bar_update(Bar *bar, const json_t *status) {
    _cleanup_(buffer_done) Buffer line = {0};
    if (terminal_is_interactive(stderr)) {
        size_t width = terminal_width(stderr) - 1;
        size_t spare = width > WORDS_WIDTH ? width - WORDS_WIDTH : 0;
        compose(&line, status, CLAMP(spare, BAR_MIN_WIDTH, BAR_MAX_WIDTH));
        Slice shown = text_fit(buffer_slice(&line), width);
        (void)fprintf(stderr, "\r%.*s\033[K", SLICE_ARGS(shown));
        bar->drawn = true;
        return;
    }

    int64_t now = clock_monotonic_ms();
    if (bar->printed_ms == 0)
        bar->printed_ms = now;
    if (now - bar->printed_ms >= LINE_INTERVAL_MS) {
        bar->printed_ms = now;
        compose(&line, status, 0);
        (void)fprintf(stderr, "%s\n", buffer_string(&line));
    }
}

void bar_done(Bar *bar) {
    if (bar->drawn)
        (void)fputs("\r\033[K", stderr);
    bar->drawn = false;
}
