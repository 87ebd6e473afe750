#include "endpoints/file_output.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/memory.h"

#define STATE_KEY "file_sink"
#define DRAFT_PREFIX ".%.200s.reindexd-"
#define TOKEN_DIGITS 16

/* Writing back as the file grows keeps each checkpoint's sync short. */
#define FLUSH_STEP ((int64_t)(8 * MIB))

static int stat_file(const JobFile *file, struct stat *ret_status) {
    return fstatat(file->folder, file->name, ret_status, AT_SYMLINK_NOFOLLOW);
}

/* Returns whether there is a file to replace. */
static int check_replaceable(const Job *job, const JobFile *file, struct stat *ret_status, Error *error) {
    if (stat_file(file, ret_status) < 0)
        return errno == ENOENT ? 0 : error_from_errno(error, "could not write \"%s\": %m", file->path);
    if (!S_ISREG(ret_status->st_mode))
        return error_set(error, -EINVAL, "\"%s\" exists and is not a regular file", file->path);
    if (ret_status->st_size == 0 || job->dest.overwrite)
        return 1;
    error_format(error, -EEXIST, "\"%s\" already exists", file->path);
    return error_hint(error,
                      "Choose another name, or allow replacing it with \"overwrite\": true in \"dest\".");
}

int file_output_check(const Job *job, const Config *config, const JobFile *file, Error *error) {
    struct stat status;
    struct stat source_status;
    _cleanup_(job_file_done) JobFile source = {0};
    int r = job->source.file ? job_file_open(config, job->source.file, &source, error) : 0;
    if (r < 0)
        return r;
    if (source.path && stat_file(file, &status) == 0 && stat_file(&source, &source_status) == 0 &&
        status.st_dev == source_status.st_dev && status.st_ino == source_status.st_ino) {
        error_format(error, -EINVAL, "\"%s\" is both the source and the destination", file->path);
        return error_hint(error, "Write to another file.");
    }
    if (faccessat(file->folder, ".", W_OK, AT_EACCESS) < 0)
        return error_from_errno(error, "could not write \"%s\": %m", file->path);
    r = check_replaceable(job, file, &status, error);
    return MIN(r, 0);
}

static int sync_folder(const FileOutput *output, Error *error) {
    _cleanup_close_ int folder = openat(output->file.folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || fsync(folder) < 0)
        return error_from_errno(error, "could not sync the folder of \"%s\": %m", output->file.path);
    return 0;
}

static int refuse_busy(const FileOutput *output, Error *error) {
    error_format(error, -EBUSY, "another job is writing \"%s\"", output->file.path);
    return error_hint(error, "Wait for it, or choose another name.");
}

static int refuse_changed(const FileOutput *output, const char *how, Error *error) {
    error_format(error, -ESTALE, "what this job wrote to \"%s\" has been %s", output->file.path, how);
    return error_hint(error, "Start afresh: run with --fresh, or submit the job again.");
}

static void close_listing(DIR **listing) {
    if (*listing)
        closedir(*listing);
}

/* Jobs that were given up leave their drafts behind, and those can be large. */
static int remove_old_drafts(const FileOutput *output, Error *error) {
    int folder = openat(output->file.folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _cleanup_(close_listing) DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing)
        return error_from_errno(error, "could not list the folder of \"%s\": %m", output->file.path);

    size_t size = strlen(output->draft);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strlen(entry->d_name) != size || strncmp(entry->d_name, output->draft, size - TOKEN_DIGITS) != 0)
            continue;
        _cleanup_close_ int fd =
            openat(folder, entry->d_name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0)
            return refuse_busy(output, error);
        if (fd >= 0)
            unlinkat(folder, entry->d_name, 0);
    }
    return 0;
}

static void name_draft(FileOutput *output) {
    free(output->draft);
    output->draft =
        xasprintf(DRAFT_PREFIX "%0*" PRIx64, output->file.name, TOKEN_DIGITS, (uint64_t)output->token);
}

