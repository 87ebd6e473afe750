#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"

int file_read_fd(int fd, const char *name, size_t limit, Buffer *ret_contents, Error *error) {
    for (size_t total = 0; total <= limit;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(ret_contents, 64 * KIB), 64 * KIB));
        if (size < 0)
            return error_from_errno(error, "could not read \"%s\": %m", name);
        if (size == 0)
            return 0;
        ret_contents->size += (size_t)size;
        total += (size_t)size;
    }
    return error_set(error, -EFBIG, "\"%s\" is larger than the limit of %zu bytes", name, limit);
}

int file_read(const char *path, size_t limit, Buffer *ret_contents, Error *error) {
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "could not open \"%s\": %m", path);
    return file_read_fd(fd, path, limit, ret_contents, error);
}

int file_write_fd(int fd, const char *name, Slice bytes, Error *error) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.size - done));
        if (size < 0)
            return error_from_errno(error, "could not write \"%s\": %m", name);
        done += (size_t)size;
    }
    return 0;
}

static int write_slice(void *contents, int fd, const char *path, Error *error) {
    return file_write_fd(fd, path, *(const Slice *)contents, error);
}

int file_replace(const char *path, Slice contents, mode_t mode, Error *error) {
    return file_replace_with(path, write_slice, &contents, mode, error);
}

int file_replace_with(const char *path, FileFill fill, void *context, mode_t mode, Error *error) {
    _cleanup_free_ char *temporary = xasprintf("%s.XXXXXX", path);
    _cleanup_close_ int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "could not create \"%s\": %m", path);

    int r = fill(context, fd, path, error);
    if (r == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(temporary, path) < 0))
        r = error_from_errno(error, "could not write \"%s\": %m", path);
    if (r < 0) {
        unlink(temporary);
        return r;
    }
    return file_sync_parent(path, error);
}

int file_sync_parent(const char *path, Error *error) {
    _cleanup_free_ char *copy = xstrdup(path);
    const char *parent = dirname(copy);
    _cleanup_close_ int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) < 0)
        return error_from_errno(error, "could not sync folder \"%s\": %m", parent);
    return 0;
}
