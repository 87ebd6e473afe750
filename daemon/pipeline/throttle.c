#include "pipeline/throttle.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/stop.h"

#define BATCHES_PER_SECOND 10
#define LARGEST_LIMIT 1e6
#define LONGEST_NAP_MS 20 /* a new rate is noticed this soon */

void throttle_init(Throttle *throttle, double job_rate, Progress *progress) {
    *throttle = (Throttle){.job_rate = job_rate,
                           .progress = progress,
                           .gate = PTHREAD_MUTEX_INITIALIZER,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .reckoned_us = clock_monotonic_us()};
}

/* Returns the milliseconds still to wait, or 0 once the lane is charged. */
static double try_to_pass(Throttle *throttle, size_t *ret_limit) {
    LOCK_SCOPE(&throttle->mutex);
    double rate = throttle->progress->rate;
    if (rate == 0)
        rate = throttle->job_rate;
    int64_t now = clock_monotonic_us();
    double elapsed = (double)(now - throttle->reckoned_us) / 1e6;
    throttle->reckoned_us = now;
    if (rate <= 0) {
        throttle->debt = 0;
        *ret_limit = 0;
        return 0;
    }

    /* A little credit makes up for naps that ran over; more would let a stall end in a burst. */
    throttle->debt = MAX(throttle->debt - elapsed * rate, -rate * LONGEST_NAP_MS / 1000);
    if (throttle->debt > 0)
        return throttle->debt / rate * 1000;
    *ret_limit = (size_t)CLAMP(rate / BATCHES_PER_SECOND, 1, LARGEST_LIMIT);
    throttle->debt += (double)*ret_limit;
    return 0;
}

int throttle_wait(Throttle *throttle, Tally *tally, size_t *ret_limit, Error *error) {
    LOCK_SCOPE(&throttle->gate);
    double wait_ms = try_to_pass(throttle, ret_limit);
    throttle->progress->throttled = wait_ms > 0;
    while (wait_ms > 0) {
        int64_t start = clock_monotonic_ms();
        int r = stop_sleep((int64_t)MIN(wait_ms + 1, LONGEST_NAP_MS), error);
        if (r < 0)
            return r;
        tally->of[COUNTER_THROTTLED_MS] += clock_monotonic_ms() - start;
        wait_ms = try_to_pass(throttle, ret_limit);
    }
    return 0;
}

void throttle_correct(Throttle *throttle, size_t limit, size_t writes) {
    if (limit == 0)
        return;
    LOCK_SCOPE(&throttle->mutex);
    throttle->debt += (double)writes - (double)limit;
}
