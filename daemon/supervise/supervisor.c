#include "supervise/supervisor.h"

#include <sys/wait.h>

#include "base/log.h"
#include "base/memory.h"
#include "supervise/child.h"
#include "supervise/verdict.h"

#define FRUITLESS_LIMIT 8 /* crashes in a row that gained no ground */
#define FIRST_BACKOFF_MS 25
#define KILL_AFTER_MS (WORKER_STOP_MS + 2000)

struct Supervisor {
    sd_event *loop;
    Folder *folder;
    Buffer config;
    SupervisorDone done;
    void *context;

    Child child;
    sd_event_source *child_source;
    sd_event_source *timer; /* without a child, the next step; with one, its deadline */
    bool asked_to_stop;
    bool suspended;

    int64_t advances; /* as the child found them */
    unsigned fruitless;

    bool undoing; /* the verdict below waits for an undo */
    Ending ending;
    Error failure;
};

static int64_t restarts;

static void set_timer(Supervisor *supervisor, int64_t milliseconds) {
    (void)sd_event_source_set_time_relative(supervisor->timer, (uint64_t)milliseconds * 1000);
    (void)sd_event_source_set_enabled(supervisor->timer, SD_EVENT_ONESHOT);
}

static json_t *log_fields(const Supervisor *supervisor) {
    return report_log_fields(report_id(supervisor->folder->report), supervisor->folder->page);
}

static void conclude(Supervisor *supervisor, Ending ending) {
    verdict_apply(supervisor->folder, ending, &supervisor->failure);
    supervisor->done(supervisor->context);
}

/* `recoverable` is false where the worker could not even read what there is to undo. */
static void conclude_undo(Supervisor *supervisor, const Error *failure, bool recoverable) {
    json_t *report = supervisor->folder->report;
    json_object_del(report, "undo");
    if (failure) {
        json_t *undo = json_pack("{sb}", "recoverable", recoverable);
        report_set_outcome(undo, EXIT_FAILED, failure);
        json_object_set_new(report, "undo", undo);
        log_event(LOG_WARNING, EVENT_JOB_FAILED, log_fields(supervisor),
                  "index settings or a write block may be left behind: %s. Cancel the job to try again.",
                  failure->message);
    }
    conclude(supervisor, supervisor->ending);
}

static int on_child_exit(sd_event_source *source, const siginfo_t *ending, void *context);

/* The page must not go on showing the last worker's phase. */
static Phase first_phase(Task task) {
    if (task == TASK_RUN)
        return PHASE_PLAN;
    return task == TASK_REPLAY ? PHASE_COPY : task == TASK_VERIFY ? PHASE_VERIFY : PHASE_CUTOVER;
}

static int spawn(Supervisor *supervisor, Task task, Error *error) {
    Folder *folder = supervisor->folder;
    _cleanup_(buffer_done) Buffer job = {0};
    int r = folder_read_job(folder, &job, error);
    if (r < 0)
        return r;

    const char *name = json_string_value(json_at(folder->report, "job", "name"));
    Order order = {
        .task = task,
        .id = report_id(folder->report),
        .folder = folder->path,
        .job_name = name ? name : FOLDER_JOB_FILE,
        .force = json_is_true(json_at(folder->report, "task", "force")),
    };
    if (task != TASK_UNDO)
        folder->page->progress.phase = first_phase(task);
    supervisor->advances = folder->page->progress.advances;
    supervisor->asked_to_stop = false;
    r = child_spawn(order, buffer_slice(&supervisor->config), buffer_slice(&job), &supervisor->child, error);
    if (r < 0)
        return r;

    pid_t pid = supervisor->child.pid;
    r = sd_event_add_child(supervisor->loop, &supervisor->child_source, pid, WEXITED, on_child_exit,
                           supervisor);
    if (r < 0) {
        siginfo_t ending = {0};
        kill(pid, SIGKILL);
        (void)waitid(P_PID, (id_t)pid, &ending, WEXITED);
        json_decref(child_collect(&supervisor->child, &ending, error));
        return error_set(error, -EIO, "could not watch the worker: %s", strerror(-r));
    }
    folder->page->worker_pid = pid;
    return 0;
}

