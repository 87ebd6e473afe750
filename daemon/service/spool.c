#include "service/spool.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"
#include "supervise/folder.h"

#define FOLDER_MODE 0750
#define DROP_MODE 0770 /* the service's group may hand in jobs */

static const char *const place_names[PLACE_COUNT] = {
    [PLACE_ACTIVE] = "active",     [PLACE_DONE] = "done", [PLACE_FAILED] = "failed",
    [PLACE_INCOMING] = "incoming", [PLACE_TMP] = "tmp",
};

int spool_make_places(const Spool *spool, Error *error) {
    int r = directory_make(spool->path, FOLDER_MODE, error);
    for (Place place = 0; r == 0 && place < PLACE_COUNT; place++) {
        _cleanup_free_ char *path = spool_path(spool, place, NULL);
        r = directory_make(path, place >= PLACE_INCOMING ? DROP_MODE : FOLDER_MODE, error);
    }
    return r;
}

static int prepare(Spool *spool, Error *error) {
    if (spool_make_places(spool, error) < 0)
        return error_hint(error,
                          "Set \"spool\" in the configuration to a directory that this user can write to.");

    spool->lock_fd = open(spool->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->lock_fd >= 0 && flock(spool->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return error_from_errno(error, "could not lock \"%s\": %m", spool->path);
    error_format(error, -EBUSY, "another reindexd is using the spool \"%s\"", spool->path);
    return error_hint(error, "Stop that one, or give this one another \"spool\".");
}

int spool_open(const char *path, Spool **ret_spool, Error *error) {
    Spool *spool = xmalloc(sizeof *spool);
    *spool = (Spool){.path = xstrdup(path), .lock_fd = -1};
    int r = prepare(spool, error);
    if (r < 0)
        spool_close(spool);
    else
        *ret_spool = spool;
    return r;
}

void spool_close(Spool *spool) {
    if (!spool)
        return;
    closep(&spool->lock_fd);
    free(spool->path);
    free(spool);
}

char *spool_path(const Spool *spool, Place place, const char *name) {
    return xasprintf("%s/%s%s%s", spool->path, place_names[place], name ? "/" : "", name ? name : "");
}

Place spool_place_for(JobState state) {
    if (!job_state_is_final(state))
        return PLACE_ACTIVE;
    return job_state_is_completed(state) ? PLACE_DONE : PLACE_FAILED;
}

static char *numbered_id(const char *stem, uint64_t number) {
    return number == 1 ? xstrdup(stem) : xasprintf("%s-%ju", stem, (uintmax_t)number);
}

static bool is_taken(const Spool *spool, const char *stem, uint64_t number) {
    _cleanup_free_ char *id = numbered_id(stem, number);
    for (Place place = 0; place < PLACE_INCOMING; place++) {
        _cleanup_free_ char *path = spool_path(spool, place, id);
        if (lstat(path, &(struct stat){0}) == 0)
            return true;
    }
    return false;
}

/* By doubling and halving, so that the thousandth run of a recurring job needs twenty looks. */
static uint64_t free_number(const Spool *spool, const char *stem) {
    uint64_t taken = 0;
    uint64_t vacant = 1;
    for (; is_taken(spool, stem, vacant); vacant *= 2)
        taken = vacant;
    while (vacant - taken > 1) {
        uint64_t middle = taken + (vacant - taken) / 2;
        *(is_taken(spool, stem, middle) ? &taken : &vacant) = middle;
    }
    return vacant;
}

int spool_claim_id(const Spool *spool, const char *file_name, char **ret_id, Error *error) {
    _cleanup_free_ char *stem = folder_id_for(file_name);
    _cleanup_free_ char *id = numbered_id(stem, free_number(spool, stem));
    _cleanup_free_ char *path = spool_path(spool, PLACE_ACTIVE, id);
    int r = directory_make(path, FOLDER_MODE, error);
    if (r < 0 || (r = file_sync_parent(path, error)) < 0)
        return r;
    *ret_id = TAKE_PTR(id);
    return 0;
}

int spool_rename(const char *from, const char *to, Error *error) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) < 0)
        return error_from_errno(error, "could not move \"%s\" to \"%s\": %m", from, to);
    /* The move has happened, and recovery copes with either side of it. */
    if (file_sync_parent(to, error) == 0)
        (void)file_sync_parent(from, error);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

int spool_remove(const Spool *spool, Place place, const char *id, Error *error) {
    _cleanup_free_ char *path = spool_path(spool, place, id);
    if (nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0 && errno != ENOENT)
        return error_from_errno(error, "could not remove \"%s\": %m", path);
    return 0;
}
