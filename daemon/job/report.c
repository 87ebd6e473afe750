#include "job/report.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define REPORT_FORMAT 1
#define REPORT_SIZE_LIMIT (64 * MIB)

static const char *const state_names[JOB_STATE_COUNT] = {
    [JOB_QUEUED] = "queued",
    [JOB_RUNNING] = "running",
    [JOB_THROTTLED] = "throttled",
    [JOB_FOLLOWING] = "following",
    [JOB_PAUSED] = "paused",
    [JOB_COMPLETED] = "completed",
    [JOB_COMPLETED_WITH_REJECTS] = "completed_with_rejects",
    [JOB_FAILED] = "failed",
    [JOB_CANCELLED] = "cancelled",
};

const char *job_state_name(JobState state) {
    return state_names[state];
}

JobState job_state_named(const char *name) {
    for (JobState state = 0; name && state < JOB_STATE_COUNT; state++)
        if (strcmp(name, state_names[state]) == 0)
            return state;
    return JOB_FAILED;
}

JobState job_state_live(const Page *page) {
    if (page->progress.phase == PHASE_FOLLOW)
        return JOB_FOLLOWING;
    return page->progress.throttled ? JOB_THROTTLED : JOB_RUNNING;
}

json_t *report_new(const char *id, json_t *submitted) {
    json_t *report = json_pack("{si ss ss sn sn sn}", "format", REPORT_FORMAT, "id", id, "state",
                               state_names[JOB_QUEUED], "exit_code", "error", "hint");
    report_count(report, &(Page){0});
    json_object_update_new(report, json_pack("{sb sf si s[] sn so s[]}", "timed_out", false,
                                             "requests_per_second", -1.0, "throttled_until_millis", 0,
                                             "failures", "verify", "submitted", submitted, "actions"));
    return report;
}

int report_load(const char *folder, json_t **ret_report, Error *error) {
    _cleanup_free_ char *path = xasprintf("%s/" REPORT_FILE, folder);
    _cleanup_(buffer_done) Buffer text = {0};
    int r = file_read(path, REPORT_SIZE_LIMIT, &text, error);
    if (r < 0)
        return r;

    json_auto_t *report = json_loadb(buffer_string(&text), text.size, JSON_ALLOW_NUL, NULL);
    if (!report_id(report))
        return error_set(error, -EBADMSG, "\"%s\" is damaged", path);
    if (json_integer_value(json_at(report, "format")) != REPORT_FORMAT)
        return error_set(error, -EPROTO, "\"%s\" is from another version of reindexd", path);
    *ret_report = TAKE_PTR(report);
    return 0;
}

int report_save(const char *folder, const json_t *report, Error *error) {
    _cleanup_free_ char *path = xasprintf("%s/" REPORT_FILE, folder);
    _cleanup_free_ char *json = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    _cleanup_free_ char *text = xasprintf("%s\n", json);
    return file_replace(path, slice_of(text), 0640, error);
}

const char *report_id(const json_t *report) {
    return json_string_value(json_at(report, "id"));
}

JobState report_state(const json_t *report) {
    return job_state_named(json_string_value(json_at(report, "state")));
}

void report_set_state(json_t *report, JobState state) {
    json_object_set_new(report, "state", json_string(state_names[state]));
}

void report_stamp(json_t *object, const char *key) {
    char now[CLOCK_TEXT_SIZE];
    json_object_set_new(object, key, json_string(clock_text(clock_epoch_ms(), now)));
}

void report_set_outcome(json_t *object, ExitCode code, const Error *error) {
    json_object_set_new(object, "exit_code", json_integer(code));
    json_object_set_new(object, "error", json_printable(error ? error->message : NULL));
    json_object_set_new(object, "hint", json_printable(error && error->hint[0] ? error->hint : NULL));
}

int report_get_error(const json_t *object, Error *ret_error) {
    const char *message = json_string_value(json_at(object, "error"));
    const char *hint = json_string_value(json_at(object, "hint"));
    if (!message)
        return 0;
    bool invalid = json_integer_value(json_at(object, "exit_code")) == EXIT_INVALID;
    error_format(ret_error, invalid ? -EINVAL : -EIO, "%s", message);
    return error_hint(ret_error, "%s", hint ? hint : "");
}

