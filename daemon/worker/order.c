#include "worker/order.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const task_names[TASK_COUNT] = {
    [TASK_RUN] = "run",       [TASK_UNDO] = "undo",       [TASK_REPLAY] = "replay",
    [TASK_VERIFY] = "verify", [TASK_CUTOVER] = "cutover", [TASK_ROLLBACK] = "rollback",
    [TASK_PLAN] = "plan",     [TASK_PLUGINS] = "plugins",
};

const char *task_name(Task task) {
    return task_names[task];
}

Task task_named(const char *name) {
    for (Task task = 0; name && task < TASK_COUNT; task++)
        if (strcmp(name, task_names[task]) == 0)
            return task;
    return TASK_COUNT;
}

void order_write(const Order *order, char storage[static 16], const char *argv[static ORDER_ARGUMENTS + 1]) {
    (void)snprintf(storage, 16, "%d", order->supervisor);
    const char *arguments[ORDER_ARGUMENTS + 1] = {
        WORKER_NAME,
        task_names[order->task],
        order->id,
        order->folder,
        order->job_name,
        order->force ? "force" : "guarded",
        order->foreground ? "foreground" : "service",
        storage,
    };
    memcpy((void *)argv, (const void *)arguments, sizeof arguments);
}

int order_read(int argc, char **argv, Order *ret_order, Error *error) {
    if (argc != ORDER_ARGUMENTS || task_named(argv[1]) == TASK_COUNT)
        return error_set(error, -EINVAL, WORKER_NAME " is started by reindexd; use reindexctl to run a job");
    *ret_order = (Order){
        .task = task_named(argv[1]),
        .id = argv[2],
        .folder = argv[3],
        .job_name = argv[4],
        .force = strcmp(argv[5], "force") == 0,
        .foreground = strcmp(argv[6], "foreground") == 0,
        .supervisor = (pid_t)strtol(argv[7], NULL, 10),
    };
    return 0;
}
