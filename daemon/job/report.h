/* report.json: what a job is, where it stands and how it ended. It is written at submission and at every
 * change of state, and its `state` decides where the job's folder belongs. */
#pragma once

#include "base/json.h"
#include "job/page.h"

#define REPORT_FILE "report.json"

typedef enum JobState {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_THROTTLED, /* this and the next are seen only in a live status */
    JOB_FOLLOWING,
    JOB_PAUSED,
    JOB_COMPLETED,
    JOB_COMPLETED_WITH_REJECTS,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT,
} JobState;

typedef enum ExitCode {
    EXIT_COMPLETED,
    EXIT_FAILED,
    EXIT_INVALID,
    EXIT_REJECTS,
} ExitCode;

const char *job_state_name(JobState state);

/* An unknown name gives JOB_FAILED. */
JobState job_state_named(const char *name);

/* A running job's state, as its page refines it. */
JobState job_state_live(const Page *page);

static inline bool job_state_is_final(JobState state) {
    return state >= JOB_COMPLETED;
}

static inline bool job_state_is_completed(JobState state) {
    return state == JOB_COMPLETED || state == JOB_COMPLETED_WITH_REJECTS;
}

/* Takes the reference to `submitted`. */
json_t *report_new(const char *id, json_t *submitted);
int report_load(const char *folder, json_t **ret_report, Error *error);
int report_save(const char *folder, const json_t *report, Error *error);

const char *report_id(const json_t *report);
JobState report_state(const json_t *report);
void report_set_state(json_t *report, JobState state);

/* Sets `key` to the present time. */
void report_stamp(json_t *object, const char *key);

/* Sets `exit_code`, `error` and `hint` in a report or the like. The error may be NULL. */
void report_set_outcome(json_t *object, ExitCode code, const Error *error);

/* Turns what report_set_outcome() stored back into an Error. Returns 0 if there was none. */
int report_get_error(const json_t *object, Error *ret_error);

ExitCode report_exit_code_for(const Error *error);

/* Copies the counters from the page to the report, and back into a page that was lost. */
void report_count(json_t *report, const Page *page);
void report_restore_page(const json_t *report, Page *page);

/* Adds what only a running job has: its speed, time left, bottleneck and lag. */
void report_add_live(json_t *report, const Page *page);

/* A new object of the journal fields that describe a job. The page may be NULL. */
json_t *report_log_fields(const char *id, const Page *page);
