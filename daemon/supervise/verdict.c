#include "supervise/verdict.h"

#include "base/log.h"

static JobState completed_state(const Page *page) {
    const Progress *progress = &page->progress;
    bool rejects = progress->copy.of[COUNTER_REJECTED] + progress->changes.of[COUNTER_REJECTED] > 0;
    return rejects ? JOB_COMPLETED_WITH_REJECTS : JOB_COMPLETED;
}

static ExitCode completed_code(const Page *page) {
    return completed_state(page) == JOB_COMPLETED ? EXIT_COMPLETED : EXIT_REJECTS;
}

static void complete(Folder *folder) {
    folder->page->progress.phase = PHASE_DONE;
    report_set_state(folder->report, completed_state(folder->page));
    report_set_outcome(folder->report, completed_code(folder->page), NULL);
}

static void end_run(Folder *folder, Ending ending, const Error *failure) {
    json_object_del(folder->report, "last_task");
    report_stamp(folder->report, "finished_at");
    if (ending == ENDING_SUCCEEDED) {
        complete(folder);
        return;
    }
    report_set_state(folder->report, ending == ENDING_CANCELLED ? JOB_CANCELLED : JOB_FAILED);
    report_set_outcome(folder->report, report_exit_code_for(failure), failure);
}

/* A step taken after the run has an outcome of its own: a refused rollback does not fail the job. */
static void end_later_task(Folder *folder, Task task, Ending ending, const Error *failure) {
    json_t *report = folder->report;
    JobState before = job_state_named(json_string_value(json_at(report, "task", "state_before")));
    json_t *outcome = json_pack("{ss}", "name", task_name(task));
    report_stamp(outcome, "finished_at");
    json_object_del(report, "task");
    json_object_set_new(report, "last_task", outcome);

    if (ending == ENDING_SUCCEEDED)
        report_set_outcome(outcome, task == TASK_REPLAY ? completed_code(folder->page) : EXIT_COMPLETED,
                           NULL);
    else
        report_set_outcome(outcome, report_exit_code_for(failure), failure);

    if (job_state_is_completed(before) || (task == TASK_CUTOVER && ending == ENDING_SUCCEEDED))
        complete(folder);
    else
        report_set_state(report, before);
}

void verdict_log(const Folder *folder, Task task, Ending ending, const Error *failure) {
    const json_t *report = folder->report;
    const char *state = job_state_name(report_state(report));
    json_t *fields = report_log_fields(report_id(report), folder->page);
    json_object_set_new(fields, "JOB_STATE", json_string(state));
    json_object_set_new(fields, "JOB_TASK", json_string(task_name(task)));
    json_object_set(fields, "JOB_SUBMITTER", json_at(report, "submitted", "by"));

    if (ending == ENDING_FAILED)
        log_event(LOG_ERR, EVENT_JOB_FAILED, fields, "%s failed: %s%s%s", task_name(task), failure->message,
                  failure->hint[0] ? ". " : "", failure->hint);
    else if (ending != ENDING_SUCCEEDED)
        log_event(LOG_NOTICE, EVENT_JOB_STOPPED, fields, "%s %s", task_name(task),
                  ending == ENDING_PAUSED ? "paused" : "cancelled");
    else
        log_event(LOG_NOTICE, EVENT_JOB_COMPLETED, fields, "%s completed: %lld in total, %lld rejected",
                  task_name(task), json_integer_value(json_at(report, "total")),
                  json_integer_value(json_at(report, "rejected")));
}

void verdict_apply(Folder *folder, Ending ending, const Error *failure) {
    Task task = folder_task(folder);
    if (ending == ENDING_PAUSED)
        report_set_state(folder->report, JOB_PAUSED);
    else if (task == TASK_RUN)
        end_run(folder, ending, failure);
    else
        end_later_task(folder, task, ending, failure);

    /* A resumed job must not switch the aliases on the strength of an old request. */
    folder->page->progress.cutover_requested = false;
    report_count(folder->report, folder->page);
    verdict_log(folder, task, ending, failure);
}

int verdict_save(Folder *folder, Error *error) {
    folder_release_room(folder);
    int r = folder_save(folder, error);
    if (r == 0)
        folder_tidy(folder);
    return r;
}

const json_t *verdict_latest(const json_t *report) {
    const json_t *outcome = json_at(report, "last_task");
    return outcome ? outcome : report;
}
