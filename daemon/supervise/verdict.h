/* How a job's task ended, put into its report and the log. */
#pragma once

#include "supervise/folder.h"

typedef enum Ending {
    ENDING_SUCCEEDED,
    ENDING_FAILED,
    ENDING_CANCELLED,
    ENDING_PAUSED,
} Ending;

/* `failure` says why it failed or was cancelled. The report is changed in memory only. */
void verdict_apply(Folder *folder, Ending ending, const Error *failure);

/* The part of verdict_apply() that tells the log. */
void verdict_log(const Folder *folder, Task task, Ending ending, const Error *failure);

/* Saves a report that has its verdict, and then removes what the job no longer needs. */
int verdict_save(Folder *folder, Error *error);

/* The part of a settled report that holds the outcome of the job's latest task. */
const json_t *verdict_latest(const json_t *report);
