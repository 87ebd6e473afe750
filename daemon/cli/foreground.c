#include "cli/foreground.h"

#include <signal.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/bar.h"
#include "supervise/child.h"
#include "supervise/supervisor.h"
#include "supervise/verdict.h"

#define TICK_US 100000
#define HANDOVER_TRIES 200
#define HANDOVER_WAIT_US 10000

typedef struct Session {
    sd_event *loop;
    Folder *folder;
    const Config *config;
    Supervisor *supervisor; /* NULL while paused */
    bool waits_out_pause;
    bool interrupted;
    Bar bar;
    Error *error;
} Session;

static int load_report(const char *path, json_t **ret_report, Error *error) {
    int r = report_load(path, ret_report, error);
    if (r != -ENOENT && r != -ENOTDIR)
        return r;
    error_format(error, -EINVAL, "\"%s\" is no job's folder", path);
    return error_hint(error,
                      "--state takes the folder that \"reindexctl run\" used, which holds " REPORT_FILE ".");
}

static int open_folder(const char *path, Folder **ret_folder, Error *error) {
    json_t *report = NULL;
    int r = load_report(path, &report, error);
    return r < 0 ? r : folder_open(path, report, ret_folder, error);
}

int foreground_open(const char *path, Folder **ret_folder, bool *ret_busy, Error *error) {
    for (int tries = 1;; tries++) {
        _cleanup_(folder_closep) Folder *folder = NULL;
        int r = open_folder(path, &folder, error);
        if (r < 0)
            return r;
        r = folder_lock(folder, error);
        *ret_busy = r == -EBUSY;

        /* A supervisor that has given its verdict is about to let go. */
        if (*ret_busy && job_state_is_final(report_state(folder->report)) && tries < HANDOVER_TRIES) {
            usleep(HANDOVER_WAIT_US);
            continue;
        }
        if (r == 0) {
            json_decref(TAKE_PTR(folder->report));
            r = load_report(path, &folder->report, error);
        }
        if (r < 0 && !*ret_busy)
            return r;
        *ret_folder = TAKE_PTR(folder);
        return 0;
    }
}

int foreground_status(const char *path, json_t **ret_status, Error *error) {
    json_auto_t *status = NULL;
    int r = load_report(path, &status, error);
    if (r == 0 && !job_state_is_final(report_state(status))) {
        _cleanup_(folder_closep) Folder *folder = NULL;
        r = folder_open(path, TAKE_PTR(status), &folder, error);
        if (r < 0)
            return r;
        /* Without a supervisor, the report may have got its verdict since it was read. */
        bool supervised = page_is_locked(folder->lock_fd);
        if (supervised)
            status = folder_status(folder);
        else
            r = load_report(path, &status, error);
        if (r == 0 && !supervised && report_state(status) == JOB_RUNNING) {
            report_count(status, folder->page);
            report_set_state(status, JOB_FAILED);
            report_set_outcome(status, EXIT_FAILED,
                               &(Error){.message = "the process that ran the job is gone",
                                        .hint = "\"reindexctl resume\" continues from the checkpoint."});
        }
    }
    if (r < 0)
        return r;
    json_object_set_new(status, "folder", json_printable(path));
    *ret_status = TAKE_PTR(status);
    return 0;
}

void foreground_remember(Folder *folder, const Options *options, const Config *config) {
    const ClusterConfig *cluster = options->url ? config_cluster(config, CONFIG_DEFAULT_CLUSTER) : NULL;
    json_object_set_new(folder->report, "invocation",
                        json_pack("{so* so* so* sb}", "config", json_string(config->path), "directory",
                                  json_string(config->file_base), "url",
                                  json_string(cluster ? cluster->url : NULL), "url_had_credentials",
                                  cluster && strchr(options->url, '@')));
}

