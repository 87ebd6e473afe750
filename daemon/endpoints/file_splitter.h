/* Cuts a source file into runs of whole records, without reading their JSON. Not thread-safe. */
#pragma once

#include "endpoints/file_record.h"
#include "endpoints/file_stream.h"

/* A place between two records, and what lies before it. */
typedef struct FilePlace {
    int64_t offset;
    int64_t lines;
    int64_t records;
} FilePlace;

typedef struct Splitter {
    FileStream stream;
    bool addressed;
    FilePlace place;
    Buffer ahead; /* read from the stream, and after `place` */
} Splitter;

typedef struct Run {
    Record *records; /* in the batch's arena */
    size_t count;
    FilePlace end;
} Run;

/* Finds out the file's form. The splitter must stay where it is, and is to be closed also if this fails. */
int splitter_open(Splitter *splitter, const Config *config, const char *path, Error *error);
void splitter_close(Splitter *splitter);

int splitter_seek(Splitter *splitter, const FilePlace *place, Error *error);

typedef struct RunLimit {
    size_t records;
    int64_t last_line; /* on which a record may start */
} RunLimit;

/* Reads at most about a megabyte into an empty batch's input. Returns 1, or 0 at the end. */
int splitter_next(Splitter *splitter, RunLimit limit, Batch *batch, Run *ret_run, Error *error);
