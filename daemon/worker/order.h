/* What passes between a supervisor and its worker. The order is the worker's command line. The configuration
 * and the job, which hold secrets, arrive in anonymous files, and the result leaves in one, so that a full
 * disk cannot lose it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define WORKER_NAME "reindexd-worker"

enum {
    WORKER_CONFIG_FD = 3, /* from config_export() */
    WORKER_JOB_FD,
    WORKER_RESULT_FD, /* {exit_code, error, hint, stopped, details} */
};

/* A worker that is asked to stop ends within this time, even if it could not undo everything. */
#define WORKER_STOP_MS 10000

typedef enum Task {
    TASK_RUN,
    TASK_UNDO,
    TASK_REPLAY,
    TASK_VERIFY,
    TASK_CUTOVER,
    TASK_ROLLBACK,
    TASK_PLAN,
    TASK_PLUGINS,
    TASK_COUNT,
} Task;

typedef struct Order {
    Task task;
    const char *id;
    const char *folder;   /* empty for a plan and for the list of plugins */
    const char *job_name; /* for messages */
    bool force;
    bool foreground;
    pid_t supervisor;
} Order;

const char *task_name(Task task);

/* Gives TASK_COUNT for NULL or an unknown name. */
Task task_named(const char *name);

#define ORDER_ARGUMENTS 8

/* The arguments borrow from the order and from `storage`, and end in a NULL. */
void order_write(const Order *order, char storage[static 16], const char *argv[static ORDER_ARGUMENTS + 1]);
int order_read(int argc, char **argv, Order *ret_order, Error *error);
