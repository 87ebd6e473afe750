#include "supervise/steer.h"

#include <math.h>
#include <pwd.h>

#include "base/log.h"
#include "base/text.h"

#define ACTIONS_KEPT 100

static bool is(const Steering *steering, const char *command) {
    return strcmp(steering->command, command) == 0;
}

json_t *steer_identity(uid_t user, const char *via) {
    const struct passwd *account = getpwuid(user);
    json_t *name = account ? json_printable(account->pw_name) : json_sprintf("%u", user);
    json_t *identity = json_pack("{so sI ss}", "by", name, "uid", (json_int_t)user, "via", via);
    report_stamp(identity, "at");
    return identity;
}

int steer_parse_job(Slice text, const char *name, Job **ret_job, Error *error) {
    int r = job_parse(text, name, ret_job, error);
    return r == -ENODATA ? (error->code = -EINVAL) : r;
}

int steer_check(const Steering *steering, Error *error) {
    static const char *const commands[] = {"pause",  "resume",  "cancel",  "replay",
                                           "verify", "cutover", "rollback"};
    for (size_t i = 0; i < ELEMENTSOF(commands); i++)
        if (is(steering, commands[i]))
            return 0;
    if (!is(steering, "rethrottle"))
        return error_set(error, -EINVAL, "unknown command \"%s\"", steering->command);
    if (isfinite(steering->rate) && (steering->rate > 0 || steering->rate == JOB_UNLIMITED))
        return 0;
    error_format(error, -EINVAL, "the rate must be a number of documents a second above 0, or \"unlimited\"");
    return error_hint(error, "To stop a job for a while, use \"reindexctl pause\".");
}

static void record_action(Folder *folder, const Steering *steering) {
    json_t *action = json_pack("{ss}", "command", steering->command);
    json_object_update_new(action, steer_identity(steering->user, steering->via));
    if (is(steering, "rethrottle"))
        json_object_set_new(action, "rate", json_real(steering->rate));
    if (steering->force)
        json_object_set_new(action, "force", json_true());

    json_t *fields = report_log_fields(report_id(folder->report), folder->page);
    json_object_set(fields, "JOB_COMMAND", json_at(action, "command"));
    json_object_set(fields, "JOB_OPERATOR", json_at(action, "by"));
    log_event(LOG_NOTICE, EVENT_JOB_STEERED, fields, "%s%s requested by %s", steering->force ? "forced " : "",
              steering->command, json_string_value(json_at(action, "by")));

    json_t *actions = json_at(folder->report, "actions");
    json_array_append_new(actions, action);
    if (json_array_size(actions) > ACTIONS_KEPT)
        json_array_remove(actions, 0);
}

static int refuse(const Folder *folder, const Steering *steering, const char *hint, Error *error) {
    json_auto_t *status = folder_status(folder);
    error_format(error, -EBUSY, "\"%s\" does not apply to job \"%s\", whose state is %s", steering->command,
                 report_id(status), job_state_name(report_state(status)));
    return error_hint(error, "%s", hint);
}

static int check_has_cutover(const Folder *folder, Error *error) {
    if (json_is_true(json_at(folder->report, "job", "has_cutover")))
        return 0;
    error_format(error, -EINVAL, "job \"%s\" has no \"cutover\" key", report_id(folder->report));
    return error_hint(error, "Only a job that names an alias there can switch it.");
}

