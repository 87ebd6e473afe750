#include "service/requests.h"

#include "base/memory.h"
#include "service/admit.h"
#include "supervise/control.h"

#define FINISHED_LISTED 20
#define VIA "socket"

static const char *header_text(const Request *request, const char *key) {
    return json_string_value(json_at(request->header, key));
}

static json_t *summary_of(const Entry *entry) {
    static const char *const keys[] = {
        "phase",      "took",       "expected",     "total",       "rejected",
        "verified",   "submitted",  "started_at",   "finished_at", "error",
        "lag_millis", "bottleneck", "seconds_left", "obstacle",    "documents_per_second"};
    json_t *summary = json_pack("{ss ss}", "id", entry->id, "state", job_state_name(entry_state(entry)));
    json_auto_t *status = NULL;
    if (entry_status(entry, &status, &(Error){0}) == 0)
        for (size_t i = 0; i < ELEMENTSOF(keys); i++)
            json_object_set(summary, keys[i], json_at(status, keys[i]));
    return summary;
}

static json_t *list_jobs(const Queue *queue, bool all) {
    size_t finished = queue->counts[SHELF_FINISHED];
    size_t left_out = all ? 0 : finished - MIN(finished, FINISHED_LISTED);
    json_t *jobs = json_array();
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        size_t position = 0;
        const Entry *entry;
        TAILQ_FOREACH (entry, &queue->shelves[shelf], link)
            if (shelf != SHELF_FINISHED || position++ >= left_out)
                json_array_append_new(jobs, summary_of(entry));
    }
    return json_pack("{so sI}", "jobs", jobs, "left_out", (json_int_t)left_out);
}

static int submit(Queue *queue, const Request *request, Entry **ret_entry, Error *error) {
    const char *name = header_text(request, "job_name");
    const char *wanted = header_text(request, "id");
    if (!name)
        return error_set(error, -EINVAL, "the request holds no job");
    _cleanup_(job_freep) Job *job = NULL;
    _cleanup_free_ char *id = NULL;
    int r = steer_parse_job(request->job, name, &job, error);
    if (r < 0 || (r = job_check(job, queue->config, error)) < 0)
        return r;

    Folder *folder = NULL;
    r = spool_claim_id(queue->spool, wanted ? wanted : name, &id, error);
    if (r == 0) {
        _cleanup_free_ char *path = spool_path(queue->spool, PLACE_ACTIVE, id);
        r = admit_submitted(path, request->job, job, steer_identity(request->user, VIA), &folder, error);
        if (r < 0)
            (void)spool_remove(queue->spool, PLACE_ACTIVE, id, &(Error){0});
    }
    if (r < 0)
        return error_hint(error, "The job was not queued. Submit it again once the spool can be written.");
    *ret_entry = queue_add(queue, id, folder);
    return 0;
}

static int steer(Entry *entry, const Request *request, Error *error) {
    Steering steering = {
        .command = header_text(request, "command"),
        .rate = json_number_value(json_at(request->header, "rate")),
        .force = json_is_true(json_at(request->header, "force")),
        .job = request->job,
        .job_name = header_text(request, "job_name"),
        .user = request->user,
        .via = VIA,
    };
    int r = steer_check(&steering, error);
    return r < 0 ? r : queue_steer(entry, &steering, error);
}

int request_answer(Queue *queue, const Request *request, json_t **ret_result, Error *error) {
    const char *command = header_text(request, "command");
    const char *id = header_text(request, "id");
    if (json_integer_value(json_at(request->header, "protocol")) != CONTROL_PROTOCOL || !command) {
        error_format(error, -EPROTO, "reindexd " REINDEXD_VERSION " does not understand this request");
        return error_hint(error, "After an upgrade, restart the service.");
    }

    bool asks = strcmp(command, "status") == 0;
    if (asks && !id) {
        *ret_result = list_jobs(queue, json_is_true(json_at(request->header, "all")));
        return 0;
    }
    int r = 0;
    Entry *entry = id ? queue_find(queue, id) : NULL;
    if (strcmp(command, "submit") == 0)
        r = submit(queue, request, &entry, error);
    else if (!entry) {
        error_format(error, -EINVAL, "there is no job \"%s\"", id ? id : "");
        return error_hint(error, "\"reindexctl status --all\" lists the jobs.");
    } else if (!asks)
        r = steer(entry, request, error);
    return r < 0 ? r : entry_status(entry, ret_result, error);
}

const Entry *request_awaited_job(const Queue *queue, const Request *request) {
    const char *id = header_text(request, "id");
    const Entry *entry = id && json_is_true(json_at(request->header, "wait")) ? queue_find(queue, id) : NULL;
    return entry && entry->shelf != SHELF_FINISHED ? entry : NULL;
}
