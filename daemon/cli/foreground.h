/* A job that this process supervises itself, in a folder of the caller's. */
#pragma once

#include "cli/options.h"
#include "supervise/folder.h"

/* Opens and locks the folder. Where a supervisor is at work it gives the folder unlocked, and says so. */
int foreground_open(const char *path, Folder **ret_folder, bool *ret_busy, Error *error);

/* The report as it stands, with the folder's path added. */
int foreground_status(const char *path, json_t **ret_status, Error *error);

/* Notes how the job was invoked, so that later commands need only --state. */
void foreground_remember(Folder *folder, const Options *options, const Config *config);
int foreground_recall(const Folder *folder, const Options *options, Config **ret_config, Error *error);

/* Sees a queued task through, and saves the verdict. A pause is waited out, unless it was there before.
 * Returns 1 if a signal cut the task short. */
int foreground_supervise(Folder *folder, const Config *config, Error *error);

/* Has a worker do a task that needs no folder. The result may itself hold an error. */
int foreground_ask(const Options *options, Task task, const JobText *job, json_t **ret_result, Error *error);