ExitCode report_exit_code_for(const Error *error) {
    return error->code == -EINVAL ? EXIT_INVALID : EXIT_FAILED;
}

void report_count(json_t *report, const Page *page) {
    const Progress *progress = &page->progress;
    json_object_set_new(report, "phase", json_string(progress_phase_name(progress->phase)));
    json_object_set_new(report, "took", json_integer(page->elapsed_ms));
    json_object_set_new(report, "expected", json_integer(progress->expected));
    json_object_update_new(report, tally_to_json(&progress->copy));
    json_object_set_new(report, "retries",
                        json_pack("{sI sI}", "bulk", (json_int_t)progress->destination.retries, "search",
                                  (json_int_t)progress->source.retries));
    json_object_set_new(report, "changes", tally_to_json(&progress->changes));
    json_object_set_new(report, "restarts", json_integer(page->restarts));
    double rate = progress->rate;
    if (rate != 0)
        json_object_set_new(report, "requests_per_second", json_real(rate));
}

void report_restore_page(const json_t *report, Page *page) {
    tally_from_json(&page->progress.copy, report);
    tally_from_json(&page->progress.changes, json_at(report, "changes"));
    page->elapsed_ms = json_integer_value(json_at(report, "took"));
    page->restarts = json_integer_value(json_at(report, "restarts"));
}

static json_t *describe_obstacle(const char *side, const Traffic *traffic) {
    switch (atomic_load(&traffic->obstacle)) {
    case OBSTACLE_UNREACHABLE:
        return json_sprintf("the %s does not answer", side);
    case OBSTACLE_OVERLOADED:
        return json_sprintf("the %s is overloaded", side);
    case OBSTACLE_DISK_FULL:
        return json_sprintf("the %s's disk is full", side);
    default:
        return NULL;
    }
}

void report_add_live(json_t *report, const Page *page) {
    const Progress *progress = &page->progress;
    int phase = progress->phase;
    double speed = page->documents_per_second;
    report_set_state(report, job_state_live(page));
    json_object_set_new(report, "worker_pid", json_integer(page->worker_pid));
    json_object_set_new(report, "documents_per_second", json_integer((json_int_t)(speed + 0.5)));
    json_object_set_new(report, "cutover_requested", json_boolean(progress->cutover_requested));
    if (phase == PHASE_VERIFY)
        json_object_set_new(report, "verified", json_integer(progress->verified));

    int64_t done = phase == PHASE_VERIFY ? progress->verified : progress->copy.of[COUNTER_TOTAL];
    int64_t left = progress->expected - done;
    if ((phase == PHASE_COPY || phase == PHASE_VERIFY) && left > 0 && speed >= 0.01)
        json_object_set_new(report, "seconds_left", json_integer((json_int_t)((double)left / speed) + 1));
    if (phase == PHASE_FOLLOW && progress->caught_up_ms > 0)
        json_object_set_new(report, "lag_millis",
                            json_integer(MAX(clock_epoch_ms() - progress->caught_up_ms, 0)));

    int bottleneck = page->bottleneck;
    if (progress->throttled)
        json_object_set_new(report, "bottleneck", json_string("throttle"));
    else if (bottleneck > 0 && phase != PHASE_FOLLOW)
        json_object_set_new(report, "bottleneck", json_string(progress_stage_name(bottleneck - 1)));

    json_t *obstacle = describe_obstacle("destination", &progress->destination);
    if (obstacle || (obstacle = describe_obstacle("source", &progress->source)))
        json_object_set_new(report, "obstacle", obstacle);
}

json_t *report_log_fields(const char *id, const Page *page) {
    json_t *fields = json_pack("{ss}", "JOB_ID", id);
    if (!page)
        return fields;
    json_object_set_new(fields, "JOB_PHASE", json_string(progress_phase_name(page->progress.phase)));
    for (Counter counter = COUNTER_TOTAL; counter <= COUNTER_REJECTED; counter++) {
        _cleanup_free_ char *name = xasprintf("JOB_%s", progress_counter_name(counter));
        for (char *letter = name; *letter; letter++)
            *letter = (char)toupper(*letter);
        json_object_set_new(fields, name, json_integer(page->progress.copy.of[counter]));
    }
    json_object_set_new(fields, "JOB_CHANGES", json_integer(page->progress.changes.of[COUNTER_TOTAL]));
    return fields;
}
