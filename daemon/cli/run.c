/* `reindexctl run`: finds the job's folder, and starts or resumes the job in it. */
#include "base/directory.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/default_folder.h"
#include "cli/foreground.h"
#include "cli/show.h"
#include "cli/terminal.h"
#include "supervise/steer.h"

#define VIA "reindexctl run"

typedef struct Run {
    const Options *options;
    char *id;
    JobText job;
    Config *config;
    Folder *folder;
} Run;

static void run_done(Run *run) {
    folder_close(run->folder);
    config_free(run->config);
    job_text_done(&run->job);
    free(run->id);
}

/* The job's files have common names, and must not replace somebody's own. */
static int make_folder(const char *path, Error *error) {
    json_auto_t *names = NULL;
    if (directory_make(path, 0700, error) < 0 || directory_list(path, &names, error) < 0)
        return error_hint(error, "Give --state a folder that you can write to.");
    json_object_del(names, "lost+found");

    json_auto_t *report = NULL;
    _cleanup_(page_closep) Page *page = NULL;
    if (json_object_size(names) == 0 || page_open(path, &page, NULL, error) == 0 ||
        report_load(path, &report, error) == 0)
        return 0;
    error_format(error, -EINVAL, "\"%s\" holds other files than a job's", path);
    return error_hint(error, "Give --state a new or empty folder.");
}

static json_t *new_report(const Run *run) {
    return report_new(run->id, steer_identity(getuid(), VIA));
}

/* Locks the folder, and gives it the report that it has, or a new one. */
static int take_folder(Run *run, const char *path, Error *error) {
    int r = make_folder(path, error);
    if (r == 0)
        r = folder_open(path, new_report(run), &run->folder, error);
    if (r < 0 || (r = folder_lock(run->folder, error)) < 0)
        return r;

    json_t *report = NULL;
    r = report_load(path, &report, error);
    if (r == -ENOENT || r == -EBADMSG) /* the checkpoint is what a resume needs */
        return 0;
    if (r < 0)
        return run->options->fresh ? 0 : error_hint(error, "--fresh starts the job over.");
    json_decref(run->folder->report);
    run->folder->report = report;
    return 0;
}

static int undo_earlier_attempt(Run *run, Error *error) {
    _cleanup_(config_freep) Config *config = NULL;
    Options earlier = {.command = run->options->command};
    bool recalled = foreground_recall(run->folder, &earlier, &config, error) == 0;
    steer_requeue(run->folder, DEMAND_CANCEL);
    int r = foreground_supervise(run->folder, recalled ? config : run->config, error);
    if (r > 0)
        r = error_set(error, -ECANCELED, "interrupted before the job could start over");
    if (r < 0 || !json_is_true(json_at(run->folder->report, "undo", "recoverable")))
        return r;
    error_format(error, -EIO, "could not undo the earlier attempt's index settings or write block");
    return error_hint(error,
                      "Try again once its cluster answers, or remove \"%s\" to leave them as they are.",
                      run->folder->path);
}

static int start_over(Run *run, Error *error) {
    Folder *folder = run->folder;
    int r = 0;
    if (json_at(folder->report, "started_at") && !job_state_is_completed(report_state(folder->report)))
        r = undo_earlier_attempt(run, error);
    if (r < 0 || (r = folder_clear(folder->path, error)) < 0)
        return r;
    page_clear(folder->page);
    json_decref(folder->report);
    folder->report = new_report(run);
    return 0;
}

static int prepare_folder(Run *run, Error *error) {
    json_t *report = run->folder->report;
    if (json_at(report, "task")) {
        json_object_set(report, "state", json_at(report, "task", "state_before"));
        json_object_del(report, "task");
    }
    bool completed = job_state_is_completed(report_state(report));
    if (completed && !run->options->fresh && strcmp(text_at(report, "cutover", "state"), "switched") == 0) {
        error_format(error, -EINVAL, "this job has completed and switched its aliases");
        return error_hint(error, "--fresh runs it again, and forgets how to roll that switch back.");
    }
    if (completed || run->options->fresh)
        return start_over(run, error);
    if (run->folder->page->progress.copy.of[COUNTER_TOTAL] > 0)
        log_info("resuming the job in %s", run->folder->path);
    return 0;
}

static int run_in_folder(Run *run, const char *path, Error *error) {
    int r = take_folder(run, path, error);
    if (r == 0)
        r = prepare_folder(run, error);
    if (r == 0)
        r = folder_store_job(path, buffer_slice(&run->job.text), run->job.job, error);
    if (r < 0)
        return r;
    Folder *folder = run->folder;
    folder_describe_job(folder, run->job.job);
    foreground_remember(folder, run->options, run->config);
    if (!run->options->state)
        default_folder_apply_retention(folder, run->config);
    steer_requeue(folder, DEMAND_NONE);
    r = foreground_supervise(folder, run->config, error);
    if (r < 0)
        return r;
    if (!run->options->json || !run->options->state)
        json_object_set_new(folder->report, "folder", json_printable(path));
    return show_outcome(folder->report, folder->report, run->options->json);
}

/* A job that gets no worker has a report too, unless that would replace an earlier attempt's. */
static int report_refusal(Run *run, const Error *refusal) {
    json_auto_t *report = new_report(run);
    report_set_state(report, JOB_FAILED);
    report_set_outcome(report, report_exit_code_for(refusal), refusal);

    Error ignored;
    const char *path = run->options->state;
    if (path && take_folder(run, path, &ignored) == 0 && !json_at(run->folder->report, "started_at"))
        (void)report_save(path, report, &ignored);
    if (run->options->json)
        terminal_print_json(report);
    terminal_print_error(refusal);
    return (int)report_exit_code_for(refusal);
}

int command_run(const Options *options, Error *error) {
    _cleanup_(run_done) Run run = {.options = options};
    int r = job_text_read(options->subject, &run.job, error);
    run.id = folder_id_for(run.job.name);
    if (r == 0)
        r = options_load_config(options, NULL, &run.config, error);
    if (r == 0)
        r = job_check(run.job.job, run.config, error);
    if (r < 0)
        return report_refusal(&run, error);

    _cleanup_free_ char *path = options->state ? xstrdup(options->state) : NULL;
    if (!path && default_folder_path(run.id, &run.job, run.config, &path, error) < 0)
        return error->code;
    return run_in_folder(&run, path, error);
}
