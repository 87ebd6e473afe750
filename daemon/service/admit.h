/* Turning a job that was handed in into a folder with a report. */
#pragma once

#include <sys/stat.h>

#include "supervise/folder.h"

/* A claimed file has this name in its job's folder, until a private copy and the report are on disk. */
#define ADMIT_DROPPED_FILE "job.dropped"

/* Reads a file that somebody else made: a regular one, through no link, and within the size limit. */
int admit_read_file(const char *path, const char *name, Buffer *ret_text, struct stat *ret_status,
                    Error *error);

/* For a job from the control socket, which has been checked. Takes the reference to `submitted`. */
int admit_submitted(const char *path, Slice text, const Job *job, json_t *submitted, Folder **ret_folder,
                    Error *error);

/* Opens a folder of active/, first finishing whatever is left of its admission. A file that is no valid job
 * gets a failed report. -ENOENT means that the folder never received a job. */
int admit_folder(const char *path, const Config *config, Folder **ret_folder, Error *error);
