#include "supervise/child.h"

#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"

#define RESULT_SIZE_LIMIT (1024 * MIB)

static int find_worker(char **ret_path, Error *error) {
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return error_from_errno(error, "could not read \"/proc/self/exe\": %m");
    *ret_path = xasprintf("%s/" REINDEXD_PRIVATE_DIR "/" WORKER_NAME, dirname(dirname(self)));
    return 0;
}

/* Its number lies above those that the worker gets, so that handing one over cannot replace another. */
static int anonymous_file(Slice contents, int *ret_fd, Error *error) {
    _cleanup_close_ int fd = memfd_create(WORKER_NAME, MFD_CLOEXEC);
    if (fd < 0 || (*ret_fd = fcntl(fd, F_DUPFD_CLOEXEC, WORKER_RESULT_FD + 1)) < 0)
        return error_from_errno(error, "could not make a file in memory: %m");
    int r = file_write_fd(fd, "a file in memory", contents, error);
    (void)lseek(fd, 0, SEEK_SET);
    return r;
}

int child_spawn(Order order, Slice config, Slice job, Child *ret_child, Error *error) {
    _cleanup_free_ char *path = NULL;
    _cleanup_close_ int config_fd = -1, job_fd = -1, result_fd = -1;
    if (find_worker(&path, error) < 0 || anonymous_file(config, &config_fd, error) < 0 ||
        anonymous_file(job, &job_fd, error) < 0 || anonymous_file(SLICE(""), &result_fd, error) < 0)
        return error->code;

    order.supervisor = getpid();
    order.foreground = log_is_foreground();
    char storage[16];
    const char *argv[ORDER_ARGUMENTS + 1];
    order_write(&order, storage, argv);

    /* The worker inherits a supervisor's blocked signals, so an early SIGTERM waits for its monitor. */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, config_fd, WORKER_CONFIG_FD);
    posix_spawn_file_actions_adddup2(&actions, job_fd, WORKER_JOB_FD);
    posix_spawn_file_actions_adddup2(&actions, result_fd, WORKER_RESULT_FD);
    pid_t pid;
    int r = posix_spawn(&pid, path, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (r != 0)
        return error_set(error, -EIO, "could not start \"%s\": %s", path, strerror(r));

    *ret_child = (Child){.pid = pid, .result_fd = result_fd};
    result_fd = -1;
    return 0;
}

json_t *child_collect(Child *child, const siginfo_t *ending, Error *error) {
    _cleanup_close_ int fd = child->result_fd;
    *child = (Child){0};

    _cleanup_(buffer_done) Buffer text = {0};
    json_t *result = NULL;
    if (lseek(fd, 0, SEEK_SET) == 0 && file_read_fd(fd, "the result", RESULT_SIZE_LIMIT, &text, error) == 0)
        result = json_loadb(buffer_string(&text), text.size, JSON_ALLOW_NUL, NULL);

    if (ending->si_code == CLD_EXITED)
        error_format(error, -EIO, "the worker exited with status %d", ending->si_status);
    else
        error_format(error, -EIO, "the worker was killed by signal %d (%s)", ending->si_status,
                     strsignal(ending->si_status));
    if (result && ending->si_status != 0)
        log_warning("after it had done its work, %s", error->message);
    return result;
}

int child_run(Order order, Slice config, Slice job, json_t **ret_result, Error *error) {
    Child child = {0};
    int r = child_spawn(order, config, job, &child, error);
    if (r < 0)
        return r;
    siginfo_t ending = {0};
    (void)TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child.pid, &ending, WEXITED));
    *ret_result = child_collect(&child, &ending, error);
    if (!*ret_result)
        return error_hint(error, "A plugin may have crashed. Try again without the job's own plugins.");
    return 0;
}