static void undo_and_conclude(Supervisor *supervisor, Ending ending) {
    if (!json_at(supervisor->folder->report, "started_at")) {
        conclude(supervisor, ending);
        return;
    }
    supervisor->undoing = true;
    supervisor->ending = ending;
    Error error;
    if (spawn(supervisor, TASK_UNDO, &error) < 0)
        conclude_undo(supervisor, &error, error.code == -EIO);
}

static Ending demanded_ending(Supervisor *supervisor) {
    if (supervisor->folder->page->progress.demand == DEMAND_PAUSE)
        return ENDING_PAUSED;
    error_format(&supervisor->failure, -ECANCELED, "cancelled on request");
    error_hint(&supervisor->failure, "\"reindexctl resume\" continues the job from its checkpoint.");
    return ENDING_CANCELLED;
}

static bool has_demand(const Supervisor *supervisor) {
    return supervisor->folder->page->progress.demand != DEMAND_NONE;
}

static void handle_crash(Supervisor *supervisor, Error *crash) {
    Page *page = supervisor->folder->page;
    if (page->progress.preparing[0])
        error_prefix(crash, "preparing plugin \"%.*s\"", PREPARING_SIZE, page->progress.preparing);
    page->progress.preparing[0] = '\0';
    supervisor->fruitless = page->progress.advances > supervisor->advances ? 0 : supervisor->fruitless + 1;
    if (supervisor->fruitless >= FRUITLESS_LIMIT) {
        error_format(&supervisor->failure, -EIO, "gave up after %d workers in a row made no progress: %s",
                     FRUITLESS_LIMIT, crash->message);
        error_hint(&supervisor->failure,
                   "Look in the log for a plugin that crashes or a lack of memory, then resume the job.");
        undo_and_conclude(supervisor, ENDING_FAILED);
        return;
    }
    page->restarts++;
    restarts++;
    log_event(LOG_WARNING, EVENT_WORKER_CRASHED, log_fields(supervisor), "%s; resuming from the checkpoint",
              crash->message);
    set_timer(supervisor,
              supervisor->fruitless == 0 ? 0 : (int64_t)FIRST_BACKOFF_MS << (supervisor->fruitless - 1));
}

/* The report is on disk first: a later cancel must know that there may be something to undo. */
static int record_start(Supervisor *supervisor, Error *error) {
    Folder *folder = supervisor->folder;
    if (report_state(folder->report) == JOB_RUNNING)
        return 0;
    report_set_state(folder->report, JOB_RUNNING);
    if (!json_at(folder->report, "started_at"))
        report_stamp(folder->report, "started_at");
    int r = folder_save(folder, error);
    if (r < 0)
        return error_hint(error, "Make room on that disk, then resume the job.");
    folder_reserve_room(folder);
    return 0;
}

static void take_next_step(Supervisor *supervisor) {
    Task task = folder_task(supervisor->folder);
    Error error;
    if (supervisor->suspended)
        supervisor->done(supervisor->context);
    else if (has_demand(supervisor))
        undo_and_conclude(supervisor, demanded_ending(supervisor));
    else if (record_start(supervisor, &supervisor->failure) < 0)
        conclude(supervisor, ENDING_FAILED);
    else if (spawn(supervisor, task, &error) == 0)
        log_event(LOG_INFO, EVENT_JOB_STARTED, log_fields(supervisor), "%s started in worker %d",
                  task_name(task), supervisor->child.pid);
    else if (error.code == -EIO)
        handle_crash(supervisor, &error);
    else {
        supervisor->failure = error;
        conclude(supervisor, ENDING_FAILED);
    }
}

static void handle_result(Supervisor *supervisor, const json_t *result) {
    if (json_at(result, "details"))
        json_object_del(supervisor->folder->report, "undo");
    if (json_is_true(json_at(result, "abandoned"))) {
        (void)report_get_error(result, &supervisor->failure);
        undo_and_conclude(supervisor, ENDING_FAILED);
    } else if (!json_is_true(json_at(result, "stopped")))
        conclude(supervisor,
                 report_get_error(result, &supervisor->failure) < 0 ? ENDING_FAILED : ENDING_SUCCEEDED);
    else if (has_demand(supervisor))
        conclude(supervisor, demanded_ending(supervisor));
    else if (supervisor->asked_to_stop)
        take_next_step(supervisor);
    else
        handle_crash(supervisor, &(Error){.message = "the worker was stopped by a signal"});
}

