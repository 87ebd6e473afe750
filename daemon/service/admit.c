#include "service/admit.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/memory.h"
#include "supervise/steer.h"
#include "supervise/verdict.h"

int admit_read_file(const char *path, const char *name, Buffer *ret_text, struct stat *ret_status,
                    Error *error) {
    if (lstat(path, ret_status) < 0)
        return error_from_errno(error, "could not read job \"%s\": %m", name);
    _cleanup_close_ int fd = -1;
    if (S_ISREG(ret_status->st_mode)) {
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0 || fstat(fd, ret_status) < 0) {
            (void)error_from_errno(error, "could not read job \"%s\": %m", name);
            return error_hint(error,
                              "Make it readable by the service's group, or use \"reindexctl submit\".");
        }
    }
    if (!S_ISREG(ret_status->st_mode))
        return error_set(error, -ENOTSUP, "\"%s\" is no regular file", name);
    return file_read_fd(fd, name, LIMIT_JOB_SIZE, ret_text, error);
}

/* Without a text nothing is stored; with a refusal the job has failed already. */
static int create(const char *path, Slice text, const Job *job, const Error *refusal, json_t *submitted,
                  Folder **ret_folder, Error *error) {
    _cleanup_(folder_closep) Folder *folder = NULL;
    int r = folder_open(path, report_new(basename(path), submitted), &folder, error);
    if (r < 0 || (text.data && (r = folder_store_job(path, text, job, error)) < 0))
        return r;
    if (job)
        folder_describe_job(folder, job);
    if (refusal) {
        report_set_state(folder->report, JOB_FAILED);
        report_set_outcome(folder->report, EXIT_INVALID, refusal);
    }
    r = folder_save(folder, error);
    if (r < 0)
        return r;

    json_t *fields = report_log_fields(report_id(folder->report), NULL);
    json_object_set(fields, "JOB_SUBMITTER", json_at(submitted, "by"));
    json_object_set(fields, "JOB_SOURCE", json_at(folder->report, "job", "source"));
    json_object_set(fields, "JOB_DEST", json_at(folder->report, "job", "dest"));
    log_event(LOG_NOTICE, EVENT_JOB_SUBMITTED, fields, "submitted by %s (%s)",
              json_string_value(json_at(submitted, "by")), json_string_value(json_at(submitted, "via")));
    if (refusal)
        verdict_log(folder, TASK_RUN, ENDING_FAILED, refusal);
    *ret_folder = TAKE_PTR(folder);
    return 0;
}

int admit_submitted(const char *path, Slice text, const Job *job, json_t *submitted, Folder **ret_folder,
                    Error *error) {
    return create(path, text, job, NULL, submitted, ret_folder, error);
}

/* The file is read again because its writer may still have had it open when it was claimed. */
static int admit_file(const char *path, const char *file, const char *via, const Config *config,
                      Folder **ret_folder, Error *error) {
    _cleanup_free_ char *name = xasprintf("%s.json", basename(path));
    _cleanup_(buffer_done) Buffer text = {0};
    _cleanup_(job_freep) Job *job = NULL;
    struct stat status = {0};
    Error refusal;
    int r = admit_read_file(file, name, &text, &status, &refusal);
    Slice stored = r == 0 ? buffer_slice(&text) : (Slice){0};
    if (r == 0)
        r = steer_parse_job(stored, name, &job, &refusal);
    if (r == 0)
        r = job_check(job, config, &refusal);
    return create(path, stored, job, r < 0 ? &refusal : NULL, steer_identity(status.st_uid, via), ret_folder,
                  error);
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

int admit_folder(const char *path, const Config *config, Folder **ret_folder, Error *error) {
    _cleanup_free_ char *dropped = xasprintf("%s/" ADMIT_DROPPED_FILE, path);
    _cleanup_free_ char *stored = xasprintf("%s/" FOLDER_PRIVATE_FILE, path);
    _cleanup_free_ char *redacted = xasprintf("%s/" FOLDER_JOB_FILE, path);
    int r = folder_open(path, NULL, ret_folder, error);
    bool no_report = r == -ENOENT || r == -EBADMSG;
    if (no_report && exists(dropped))
        r = admit_file(path, dropped, "spool", config, ret_folder, error);
    else if (no_report && (exists(stored) || exists(redacted)))
        r = admit_file(path, exists(stored) ? stored : redacted, "recovery", config, ret_folder, error);
    if (r == 0 && exists(stored))
        (void)unlink(dropped);
    return r;
}
