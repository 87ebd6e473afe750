/* Waiting between attempts. */
#include "cluster/backoff.h"

#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"

/* A server cannot park a job for longer than this with one Retry-After. */
#define RETRY_AFTER_LIMIT_MS (INT64_C(10) * 60 * 1000)

static int64_t next_wait_ms(const Backoff *backoff) {
    int64_t ceiling = backoff->policy->initial_ms;
    for (int i = 0; i < backoff->failures && ceiling > 0 && ceiling < backoff->policy->max_wait_ms; i++)
        ceiling *= 2;
    ceiling = MIN(ceiling, backoff->policy->max_wait_ms);
    uint32_t dice = 0;
    int64_t wait = getentropy(&dice, sizeof dice) < 0 ? ceiling : ceiling - dice % (ceiling / 2 + 1);
    return MAX(wait, MIN(backoff->retry_after_ms, RETRY_AFTER_LIMIT_MS));
}

int backoff_wait(Backoff *backoff, Obstacle obstacle, Error *error) {
    if (stop_requested())
        return stop_check(error);
    if (obstacle != OBSTACLE_DISK_FULL && backoff->failures >= backoff->policy->max) {
        if (backoff->failures > 0)
            error_prefix(error, "gave up after %d attempts", backoff->failures + 1);
        return error->code < 0 ? error->code : -EIO;
    }

    /* One hiccup is routine, and not worth a word. */
    backoff->traffic->obstacle = obstacle;
    if (backoff->failures == 1)
        log_warning("%s; %s", error->message,
                    obstacle == OBSTACLE_DISK_FULL ? "waiting until disk space is freed" : "retrying");
    backoff->traffic->retries++;

    int64_t wait = next_wait_ms(backoff);
    backoff->failures++;
    backoff->retry_after_ms = 0;
    return stop_sleep(wait, error);
}