static int on_child_exit(sd_event_source *source, const siginfo_t *ending, void *context) {
    Supervisor *supervisor = context;
    Page *page = supervisor->folder->page;
    Error error;
    json_auto_t *result = child_collect(&supervisor->child, ending, &error);
    supervisor->child_source = sd_event_source_unref(source);
    (void)sd_event_source_set_enabled(supervisor->timer, SD_EVENT_OFF);
    page->worker_pid = 0;
    page->documents_per_second = 0;
    page->progress.throttled = false;
    page->progress.source.obstacle = page->progress.destination.obstacle = OBSTACLE_NONE;
    json_object_update(supervisor->folder->report, json_at(result, "details"));

    if (supervisor->undoing)
        conclude_undo(supervisor, !result || report_get_error(result, &error) < 0 ? &error : NULL,
                      !result || json_at(result, "details"));
    else if (result)
        handle_result(supervisor, result);
    else if (supervisor->suspended || has_demand(supervisor))
        take_next_step(supervisor);
    else
        handle_crash(supervisor, &error);
    return 0;
}

static int on_timer(sd_event_source *source, uint64_t now, void *context) {
    (void)source, (void)now;
    Supervisor *supervisor = context;
    if (supervisor->child.pid > 0)
        kill(supervisor->child.pid, SIGKILL);
    else
        take_next_step(supervisor);
    return 0;
}

int supervisor_loop_new(sd_event_signal_handler_t on_signal, void *context, sd_event **ret_loop,
                        Error *error) {
    static const int handled[] = {SIGTERM, SIGINT, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < ELEMENTSOF(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    int r = sd_event_new(ret_loop);
    for (size_t i = 0; r >= 0 && i < ELEMENTSOF(handled); i++)
        r = sd_event_add_signal(*ret_loop, NULL, handled[i], on_signal, context);
    return r < 0 ? error_set(error, -EIO, "could not make the event loop: %s", strerror(-r)) : 0;
}

int supervisor_start(sd_event *loop, Folder *folder, const Config *config, SupervisorDone done, void *context,
                     Supervisor **ret_supervisor, Error *error) {
    _cleanup_(supervisor_freep) Supervisor *supervisor = xmalloc(sizeof *supervisor);
    *supervisor = (Supervisor){.loop = loop, .folder = folder, .done = done, .context = context};
    config_export(config, &supervisor->config);
    folder->page->worker_pid = 0;

    int r = sd_event_add_time_relative(loop, &supervisor->timer, CLOCK_MONOTONIC, 0, 1, on_timer, supervisor);
    if (r < 0)
        return error_set(error, -EIO, "could not set a timer: %s", strerror(-r));
    *ret_supervisor = TAKE_PTR(supervisor);
    return 0;
}

void supervisor_free(Supervisor *supervisor) {
    if (!supervisor)
        return;
    sd_event_source_disable_unref(supervisor->child_source);
    sd_event_source_disable_unref(supervisor->timer);
    buffer_done(&supervisor->config);
    free(supervisor);
}

static void stop_child(Supervisor *supervisor) {
    if (supervisor->child.pid == 0)
        set_timer(supervisor, 0);
    else if (!supervisor->asked_to_stop) {
        supervisor->asked_to_stop = true;
        kill(supervisor->child.pid, SIGTERM);
        set_timer(supervisor, KILL_AFTER_MS);
    }
}

void supervisor_notice_demand(Supervisor *supervisor) {
    if (has_demand(supervisor) && !supervisor->undoing)
        stop_child(supervisor);
}

void supervisor_suspend(Supervisor *supervisor) {
    supervisor->suspended = true;
    stop_child(supervisor);
}

int64_t supervisor_restarts(void) {
    return restarts;
}
