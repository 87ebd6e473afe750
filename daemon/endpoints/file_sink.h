/* Writes NDJSON, plain or gzip, one hit a line. */
#pragma once

#include "pipeline/endpoint.h"

typedef struct Config Config;
typedef struct Job Job;

/* Goes on from the extent in `state`, dropping what was written after it. It appends to a file that this
 * job has finished, which is how replayed rejects arrive. */
int file_sink_open(const Job *job, const Config *config, State *state, Sink **ret_sink, Error *error);

/* Changes nothing. Fails where a job that has not yet written could not, or may not, write its file. */
int file_sink_check(const Job *job, const Config *config, Error *error);
