/* The commands that ask about a job or steer it, through the daemon or in a foreground job's folder. */
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/bar.h"
#include "cli/commands.h"
#include "cli/foreground.h"
#include "cli/show.h"
#include "cli/terminal.h"
#include "supervise/control.h"
#include "supervise/steer.h"
#include "supervise/verdict.h"

#define FOLDER_POLL_US 50000
#define RESTART_PATIENCE_MS 60000

typedef struct Target {
    const Options *options;
    char *socket; /* NULL for a folder */
    json_t *status;
} Target;

static void target_done(Target *target) {
    free(target->socket);
    json_decref(target->status);
}

static int target_open(const Options *options, Target *ret_target, Error *error) {
    ret_target->options = options;
    return options->state ? 0 : options_find_socket(options, &ret_target->socket, error);
}

static bool is(const Options *options, const char *command) {
    return strcmp(options->command, command) == 0;
}

static int refresh(Target *target, bool wait, Error *error) {
    json_t *status = NULL;
    int r;
    if (target->socket) {
        const char *id = target->status ? report_id(target->status) : target->options->subject;
        json_t *request = json_pack("{ss so sb sb}", "command", "status", "id", json_printable(id), "wait",
                                    wait, "all", target->options->all);
        r = control_call(target->socket, request, (Slice){0}, &status, error);
    } else {
        if (wait)
            usleep(FOLDER_POLL_US);
        r = foreground_status(target->options->state, &status, error);
    }
    if (r == 0) {
        json_decref(target->status);
        target->status = status;
    }
    return r;
}

/* Shows progress until the job has ended, or is paused if that is enough. It sits out a daemon's restart. */
static int await_rest(Target *target, bool pause_is_enough, Error *error) {
    _cleanup_(bar_done) Bar bar = {0};
    int64_t answered_ms = clock_monotonic_ms();
    for (;;) {
        JobState state = report_state(target->status);
        if (job_state_is_final(state) || (pause_is_enough && state == JOB_PAUSED))
            return 0;
        bar_update(&bar, target->status);
        int r = refresh(target, true, error);
        if (r == 0)
            answered_ms = clock_monotonic_ms();
        else if (r == -ECONNREFUSED && clock_monotonic_ms() - answered_ms < RESTART_PATIENCE_MS)
            usleep(CONTROL_WAIT_MS * 1000);
        else
            return r;
    }
}

static int await_outcome(Target *target, Error *error) {
    int r = await_rest(target, false, error);
    if (r < 0)
        return r;
    const json_t *status = target->status;
    return show_outcome(status, is(target->options, "watch") ? status : verdict_latest(status),
                        target->options->json);
}

static int show_briefly(const Options *options, const json_t *status) {
    double rate = json_number_value(json_at(status, "requests_per_second"));
    if (options->json)
        terminal_print_json(status);
    else if (!is(options, "rethrottle"))
        terminal_print(STYLE_PLAIN, "Job %s is %s.\n", report_id(status),
                       job_state_name(report_state(status)));
    else if (rate > 0)
        terminal_print(STYLE_PLAIN, "Job %s is limited to %.15g documents a second.\n", report_id(status),
                       rate);
    else
        terminal_print(STYLE_PLAIN, "Job %s is no longer limited.\n", report_id(status));

    Error error;
    if (!is(options, "cancel") || report_get_error(json_at(status, "undo"), &error) == 0)
        return EXIT_COMPLETED;
    error_prefix(&error, "index settings or a write block may be left behind");
    error_hint(&error, "Cancel the job again once the cause is mended.");
    terminal_print_error(&error);
    return EXIT_FAILED;
}