int steer_supervised(Folder *folder, const Steering *steering, Error *error) {
    Progress *progress = &folder->page->progress;
    bool paused = report_state(folder->report) == JOB_PAUSED;
    if (steering->job.data)
        return refuse(folder, steering, "--job needs a job that has stopped. Cancel it first.", error);

    if (is(steering, "cancel"))
        progress->demand = DEMAND_CANCEL;
    else if (is(steering, "rethrottle"))
        progress->rate = steering->rate;
    else if (progress->demand == DEMAND_CANCEL)
        return refuse(folder, steering, "It is being cancelled. Try again once it has stopped.", error);
    else if (is(steering, "pause"))
        progress->demand = DEMAND_PAUSE;
    else if (is(steering, "resume"))
        progress->demand = DEMAND_NONE;
    else if (!is(steering, "cutover") || folder_task(folder) != TASK_RUN)
        return refuse(folder, steering, "Wait until it has finished, or cancel it first.", error);
    else if (paused)
        return refuse(folder, steering, "Resume it first.", error);
    else if (check_has_cutover(folder, error) < 0)
        return error->code;
    else
        progress->cutover_requested = true;

    page_sync(folder->page);
    record_action(folder, steering);
    return 0;
}

void steer_requeue(Folder *folder, Demand demand) {
    folder->page->progress.demand = demand;
    page_sync(folder->page);
    report_set_state(folder->report, JOB_QUEUED);
    if (folder_task(folder) == TASK_RUN) {
        json_object_update_new(folder->report, json_pack("{sn sn sn}", "exit_code", "error", "hint"));
        json_object_del(folder->report, "finished_at");
    }
}

static int resume(Folder *folder, const Steering *steering, const Job *job, Error *error) {
    if (job) {
        int r = folder_store_job(folder->path, steering->job, job, error);
        if (r < 0)
            return r;
        folder_describe_job(folder, job);
    } else if (!json_at(folder->report, "job"))
        return refuse(folder, steering, "It never was a valid job. Mend the file and submit it again.",
                      error);
    steer_requeue(folder, DEMAND_NONE);
    return 0;
}

static int begin_later_task(Folder *folder, const Steering *steering, Error *error) {
    JobState state = report_state(folder->report);
    if (!json_at(folder->report, "started_at"))
        return refuse(folder, steering, "It never ran.", error);
    int r = (is(steering, "cutover") || is(steering, "rollback")) && !steering->job.data
                ? check_has_cutover(folder, error)
                : 0;
    if (r == 0)
        r = folder_store_stand_in(folder, steering->job, error);
    if (r < 0)
        return r;
    json_object_set_new(folder->report, "task",
                        json_pack("{ss sb ss}", "name", steering->command, "force", steering->force,
                                  "state_before", job_state_name(state)));
    steer_requeue(folder, DEMAND_NONE);
    return 0;
}

static int change_resting(Folder *folder, const Steering *steering, const Job *job, Error *error) {
    JobState state = report_state(folder->report);
    bool later_task = task_named(steering->command) != TASK_COUNT;
    if (later_task && job_state_is_final(state))
        return begin_later_task(folder, steering, error);
    if (job_state_is_completed(state))
        return refuse(folder, steering, "To copy again, submit it as a new job.", error);
    if (is(steering, "resume"))
        return resume(folder, steering, job, error);
    if (is(steering, "pause") && job_state_is_final(state))
        return refuse(folder, steering, "It has already stopped.", error);
    if (is(steering, "cancel") || is(steering, "pause")) {
        if (state != JOB_PAUSED || is(steering, "cancel"))
            steer_requeue(folder, is(steering, "cancel") ? DEMAND_CANCEL : DEMAND_PAUSE);
        return 0;
    }
    if (!is(steering, "rethrottle"))
        return refuse(folder, steering,
                      state == JOB_QUEUED ? "Wait until it has run." : "Resume or cancel it first.", error);
    folder->page->progress.rate = steering->rate;
    return 0;
}

int steer_resting(Folder *folder, const Steering *steering, Error *error) {
    _cleanup_(job_freep) Job *job = NULL;
    int r = steering->job.data ? steer_parse_job(steering->job, steering->job_name, &job, error) : 0;
    if (r == 0)
        r = change_resting(folder, steering, job, error);
    if (r < 0)
        return r;
    record_action(folder, steering);
    return folder_save(folder, error);
}
