/* The bytes of a source file, decompressed if it is gzip. Not thread-safe. */
#pragma once

#include <zlib.h>

#include "job/job.h"

typedef struct FileStream {
    JobFile file;
    int fd;
    int64_t size;
    char stamp[80];   /* differs once the file has been changed or replaced */
    int64_t consumed; /* of the file itself */
    int64_t offset;   /* of what it gives */

    bool gzip;
    bool within_member;
    z_stream inflater;
    Buffer compressed;
} FileStream;

/* The stream must stay where it is, and is to be closed also if this fails. */
int file_stream_open(FileStream *stream, const Config *config, const char *path, Error *error);
void file_stream_close(FileStream *stream);

/* Appends at most `size` bytes. Returns 1, or 0 at the end, where it checks that the file has not changed. */
int file_stream_read(FileStream *stream, size_t size, Buffer *ret_bytes, Error *error);

int file_stream_seek(FileStream *stream, int64_t offset, Error *error);