int command_submit(const Options *options, Error *error) {
    _cleanup_(job_text_done) JobText job = {0};
    _cleanup_(target_done) Target target = {0};
    int r = job_text_read(options->subject, &job, error);
    if (r < 0 || (r = target_open(options, &target, error)) < 0)
        return r;
    json_t *request = json_pack("{ss so so}", "command", "submit", "job_name",
                                json_printable(basename(job.name)), "id", json_printable(options->name));
    r = control_call(target.socket, request, buffer_slice(&job.text), &target.status, error);
    if (r < 0)
        return r;
    return options->wait ? await_outcome(&target, error) : show_briefly(options, target.status);
}

int command_status(const Options *options, Error *error) {
    _cleanup_(target_done) Target target = {0};
    int r = target_open(options, &target, error);
    if (r < 0 || (r = refresh(&target, false, error)) < 0)
        return r;
    if (options->json)
        terminal_print_json(target.status);
    else if (options->subject || options->state)
        show_report(target.status, true);
    else
        show_jobs(target.status);
    return EXIT_COMPLETED;
}

int command_watch(const Options *options, Error *error) {
    _cleanup_(target_done) Target target = {0};
    int r = target_open(options, &target, error);
    if (r < 0 || (r = refresh(&target, false, error)) < 0)
        return r;
    return await_outcome(&target, error);
}

/* What is no number gives 0, which is no rate either. */
static double parse_rate(const char *text) {
    if (strcmp(text, "unlimited") == 0)
        return JOB_UNLIMITED;
    char *end;
    double rate = strtod(text, &end);
    return *end ? 0 : rate;
}

static int steer_through_daemon(Target *target, const Steering *steering, Error *error) {
    json_t *request = json_pack("{ss so sf sb so}", "command", steering->command, "id",
                                json_printable(target->options->subject), "rate", steering->rate, "force",
                                steering->force, "job_name", json_printable(steering->job_name));
    return control_call(target->socket, request, steering->job, &target->status, error);
}

/* Where no other process supervises the job, this one does whatever work follows. */
static int steer_in_folder(Target *target, const Steering *steering, bool *ret_worked, Error *error) {
    _cleanup_(folder_closep) Folder *folder = NULL;
    _cleanup_(config_freep) Config *config = NULL;
    bool busy = false;
    int r = foreground_open(target->options->state, &folder, &busy, error);
    if (r < 0)
        return r;

    bool needs_work = !busy && !is(target->options, "rethrottle");
    if (needs_work && (r = foreground_recall(folder, target->options, &config, error)) < 0)
        return r;
    r = busy ? steer_supervised(folder, steering, error) : steer_resting(folder, steering, error);
    *ret_worked = r == 0 && needs_work && report_state(folder->report) == JOB_QUEUED;
    if (*ret_worked)
        r = foreground_supervise(folder, config, error);
    return r < 0 ? r : refresh(target, false, error);
}

int command_steer(const Options *options, Error *error) {
    _cleanup_(job_text_done) JobText job = {0};
    _cleanup_(target_done) Target target = {0};
    Steering steering = {.command = options->command,
                         .rate = options->rate ? parse_rate(options->rate) : 0,
                         .force = options->force,
                         .user = getuid(),
                         .via = "--state"};
    if (steer_check(&steering, error) < 0 || (options->job && job_text_read(options->job, &job, error) < 0) ||
        target_open(options, &target, error) < 0)
        return error->code;
    if (options->job) {
        steering.job = buffer_slice(&job.text);
        steering.job_name = basename(job.name);
    }

    bool worked = false;
    int r = target.socket ? steer_through_daemon(&target, &steering, error)
                          : steer_in_folder(&target, &steering, &worked, error);
    if (r < 0)
        return r;
    if (task_named(options->command) != TASK_COUNT || (is(options, "resume") && (options->wait || worked)))
        return await_outcome(&target, error);

    if (is(options, "pause") || is(options, "cancel"))
        r = await_rest(&target, is(options, "pause"), error);
    else if (is(options, "resume") && report_state(target.status) == JOB_PAUSED)
        report_set_state(target.status, JOB_QUEUED); /* its supervisor is about to notice */
    return r < 0 ? r : show_briefly(options, target.status);
}
