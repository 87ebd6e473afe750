/* Waiting between attempts: exponential with jitter, under the job's `retry` keys. */
#pragma once

#include "base/error.h"
#include "job/job.h"
#include "job/progress.h"

/* One run of failures. cluster_backoff() gives a fresh one. */
typedef struct Backoff {
    const JobRetry *policy;
    Traffic *traffic;
    int failures;
    int64_t retry_after_ms; /* the server's wish for the next wait, or 0 */
} Backoff;

/* Call it with the cause of the failure in `error`. Returns 0 once it is time to try again. Otherwise it
 * returns -ECANCELED, or the cause with the number of attempts added. A full disk is waited out for as long
 * as it lasts. It counts a retry and shows the obstacle, until the next request succeeds. */
int backoff_wait(Backoff *backoff, Obstacle obstacle, Error *error);

/* Ground was gained: the next failure starts a new run. */
static inline void backoff_reset(Backoff *backoff) {
    backoff->failures = 0;
}