static int create_draft(FileOutput *output, const Config *config, Error *error) {
    if (getrandom(&output->token, sizeof output->token, 0) < 0)
        return error_from_errno(error, "could not get random bytes: %m");
    name_draft(output);
    int r = file_output_check(output->job, config, &output->file, error);
    if (r < 0 || (r = remove_old_drafts(output, error)) < 0)
        return r;

    /* Replacing a file must not open its contents to more readers. */
    struct stat status;
    mode_t mode = stat_file(&output->file, &status) == 0 ? (status.st_mode & 0666) | S_IWUSR : 0666;
    output->fd = openat(output->file.folder, output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (output->fd < 0 || fstat(output->fd, &status) < 0)
        return error_from_errno(error, "could not create \"%s\": %m", output->file.path);
    output->inode = (int64_t)status.st_ino;
    return sync_folder(output, error);
}

/* Returns 0 if the job has neither a draft nor a published file. */
static int reopen(FileOutput *output, struct stat *ret_status, Error *error) {
    const int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    output->fd = openat(output->file.folder, output->draft, flags);
    if (output->fd < 0 && errno == ENOENT) {
        if (stat_file(&output->file, ret_status) < 0 || (int64_t)ret_status->st_ino != output->inode)
            return 0;
        output->published = true;
        output->fd = openat(output->file.folder, output->file.name, flags);
    }
    if (output->fd < 0 || fstat(output->fd, ret_status) < 0)
        return error_from_errno(error, "could not open \"%s\": %m", output->file.path);
    return 1;
}

static int resume(FileOutput *output, const json_t *record, Error *error) {
    output->token = json_integer_value(json_at(record, "token"));
    output->inode = json_integer_value(json_at(record, "inode"));
    output->extent = output->synced = output->flushing = json_integer_value(json_at(record, "extent"));
    name_draft(output);

    struct stat status = {0};
    int r = reopen(output, &status, error);
    if (r < 0)
        return r;
    bool tail_is_ours = !output->published || json_is_true(json_at(record, "growing"));
    if (r > 0 && (status.st_size == output->extent || (status.st_size > output->extent && tail_is_ours))) {
        output->inode = (int64_t)status.st_ino;
        return 0;
    }
    return refuse_changed(output, r > 0 ? "changed" : "removed or replaced", error);
}

static int record_now(FileOutput *output, Error *error) {
    LOCK_SCOPE(state_mutex(output->state));
    int r = file_output_save(output, error);
    return r < 0 ? r : state_commit(output->state, error);
}

int file_output_open(FileOutput *output, const Job *job, const Config *config, State *state, Error *error) {
    *output = (FileOutput){.job = job, .state = state, .fd = -1};
    json_auto_t *record = NULL;
    int r = job_file_open(config, job->dest.file, &output->file, error);
    if (r < 0 || (r = state_get(state, STATE_KEY, &record, error)) < 0)
        return r;

    r = json_integer_value(json_at(record, "extent")) > 0 ? resume(output, record, error)
                                                          : create_draft(output, config, error);
    if (r < 0)
        return r;
    if (flock(output->fd, LOCK_EX | LOCK_NB) < 0)
        return refuse_busy(output, error);
    if (ftruncate(output->fd, output->extent) < 0 || lseek(output->fd, output->extent, SEEK_SET) < 0)
        return error_from_errno(error, "could not write \"%s\": %m", output->file.path);
    return 0;
}

void file_output_close(FileOutput *output) {
    if (output->fd >= 0) {
        if (!output->published && output->extent == 0)
            unlinkat(output->file.folder, output->draft, 0);
        close(output->fd);
    }
    free(output->draft);
    job_file_done(&output->file);
}

int file_output_append(FileOutput *output, Slice bytes, Error *error) {
    int r = 0;
    if (output->published && !output->growing) {
        output->growing = true;
        r = record_now(output, error);
    }
    if (r < 0 || (r = file_write_fd(output->fd, output->file.path, bytes, error)) < 0)
        return r == -ENOSPC || r == -EDQUOT ? error_hint(error, "Free some space, and resume the job.") : r;

    output->extent += (int64_t)bytes.size;
    if (output->extent - output->flushing >= FLUSH_STEP) {
        sync_file_range(output->fd, output->flushing, output->extent - output->flushing,
                        SYNC_FILE_RANGE_WRITE);
        output->flushing = output->extent;
    }
    return 0;
}

int file_output_save(FileOutput *output, Error *error) {
    /* The kernel reports lost writes once, so a second sync would succeed without them. */
    if (output->sync_errno == 0 && output->synced < output->extent && fdatasync(output->fd) < 0)
        output->sync_errno = errno;
    if (output->sync_errno != 0) {
        errno = output->sync_errno;
        return error_from_errno(error, "could not write \"%s\": %m", output->file.path);
    }
    output->synced = output->extent;
    json_auto_t *record =
        json_pack("{sI sI sI sb}", "token", (json_int_t)output->token, "inode", (json_int_t)output->inode,
                  "extent", (json_int_t)output->extent, "growing", output->growing);
    return state_put(output->state, STATE_KEY, record, error);
}

int file_output_publish(FileOutput *output, Error *error) {
    output->growing = false;
    int r = record_now(output, error);
    if (r < 0 || output->published)
        return r;

    struct stat status;
    const JobFile *file = &output->file;
    if (fstat(output->fd, &status) < 0 || status.st_nlink == 0 || status.st_size != output->extent)
        return refuse_changed(output, "changed or removed", error);
    int replaces = check_replaceable(output->job, file, &status, error);
    if (replaces < 0)
        return replaces;
    r = renameat2(file->folder, output->draft, file->folder, file->name, replaces ? 0 : RENAME_NOREPLACE);
    if (r < 0 && errno == EINVAL) /* NFS does not know the flag */
        r = renameat(file->folder, output->draft, file->folder, file->name);
    if (r < 0)
        return error_from_errno(error, "could not write \"%s\": %m", file->path);
    output->published = true;
    return sync_folder(output, error);
}