int foreground_recall(const Folder *folder, const Options *options, Config **ret_config, Error *error) {
    const json_t *invocation = json_at(folder->report, "invocation");
    if (!invocation && json_at(folder->report, "job")) {
        error_format(error, -EINVAL, "the job in \"%s\" belongs to the daemon", folder->path);
        return error_hint(error, "Name it by its id, \"%s\", without --state.", report_id(folder->report));
    }
    if (!options->url && json_is_true(json_at(invocation, "url_had_credentials"))) {
        error_format(error, -EINVAL, "the credentials in the job's --url were not stored");
        return error_hint(error, "Give the same --url again.");
    }
    Options recalled = *options;
    if (!recalled.config)
        recalled.config = json_string_value(json_at(invocation, "config"));
    if (!recalled.url)
        recalled.url = json_string_value(json_at(invocation, "url"));
    return options_load_config(&recalled, json_string_value(json_at(invocation, "directory")), ret_config,
                               error);
}

static void on_done(void *context) {
    Session *session = context;
    Folder *folder = session->folder;
    supervisor_free(TAKE_PTR(session->supervisor));
    if (session->interrupted && report_state(folder->report) == JOB_CANCELLED &&
        !json_at(folder->report, "last_task"))
        report_set_outcome(
            folder->report, EXIT_FAILED,
            &(Error){.message = "interrupted", .hint = "The same command again resumes the job."});

    int r = verdict_save(folder, session->error);
    if (r < 0 || report_state(folder->report) != JOB_PAUSED || !session->waits_out_pause)
        (void)sd_event_exit(session->loop, r < 0);
}

static int obey_demand(Session *session) {
    if (session->supervisor) {
        supervisor_notice_demand(session->supervisor);
        return 0;
    }
    if (session->folder->page->progress.demand == DEMAND_PAUSE)
        return 0;
    int r = supervisor_start(session->loop, session->folder, session->config, on_done, session,
                             &session->supervisor, session->error);
    return r < 0 ? sd_event_exit(session->loop, 1) : 0;
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context) {
    (void)source;
    Session *session = context;
    struct sigaction hangup;
    if (signal->ssi_signo == SIGHUP && sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        return 0; /* under nohup; a blocked signal arrives even when it is ignored */
    if (session->interrupted && session->supervisor)
        supervisor_suspend(session->supervisor); /* the second time, do not wait for an undo */
    session->interrupted = true;
    session->folder->page->progress.demand = DEMAND_CANCEL;
    return obey_demand(session);
}

static int on_tick(sd_event_source *timer, uint64_t now, void *context) {
    (void)now;
    Session *session = context;
    json_auto_t *status = folder_status(session->folder);
    bar_update(&session->bar, status);
    (void)sd_event_source_set_time_relative(timer, TICK_US);
    (void)sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
    return obey_demand(session);
}

int foreground_supervise(Folder *folder, const Config *config, Error *error) {
    Session session = {
        .folder = folder,
        .config = config,
        .waits_out_pause = folder->page->progress.demand != DEMAND_PAUSE,
        .error = error,
    };
    int r = supervisor_loop_new(on_signal, &session, &session.loop, error);
    if (r == 0)
        r = supervisor_start(session.loop, folder, config, on_done, &session, &session.supervisor, error);
    if (r == 0) {
        r = sd_event_add_time_relative(session.loop, NULL, CLOCK_MONOTONIC, TICK_US, TICK_US / 10, on_tick,
                                       &session);
        r = r < 0 ? r : sd_event_loop(session.loop);
        if (r != 0)
            r = r > 0 ? error->code : error_set(error, -EIO, "the event loop failed: %s", strerror(-r));
    }
    bar_done(&session.bar);
    supervisor_free(session.supervisor);
    sd_event_unref(session.loop);
    if (r == 0 && report_state(folder->report) == JOB_RUNNING) {
        error_format(error, -ECANCELED, "interrupted before settings and write blocks were undone");
        return error_hint(error, "Resume the job, or undo them with \"reindexctl cancel --state %s\".",
                          folder->path);
    }
    return r < 0 ? r : session.interrupted;
}

int foreground_ask(const Options *options, Task task, const JobText *job, json_t **ret_result, Error *error) {
    _cleanup_(config_freep) Config *config = NULL;
    int r = options_load_config(options, NULL, &config, error);
    if (r < 0)
        return r;
    _cleanup_(buffer_done) Buffer exported = {0};
    config_export(config, &exported);
    Order order = {.task = task, .id = options->command, .folder = "", .job_name = job->name};
    return child_run(order, buffer_slice(&exported), buffer_slice(&job->text), ret_result, error);
}
