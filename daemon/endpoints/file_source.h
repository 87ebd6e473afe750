/* Reads NDJSON, plain or gzip: hits as elasticdump writes them, bulk form, or bare documents. */
#pragma once

#include "pipeline/endpoint.h"

typedef struct Config Config;
typedef struct Job Job;

/* Goes on from the cursor in `state`; a NULL state starts afresh. */
int file_source_open(const Job *job, const Config *config, State *state, Source **ret_source, Error *error);
