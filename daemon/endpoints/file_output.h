/* A destination file. It grows under a hidden name beside its own, which it gets only once it is whole. */
#pragma once

#include "job/job.h"
#include "state/state.h"

typedef struct FileOutput {
    const Job *job;
    State *state;
    JobFile file;
    char *draft; /* the hidden name */
    int64_t token;
    int fd;
    int64_t inode;
    bool published;
    bool growing; /* bytes past the extent on record are this job's */

    int64_t extent;
    int64_t synced;
    int sync_errno;
    int64_t flushing; /* how far the kernel has been told to write */
} FileOutput;

/* Fails where publishing would destroy the source, or a file that the job may not overwrite. */
int file_output_check(const Job *job, const Config *config, const JobFile *file, Error *error);

/* Goes on from the extent in `state`. The output is to be closed also if this fails. */
int file_output_open(FileOutput *output, const Job *job, const Config *config, State *state, Error *error);
void file_output_close(FileOutput *output);

int file_output_append(FileOutput *output, Slice bytes, Error *error);

/* Makes the extent durable and puts it into the state. */
int file_output_save(FileOutput *output, Error *error);

int file_output_publish(FileOutput *output, Error *error);
