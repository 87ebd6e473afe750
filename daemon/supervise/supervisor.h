/* Sees a job's task through: starts a worker, replaces one that crashes, and has tuning and a write block
 * undone when no worker could. The daemon and `reindexctl run` share it. */
#pragma once

#include <systemd/sd-event.h>

#include "supervise/folder.h"

typedef struct Supervisor Supervisor;

/* The task is over, and the folder's report has the verdict, not yet saved. After supervisor_suspend() its
 * state may still be `running`. The callback may free the supervisor. */
typedef void (*SupervisorDone)(void *context);

/* Makes the loop that supervisors need, in which SIGTERM, SIGINT and SIGHUP go to `on_signal`. */
int supervisor_loop_new(sd_event_signal_handler_t on_signal, void *context, sd_event **ret_loop,
                        Error *error);

/* Borrows the locked folder, and keeps its own copy of the configuration for every worker that it starts. */
int supervisor_start(sd_event *loop, Folder *folder, const Config *config, SupervisorDone done, void *context,
                     Supervisor **ret_supervisor, Error *error);
void supervisor_free(Supervisor *supervisor);
DEFINE_CLEANUP(Supervisor, supervisor_free)

/* Acts at once on a demand that the page has been given. */
void supervisor_notice_demand(Supervisor *supervisor);

/* Stops the worker and gives no verdict, so that the next supervisor resumes the task. */
void supervisor_suspend(Supervisor *supervisor);

/* How many workers this process has replaced. */
int64_t supervisor_restarts(void);
