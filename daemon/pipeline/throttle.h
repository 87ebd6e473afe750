/* Holds lanes to a rate, smoothly: they read a tenth of a second's documents at a time. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "job/progress.h"

typedef struct Throttle {
    double job_rate;
    Progress *progress; /* has the rate that `rethrottle` set */

    pthread_mutex_t gate; /* one lane waits at a time, so that waits are counted once */
    pthread_mutex_t mutex;
    double debt; /* documents let through ahead of time */
    int64_t reckoned_us;
} Throttle;

void throttle_init(Throttle *throttle, double job_rate, Progress *progress);

/* Waits for a lane's turn to read, and charges it for `ret_limit` documents; 0 means that there is no limit.
 */
int throttle_wait(Throttle *throttle, Tally *tally, size_t *ret_limit, Error *error);

/* Corrects that charge once it is known how many are to be written. As in `_reindex`, noops are free. */
void throttle_correct(Throttle *throttle, size_t limit, size_t writes);
