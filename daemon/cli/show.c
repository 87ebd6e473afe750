#include "cli/show.h"

#include <time.h>

#include "cli/bar.h"
#include "cli/terminal.h"
#include "job/report.h"

#define FAILURES_SHOWN 3

static Style state_style(JobState state) {
    switch (state) {
    case JOB_QUEUED:
        return STYLE_PLAIN;
    case JOB_FAILED:
        return STYLE_RED;
    case JOB_PAUSED:
    case JOB_CANCELLED:
    case JOB_COMPLETED_WITH_REJECTS:
        return STYLE_YELLOW;
    default:
        return STYLE_GREEN;
    }
}

void show_join(Buffer *text, const json_t *names) {
    size_t i;
    json_t *name;
    json_array_foreach (names, i, name)
        buffer_printf(text, "%s%s", i > 0 ? ", " : "", text_or_empty(name));
}

static void add_row(Table *table, const char *label, Style style, const char *text) {
    if (!text[0])
        return;
    table_add(table, STYLE_PLAIN, "%s:", label);
    table_add(table, style, "%s", text);
}

/* Takes the buffer's contents, and leaves it empty for the next row. */
static void add_built_row(Table *table, const char *label, Style style, Buffer *text) {
    add_row(table, label, style, buffer_string(text));
    text->size = 0;
}

static void append_local_time(Buffer *text, const char *stamp) {
    struct tm parts = {0};
    char local[64];
    if (strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts) && localtime_r(&(time_t){timegm(&parts)}, &parts) &&
        strftime(local, sizeof local, "%Y-%m-%d %H:%M:%S %Z", &parts) > 0)
        buffer_append(text, slice_of(local));
}

static void append_outcomes(Buffer *text, const json_t *counters) {
    static const char *const keys[][2] = {
        {"created", "created"},
        {"updated", "updated"},
        {"deleted", "deleted"},
        {"noops", "skipped"},
        {"version_conflicts", "conflicts"},
        {"rejected", "rejected"},
    };
    const char *before = " (";
    for (size_t i = 0; i < ELEMENTSOF(keys); i++)
        if (count_at(counters, keys[i][0]) > 0) {
            buffer_printf(text, "%s%s %s", before, human_count(count_at(counters, keys[i][0])), keys[i][1]);
            before = ", ";
        }
    if (before[0] == ',')
        buffer_append_char(text, ')');
}

static void add_state(Table *table, const json_t *report, Buffer *text) {
    JobState state = report_state(report);
    buffer_printf(text, "%s", job_state_name(state));
    if (json_at(report, "task"))
        buffer_printf(text, " (%s)", text_at(report, "task", "name"));
    if (json_at(report, "started_at") && !job_state_is_completed(state) && state != JOB_FOLLOWING)
        buffer_printf(text, " in the %s phase", text_at(report, "phase"));
    if (count_at(report, "took") > 0)
        buffer_printf(text, job_state_is_final(state) ? " after %s" : ", %s so far",
                      human_duration(count_at(report, "took")));
    if (json_is_true(json_at(report, "cutover_requested")))
        buffer_printf(text, "; cutover requested");
    add_built_row(table, "State", state_style(state), text);

    append_local_time(text, text_at(report, "submitted", "at"));
    buffer_printf(text, " by %s (%s)", text_at(report, "submitted", "by"),
                  text_at(report, "submitted", "via"));
    add_built_row(table, "Submitted", STYLE_PLAIN, text);
}

