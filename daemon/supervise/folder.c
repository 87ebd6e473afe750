#include "supervise/folder.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"
#include "state/rejects.h"
#include "state/state.h"

#define STAND_IN_FILE "task.private"
#define ROOM_FILE "report.room"
#define ROOM_SIZE (128 * KIB)

static char *path_in(const char *folder, const char *name) {
    return xasprintf("%s/%s", folder, name);
}

static bool has_file(const char *folder, const char *name) {
    _cleanup_free_ char *path = path_in(folder, name);
    return access(path, F_OK) == 0;
}

static void remove_file(const char *folder, const char *name) {
    _cleanup_free_ char *path = path_in(folder, name);
    (void)unlink(path);
}

static int store_file(const char *folder, const char *name, Slice contents, mode_t mode, Error *error) {
    _cleanup_free_ char *path = path_in(folder, name);
    return file_replace(path, contents, mode, error);
}

char *folder_id_for(const char *file_name) {
    Slice name = slice_of(basename(file_name));
    if (name.size > strlen(".json") && strcasecmp(name.data + name.size - strlen(".json"), ".json") == 0)
        name.size -= strlen(".json");

    _cleanup_(buffer_done) Buffer printable = {0};
    buffer_append_printable(&printable, name);
    Slice id = buffer_slice(&printable);
    id.size = MIN(id.size, FOLDER_ID_SIZE);
    while (id.size > 0 && id.size < printable.size && (id.data[id.size] & 0xc0) == 0x80)
        id.size--; /* back to the start of a character */

    /* A leading dot would hide the folder, and a leading dash would read as an option. */
    char *text = id.size > 0 ? xstrndup(id.data, id.size) : xstrdup("job");
    if (text[0] == '.' || text[0] == '-')
        text[0] = '_';
    return text;
}

int folder_open(const char *path, json_t *report, Folder **ret_folder, Error *error) {
    _cleanup_(folder_closep) Folder *folder = xmalloc(sizeof *folder);
    *folder = (Folder){.path = xstrdup(path), .report = report, .lock_fd = -1};
    int r = report ? 0 : report_load(path, &folder->report, error);
    if (r < 0)
        return r;

    bool blank;
    r = page_open(path, &folder->page, &blank, error);
    if (r < 0)
        return r;
    if (blank)
        report_restore_page(folder->report, folder->page);

    _cleanup_free_ char *lock_path = path_in(path, PAGE_FILE);
    folder->lock_fd = open(lock_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (folder->lock_fd < 0)
        return error_from_errno(error, "could not open \"%s\": %m", lock_path);
    *ret_folder = TAKE_PTR(folder);
    return 0;
}

void folder_close(Folder *folder) {
    if (!folder)
        return;
    closep(&folder->lock_fd);
    page_close(folder->page);
    json_decref(folder->report);
    free(folder->path);
    free(folder);
}

int folder_lock(Folder *folder, Error *error) {
    if (fcntl(folder->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return 0;
    if (errno != EAGAIN)
        return error_from_errno(error, "could not lock \"%s\": %m", folder->path);
    error_format(error, -EBUSY, "the job in \"%s\" is already running", folder->path);
    return error_hint(error, "See it with \"reindexctl watch --state %s\".", folder->path);
}

int folder_save(Folder *folder, Error *error) {
    report_count(folder->report, folder->page);
    return report_save(folder->path, folder->report, error);
}

int folder_store_job(const char *path, Slice text, const Job *job, Error *error) {
    int r = store_file(path, FOLDER_PRIVATE_FILE, text, 0600, error);
    return r < 0 || !job ? r : store_file(path, FOLDER_JOB_FILE, slice_of(job->redacted), 0640, error);
}

int folder_store_stand_in(const Folder *folder, Slice text, Error *error) {
    if (text.data)
        return store_file(folder->path, STAND_IN_FILE, text, 0600, error);
    remove_file(folder->path, STAND_IN_FILE);
    return 0;
}

int folder_read_job(const Folder *folder, Buffer *ret_text, Error *error) {
    const char *name = FOLDER_JOB_FILE;
    if (folder_task(folder) != TASK_RUN && has_file(folder->path, STAND_IN_FILE))
        name = STAND_IN_FILE;
    else if (has_file(folder->path, FOLDER_PRIVATE_FILE))
        name = FOLDER_PRIVATE_FILE;
    else if (json_is_true(json_at(folder->report, "job", "has_secrets"))) {
        error_format(error, -EINVAL, "the job's credentials were erased when it completed");
        return error_hint(error, "Give the job file again with --job FILE.");
    }
    _cleanup_free_ char *path = path_in(folder->path, name);
    return file_read(path, LIMIT_JOB_SIZE, ret_text, error);
}

void folder_describe_job(Folder *folder, const Job *job) {
    json_object_set_new(
        folder->report, "job",
        json_pack("{so so so sb sb}", "name", json_printable(job->name), "source",
                  json_printable(job->source.file ? job->source.file : job->source.expression), "dest",
                  json_printable(job->dest.file ? job->dest.file : job->dest.index), "has_cutover",
                  job_has_cutover(job), "has_secrets", job->has_secrets));
    folder->page->progress.rate = 0;
    json_object_set_new(folder->report, "requests_per_second", json_real(job->requests_per_second));
}

void folder_reserve_room(const Folder *folder) {
    _cleanup_free_ char *path = path_in(folder->path, ROOM_FILE);
    _cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0)
        (void)posix_fallocate(fd, 0, ROOM_SIZE);
}

void folder_release_room(const Folder *folder) {
    remove_file(folder->path, ROOM_FILE);
}

void folder_tidy(const Folder *folder) {
    JobState state = report_state(folder->report);
    if (job_state_is_final(state))
        remove_file(folder->path, STAND_IN_FILE);
    if (job_state_is_completed(state))
        remove_file(folder->path, FOLDER_PRIVATE_FILE);
}

static bool is_job_file(const char *name) {
    /* The endings cover SQLite's side files and replacements that a crash cut short. */
    static const char *const patterns[] = {STATE_FILE "*",          REJECTS_FILE "*",  FOLDER_JOB_FILE "*",
                                           FOLDER_PRIVATE_FILE "*", STAND_IN_FILE "*", ROOM_FILE};
    for (size_t i = 0; i < ELEMENTSOF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

int folder_clear(const char *path, Error *error) {
    json_auto_t *names = NULL;
    int r = directory_list(path, &names, error);
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        _cleanup_free_ char *file = path_in(path, name);
        if (is_job_file(name) && unlink(file) < 0)
            return error_from_errno(error, "could not remove \"%s\": %m", file);
    }
    return r;
}

int folder_remove(const char *path, Error *error) {
    int r = folder_clear(path, error);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    remove_file(path, REPORT_FILE);
    remove_file(path, PAGE_FILE);
    if (rmdir(path) < 0 && errno != ENOENT)
        return error_from_errno(error, "could not remove \"%s\": %m", path);
    return 0;
}

Task folder_task(const Folder *folder) {
    Task task = task_named(json_string_value(json_at(folder->report, "task", "name")));
    return task == TASK_COUNT ? TASK_RUN : task;
}

json_t *folder_status(const Folder *folder) {
    json_t *status = json_copy(folder->report);
    if (job_state_is_final(report_state(status)))
        return status;
    report_count(status, folder->page);
    if (report_state(status) == JOB_RUNNING)
        report_add_live(status, folder->page);
    return status;
}
