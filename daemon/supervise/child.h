/* One worker process. */
#pragma once

#include <signal.h>

#include "base/json.h"
#include "worker/order.h"

typedef struct Child {
    pid_t pid; /* 0 when there is none */
    int result_fd;
} Child;

/* `config` is from config_export(). The order's `supervisor` and `foreground` are filled in here. */
int child_spawn(Order order, Slice config, Slice job, Child *ret_child, Error *error);

/* For a child that has ended. Gives its result, or NULL and says in `error` how it died. */
json_t *child_collect(Child *child, const siginfo_t *ending, Error *error);

/* Runs a worker that needs no folder to its end. The result may itself hold an error. */
int child_run(Order order, Slice config, Slice job, json_t **ret_result, Error *error);