static void add_counters(Table *table, const json_t *report, Buffer *text) {
    int64_t total = count_at(report, "total");
    bool unfinished = !job_state_is_completed(report_state(report)) && count_at(report, "expected") > total;
    buffer_printf(text, "%s", human_count(total));
    if (unfinished)
        buffer_printf(text, " of %s", human_count(count_at(report, "expected")));
    append_outcomes(text, report);
    add_built_row(table, "Documents", STYLE_PLAIN, text);

    if (count_at(report, "changes", "total") > 0) {
        buffer_printf(text, "%s", human_count(count_at(report, "changes", "total")));
        append_outcomes(text, json_at(report, "changes"));
    }
    add_built_row(table, "Changes", STYLE_PLAIN, text);

    if (json_at(report, "worker_pid") && report_state(report) != JOB_FOLLOWING && bar_percent(report) >= 0)
        buffer_printf(text, "%d%%", bar_percent(report));
    bar_describe_pace(text, report);
    add_built_row(table, "Progress", json_at(report, "obstacle") ? STYLE_YELLOW : STYLE_PLAIN, text);

    double rate = json_number_value(json_at(report, "requests_per_second"));
    if (rate > 0)
        buffer_printf(text, "%.15g documents a second", rate);
    add_built_row(table, "Throttle", STYLE_PLAIN, text);

    int64_t reads = count_at(report, "retries", "search");
    int64_t writes = count_at(report, "retries", "bulk");
    if (reads + writes + count_at(report, "restarts") > 0)
        buffer_printf(text, "%s at the source, %s at the destination, %s of the worker", human_count(reads),
                      human_count(writes), human_count(count_at(report, "restarts")));
    add_built_row(table, "Retries", STYLE_PLAIN, text);
}

static void add_transforms(Table *table, const json_t *report, Buffer *text) {
    size_t i;
    json_t *step;
    json_array_foreach (json_at(report, "transforms"), i, step) {
        buffer_printf(text, "%s: %s changed, %s missed, %s failed", text_at(step, "name"),
                      human_count(count_at(step, "changed")), human_count(count_at(step, "missed")),
                      human_count(count_at(step, "failed")));
        add_built_row(table, "Transform", STYLE_PLAIN, text);
    }
}

static void add_verification(Table *table, const json_t *verify, Buffer *text) {
    static const char *const findings[] = {"missing", "extra", "different"};
    if (!json_is_object(verify))
        return;
    bool passed = json_is_true(json_at(verify, "ok"));
    buffer_printf(text, "%s (%s)", passed ? "passed" : "failed", text_at(verify, "mode"));
    for (size_t i = 0; i < ELEMENTSOF(findings); i++)
        if (count_at(verify, findings[i]) > 0)
            buffer_printf(text, ", %s %s", human_count(count_at(verify, findings[i])), findings[i]);
    add_built_row(table, "Verify", passed ? STYLE_PLAIN : STYLE_RED, text);
}

static void add_cutover(Table *table, const json_t *cutover, Buffer *text) {
    if (!json_is_object(cutover))
        return;
    show_join(text, json_at(cutover, "aliases"));
    bool switched = strcmp(text_at(cutover, "state"), "switched") == 0;
    buffer_printf(text, ": %s%s", text_at(cutover, "state"), switched ? " to " : "");
    if (switched)
        show_join(text, json_at(cutover, "to"));
    if (count_at(cutover, "blocked_millis") > 0)
        buffer_printf(text, "; writes were blocked for %s",
                      human_duration(count_at(cutover, "blocked_millis")));
    add_built_row(table, "Cutover", STYLE_PLAIN, text);
}

static void add_troubles(Table *table, const json_t *report, bool with_error, Buffer *text) {
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(report, "failures"), i, entry) {
        if (i == FAILURES_SHOWN)
            break;
        const char *index = text_at(entry, "index");
        const char *id = text_at(entry, "id");
        buffer_printf(text, "%s%s%s%s%s", index, index[0] && id[0] ? "/" : "", id,
                      index[0] || id[0] ? ": " : "", text_at(entry, "cause", "reason"));
        add_built_row(table, "Rejected", STYLE_YELLOW, text);
    }
    json_array_foreach (json_at(report, "notes"), i, entry)
        add_row(table, "Note", STYLE_PLAIN, text_or_empty(entry));
    add_row(table, "Not undone", STYLE_RED, text_at(report, "undo", "error"));
    if (!with_error)
        return;
    add_row(table, "Error", STYLE_RED, text_at(report, "error"));
    add_row(table, "Hint", STYLE_PLAIN, text_at(report, "hint"));
    if (json_is_string(json_at(report, "last_task", "error")))
        buffer_printf(text, "%s: %s", text_at(report, "last_task", "name"),
                      text_at(report, "last_task", "error"));
    add_built_row(table, "Last step", STYLE_RED, text);
}

