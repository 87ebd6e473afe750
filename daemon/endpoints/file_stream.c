#include "endpoints/file_stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/gzip.h"
#include "base/stop.h"

#define CHUNK (64 * KIB)

static void make_stamp(const struct stat *status, char *stamp, size_t size) {
    (void)snprintf(stamp, size, "%" PRIu64 " %" PRId64 " %" PRId64 ".%09ld", (uint64_t)status->st_ino,
                   (int64_t)status->st_size, (int64_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

int file_stream_open(FileStream *stream, const Config *config, const char *path, Error *error) {
    *stream = (FileStream){.fd = -1};
    int r = job_file_open(config, path, &stream->file, error);
    if (r < 0)
        return r;

    struct stat status;
    stream->fd =
        openat(stream->file.folder, stream->file.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (stream->fd < 0 || fstat(stream->fd, &status) < 0)
        return error_from_errno(error, "could not open \"%s\": %m", stream->file.path);
    if (!S_ISREG(status.st_mode)) {
        error_format(error, -EINVAL, "\"%s\" is not a regular file", stream->file.path);
        return error_hint(error, "A job reads its source more than once. Save the documents to a file.");
    }
    stream->size = status.st_size;
    make_stamp(&status, stream->stamp, sizeof stream->stamp);
    posix_fadvise(stream->fd, 0, 0, POSIX_FADV_SEQUENTIAL);

    unsigned char magic[2];
    if (pread(stream->fd, magic, sizeof magic, 0) == sizeof magic && magic[0] == 0x1F && magic[1] == 0x8B) {
        if (inflateInit2(&stream->inflater, GZIP_WINDOW_BITS) != Z_OK)
            return error_set(error, -ENOMEM, "could not decompress \"%s\": %m", stream->file.path);
        stream->gzip = true;
    }
    return 0;
}

void file_stream_close(FileStream *stream) {
    if (stream->gzip)
        inflateEnd(&stream->inflater);
    if (stream->fd >= 0)
        close(stream->fd);
    buffer_done(&stream->compressed);
    job_file_done(&stream->file);
}

static int check_unchanged(const FileStream *stream, Error *error) {
    struct stat status;
    if (fstat(stream->fd, &status) < 0)
        return error_from_errno(error, "could not read \"%s\": %m", stream->file.path);
    char stamp[sizeof stream->stamp];
    make_stamp(&status, stamp, sizeof stamp);
    if (strcmp(stamp, stream->stamp) == 0)
        return 0;
    error_format(error, -ESTALE, "\"%s\" changed while it was being read", stream->file.path);
    return error_hint(error, "Resume the job once nothing writes to the file.");
}

static int read_plain(FileStream *stream, size_t size, Buffer *bytes, Error *error) {
    ssize_t got = TEMP_FAILURE_RETRY(pread(stream->fd, buffer_reserve(bytes, size), size, stream->consumed));
    if (got < 0)
        return error_from_errno(error, "could not read \"%s\": %m", stream->file.path);
    bytes->size += (size_t)got;
    stream->consumed += got;
    return got > 0 ? 1 : check_unchanged(stream, error);
}

static int refuse_gzip(const FileStream *stream, const char *cause, Error *error) {
    error_format(error, -EBADMSG, "could not decompress \"%s\" at byte %" PRId64 ": %s", stream->file.path,
                 stream->consumed - stream->inflater.avail_in, cause);
    return error_hint(error, "The file is damaged. Get a whole copy, and resume the job.");
}

/* Unlike gzread(), this does not pass over damage between two members as if the file ended there. */
static int read_gzip(FileStream *stream, size_t size, Buffer *bytes, Error *error) {
    z_stream *inflater = &stream->inflater;
    inflater->next_out = (Bytef *)buffer_reserve(bytes, size);
    inflater->avail_out = (uInt)size;
    while (inflater->avail_out == size) {
        if (inflater->avail_in == 0) {
            stream->compressed.size = 0;
            int r = read_plain(stream, CHUNK, &stream->compressed, error);
            if (r <= 0)
                return r == 0 && stream->within_member ? refuse_gzip(stream, "it breaks off", error) : r;
            inflater->next_in = (Bytef *)stream->compressed.data;
            inflater->avail_in = (uInt)stream->compressed.size;
        }
        int status = inflate(inflater, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return refuse_gzip(stream, inflater->msg ? inflater->msg : zError(status), error);
        stream->within_member = status == Z_OK;
        if (status == Z_STREAM_END)
            inflateReset(inflater);
    }
    bytes->size += size - inflater->avail_out;
    return 1;
}

int file_stream_read(FileStream *stream, size_t size, Buffer *ret_bytes, Error *error) {
    size_t before = ret_bytes->size;
    int r = (stream->gzip ? read_gzip : read_plain)(stream, size, ret_bytes, error);
    stream->offset += (int64_t)(ret_bytes->size - before);
    return r;
}

int file_stream_seek(FileStream *stream, int64_t offset, Error *error) {
    if (!stream->gzip) {
        stream->consumed = stream->offset = offset;
        return 0;
    }
    inflateReset(&stream->inflater);
    stream->inflater.avail_in = 0;
    stream->consumed = stream->offset = 0;

    _cleanup_(buffer_done) Buffer skipped = {0};
    int r = 1;
    while (r > 0 && stream->offset < offset && (r = stop_check(error)) == 0) {
        skipped.size = 0;
        r = file_stream_read(stream, MIN(CHUNK, (size_t)(offset - stream->offset)), &skipped, error);
    }
    return MIN(r, 0);
}
