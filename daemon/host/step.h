/* One use of a plugin in a job: preparing it, and running it under its on_error. */
#pragma once

#include "host/loader.h"
#include "host/prepare.h"
#include "job/job.h"

typedef enum OnError {
    ON_ERROR_REJECT,
    ON_ERROR_SKIP,
    ON_ERROR_KEEP,
    ON_ERROR_DEFAULT,
    ON_ERROR_STORE,
} OnError;

typedef struct Step {
    const char *name;
    const Plugin *plugin;
    Context context; /* owns what `prepare` made */
    const void *shared;
    uint32_t traits;
    OnError on_error;
    Node *fallback;      /* for ON_ERROR_DEFAULT */
    const RxPath *store; /* for ON_ERROR_STORE */
} Step;

/* The step's context is already initialised. */
int step_prepare(Step *step, const JobStep *wanted, Preparation *preparation, Error *error);

/* Returns false if the document is rejected or the job must end, as the context's fault then says. */
bool step_run(const Step *step, Context *context, void *scratch, StepCounts *counts);

/* Turns a context's fault into an error with this code, which it returns. */
int fault_to_error(const Fault *fault, int code, Error *error);