void show_report(const json_t *report, bool with_error) {
    terminal_print(STYLE_BOLD, "%s", text_at(report, "id"));
    if (json_at(report, "job"))
        terminal_print(STYLE_PLAIN, " - %s -> %s", text_at(report, "job", "source"),
                       text_at(report, "job", "dest"));
    putchar('\n');

    _cleanup_(table_done) Table table = {.alignment = "rl", .indent = 2};
    _cleanup_(buffer_done) Buffer text = {0};
    add_state(&table, report, &text);
    if (json_at(report, "started_at"))
        add_counters(&table, report, &text);
    add_transforms(&table, report, &text);
    add_verification(&table, json_at(report, "verify"), &text);
    add_cutover(&table, json_at(report, "cutover"), &text);
    add_troubles(&table, report, with_error, &text);
    if (report_state(report) == JOB_FOLLOWING && json_is_true(json_at(report, "job", "has_cutover")))
        add_row(&table, "Next", STYLE_PLAIN, "\"reindexctl cutover\" switches the aliases.");
    add_row(&table, "Folder", STYLE_PLAIN, text_at(report, "folder"));
    table_print(&table);
}

static void add_job(Table *table, const json_t *job) {
    JobState state = report_state(job);
    bool begun = json_at(job, "started_at") != NULL;
    table_add(table, STYLE_PLAIN, "%s", text_at(job, "id"));
    table_add(table, state_style(state), "%s", job_state_name(state));
    table_add(table, STYLE_PLAIN, "%s", begun ? text_at(job, "phase") : "-");
    table_add(table, STYLE_PLAIN, "%s", human_count(count_at(job, "total")));
    if (job_state_is_completed(state) || bar_percent(job) >= 0)
        table_add(table, STYLE_PLAIN, "%d%%", job_state_is_completed(state) ? 100 : bar_percent(job));
    else
        table_add(table, STYLE_PLAIN, "-");
    table_add(table, count_at(job, "rejected") > 0 ? STYLE_YELLOW : STYLE_PLAIN, "%s",
              human_count(count_at(job, "rejected")));
    table_add(table, STYLE_PLAIN, "%s", begun ? human_duration(count_at(job, "took")) : "-");

    _cleanup_(buffer_done) Buffer pace = {0};
    bar_describe_pace(&pace, job);
    table_add(table, STYLE_PLAIN, "%s", buffer_string(&pace));
}

void show_jobs(const json_t *listing) {
    const json_t *jobs = json_at(listing, "jobs");
    if (json_array_size(jobs) == 0) {
        puts("No jobs. Hand one in with \"reindexctl submit JOB\".");
        return;
    }
    _cleanup_(table_done) Table table = {.alignment = "lllrrrrl"};
    table_add_headings(&table, (const char *const[]){"ID", "STATE", "PHASE", "DOCUMENTS", "DONE", "REJECTED",
                                                     "TIME", "PACE"});
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_job(&table, json_array_get(jobs, i));
    table_print(&table);
    if (count_at(listing, "left_out") > 0)
        terminal_print(STYLE_DIM, "\n%s older finished jobs are left out; --all lists them.\n",
                       human_count(count_at(listing, "left_out")));
}

int show_outcome(const json_t *report, const json_t *outcome, bool as_json) {
    if (as_json)
        terminal_print_json(report);
    else
        show_report(report, false);

    Error error;
    int code = (int)count_at(outcome, "exit_code");
    if (report_get_error(outcome, &error) < 0) {
        if (!error.hint[0] && code == EXIT_INVALID)
            error_hint(&error, "Mend the job or the configuration, then try again.");
        else if (!error.hint[0])
            error_hint(&error, "Once the cause is mended, %s.",
                       outcome == report ? "resume the job" : "try again");
        terminal_print_error(&error);
    } else if (code == EXIT_REJECTS && !as_json)
        puts("\nThe rejected documents are in the folder's rejects.ndjson.\n"
             "Mend the cause, then retry them with \"reindexctl replay\".");
    return code;
}
