/* reindexd-worker: does one task of one job, and hands the result to its supervisor. */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "job/job.h"
#include "job/report.h"
#include "migrate/migration.h"
#include "worker/monitor.h"

#define CONFIG_SIZE_LIMIT (256 * MIB)
#define LOCK_WAIT_MS (WORKER_STOP_MS + 5000)

typedef struct Worker {
    Order order;
    Stop stop;
    Monitor *monitor;
    Config *config;
    Job *job;
    int lock_fd;
    Page *page;
    Progress unshared; /* for a plan */
    Migration *migration;
    json_t *details;
} Worker;

static Worker worker = {.lock_fd = -1};

static json_t *log_fields(void) {
    return report_log_fields(worker.order.id, worker.page);
}

static void confine_process(void) {
    /* When memory runs out, a worker is the one to lose: it resumes. */
    _cleanup_close_ int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)file_write_fd(fd, "oom_score_adj", SLICE("500"), &(Error){0});

    /* A core dump would hold documents and passwords. */
    if (!getenv("REINDEXD_CORE_DUMPS"))
        (void)prctl(PR_SET_DUMPABLE, 0);

    (void)signal(SIGHUP, SIG_IGN); /* what that means is for the supervisor to say */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

/* Takes over `result`, and returns the worker's exit status. */
static int send_result(json_t *result, int r, const Error *failure) {
    report_set_outcome(result,
                       r == -EINVAL ? EXIT_INVALID
                       : r < 0      ? EXIT_FAILED
                                    : EXIT_COMPLETED,
                       r < 0 ? failure : NULL);
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append_json(&text, result);
    json_decref(result);
    Error error;
    if (file_write_fd(WORKER_RESULT_FD, "the result", buffer_slice(&text), &error) >= 0)
        return EXIT_COMPLETED;
    log_error("%s", error.message);
    return EXIT_FAILED;
}

/* The thread that hangs cannot be unwound, so what there is to undo is left to another worker. */
static void abandon(const Error *hang) {
    if (worker.page)
        worker.page->progress.preparing[0] = '\0';
    _exit(send_result(json_pack("{sb}", "abandoned", true), hang->code, hang));
}

static int receive_config(Error *error) {
    _cleanup_close_ int fd = WORKER_CONFIG_FD;
    _cleanup_(buffer_done) Buffer bytes = {0};
    int r = file_read_fd(fd, "the configuration", CONFIG_SIZE_LIMIT, &bytes, error);
    Config *config = NULL;
    if (r < 0 || (r = config_import(buffer_slice(&bytes), &config, error)) < 0)
        return r;
    worker.config = config;
    monitor_patrol(worker.monitor, config->plugin_timeout_ms, abandon);
    return 0;
}

static int receive_job(Error *error) {
    _cleanup_close_ int fd = WORKER_JOB_FD;
    _cleanup_(buffer_done) Buffer text = {0};
    int r = file_read_fd(fd, worker.order.job_name, LIMIT_JOB_SIZE, &text, error);
    if (r >= 0)
        r = job_parse(buffer_slice(&text), worker.order.job_name, &worker.job, error);
    return r < 0 ? r : job_check(worker.job, worker.config, error);
}

/* The worker of a supervisor that was killed may still be lifting its write block. */
static int lock_folder(Error *error) {
    const char *folder = worker.order.folder;
    worker.lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (worker.lock_fd < 0)
        return error_from_errno(error, "could not open \"%s\": %m", folder);

    int64_t deadline = clock_monotonic_ms() + LOCK_WAIT_MS;
    while (flock(worker.lock_fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return error_from_errno(error, "could not lock \"%s\": %m", folder);
        if (clock_monotonic_ms() >= deadline) {
            error_format(error, -EBUSY, "another worker still holds \"%s\"", folder);
            return error_hint(error, "End that " WORKER_NAME " process, then resume the job.");
        }
        int r = stop_sleep(10, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static int plan(Error *error) {
    int r = migration_open(worker.job, worker.config, NULL, &worker.unshared, &worker.migration, error);
    return r < 0 ? r : migration_plan(worker.migration, &worker.details, error);
}

static int dispatch(Migration *migration, Error *error) {
    switch (worker.order.task) {
    case TASK_UNDO:
        return migration_undo(migration, error);
    case TASK_REPLAY:
        return migration_replay(migration, error);
    case TASK_VERIFY:
        return migration_verify(migration, error);
    case TASK_CUTOVER:
        return migration_cutover(migration, error);
    case TASK_ROLLBACK:
        return migration_rollback(migration, worker.order.force, error);
    default:
        return migration_run(migration, error);
    }
}

static int work_in_folder(Error *error) {
    int r = lock_folder(error);
    if (r < 0)
        return r;
    r = migration_open(worker.job, worker.config, worker.order.folder, &worker.page->progress,
                       &worker.migration, error);
    if (r < 0)
        return r;
    monitor_watch(worker.monitor, worker.page);
    r = dispatch(worker.migration, error);
    worker.details = migration_details(worker.migration);
    return r;
}

static int work(Error *error) {
    int r = worker.order.folder[0] ? page_open(worker.order.folder, &worker.page, NULL, error) : 0;
    if (r >= 0)
        r = monitor_start(&worker.order, &worker.stop, &worker.monitor, error);
    if (r < 0 || (r = receive_config(error)) < 0)
        return r;
    if (worker.order.task == TASK_PLUGINS)
        return chain_list_plugins(worker.config, &worker.details, error);

    r = receive_job(error);
    if (r < 0)
        return r;
    if (worker.order.task != TASK_UNDO)
        stop_attach(&worker.stop);
    return worker.order.task == TASK_PLAN ? plan(error) : work_in_folder(error);
}

int main(int argc, char **argv) {
    Error error = {0};
    if (order_read(argc, argv, &worker.order, &error) < 0) {
        log_error("%s", error.message);
        return EXIT_INVALID;
    }
    log_open(&(LogOptions){.identifier = worker.order.foreground ? "reindexctl" : "reindexd",
                           .foreground = worker.order.foreground,
                           .fields = log_fields});
    confine_process();

    /* The result goes first, so that a plugin that crashes or hangs as it is closed cannot void the work. */
    Error failure = {0};
    int r = work(&failure);
    int status = send_result(json_pack("{sb sO*}", "stopped", r == -ECANCELED, "details", worker.details), r,
                             &failure);
    if (worker.config)
        alarm((unsigned)MIN((worker.config->plugin_timeout_ms + WORKER_STOP_MS) / 1000, INT32_MAX));

    json_decref(worker.details);
    migration_close(worker.migration);
    monitor_free(worker.monitor);
    job_free(worker.job);
    config_free(worker.config);
    return status;
}
