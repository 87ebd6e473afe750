/* Runs one pass: read, transform and write, overlapped, within a cap on memory. */
#pragma once

#include "host/chain.h"
#include "job/progress.h"
#include "pipeline/endpoint.h"

typedef struct Books Books;

typedef struct Pass {
    Source *source;
    Chain *chain; /* NULL gives the sink each hit as it was read, with `to` and `body` to match */
    Sink *sink;

    int64_t max_docs;   /* writes and deletes to stop after; 0 for no limit */
    StepCounts *counts; /* optional: added to, one for each step of the chain */
    Books *books;       /* optional: checkpoints, ledger, rejects, throttle, shown progress */

    /* Optional. Sees every batch once its hits have their outcomes, one batch at a time. A positive result
     * ends the pass early. */
    int (*observe)(void *context, const Batch *batch, Error *error);
    void *context;
} Pass;

int pipeline_run(const Pass *pass, Error *error);
