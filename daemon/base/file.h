/* Whole files, read with a cap and replaced durably. */
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

static inline void closep(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}
#define _cleanup_close_ _cleanup_(closep)

/* Both append to `ret_contents`, and fail with -EFBIG past `limit` bytes. `name` is for messages. */
int file_read_fd(int fd, const char *name, size_t limit, Buffer *ret_contents, Error *error);
int file_read(const char *path, size_t limit, Buffer *ret_contents, Error *error);

int file_write_fd(int fd, const char *name, Slice bytes, Error *error);

/* After a crash the path holds the old contents or the new, whole. */
int file_replace(const char *path, Slice contents, mode_t mode, Error *error);

/* The same, for contents that `fill` writes piece by piece. */
typedef int (*FileFill)(void *context, int fd, const char *path, Error *error);
int file_replace_with(const char *path, FileFill fill, void *context, mode_t mode, Error *error);

/* Makes the creation, renaming or removal of `path` durable. */
int file_sync_parent(const char *path, Error *error);
