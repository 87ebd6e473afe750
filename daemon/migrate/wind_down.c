#include "migrate/wind_down.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "migrate/targets.h"
#include "migrate/tuning.h"

#define POLL_MS 100
#define SHORTEST_LOAD_MS 1000

/* A refresh has a fixed cost for each index, which small ones do not repay. */
#define LEAST_DOCUMENTS_PER_TARGET 20000

/* A refresh is due once no more than this share of the load, and this much time, is left. */
static const struct {
    double share;
    double milliseconds;
} CUES[] = {{0.4, 6000}, {0.1, 1500}};

struct WindDown {
    Migration *migration;
    int64_t start_ms;
    int64_t start_total;
    Stop stop;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
};

static bool is_due(const WindDown *wind_down, size_t cue) {
    const Progress *progress = wind_down->migration->progress;
    int64_t total = progress->copy.of[COUNTER_TOTAL];
    double done = (double)(total - wind_down->start_total);
    double left = (double)(progress->expected - total);
    double elapsed_ms = (double)(clock_monotonic_ms() - wind_down->start_ms);
    return elapsed_ms >= SHORTEST_LOAD_MS && left > 0 && left <= CUES[cue].share * (done + left) &&
           elapsed_ms * left <= CUES[cue].milliseconds * done;
}

static bool await_cue(WindDown *wind_down, size_t cue) {
    LOCK_SCOPE(&wind_down->mutex);
    while (!stop_requested() && !is_due(wind_down, cue))
        condition_wait_ms(&wind_down->stopped, &wind_down->mutex, POLL_MS);
    return !stop_requested();
}

static void *watch(void *argument) {
    WindDown *wind_down = argument;
    Migration *migration = wind_down->migration;
    stop_attach(&wind_down->stop);
    for (size_t cue = 0; cue < ELEMENTSOF(CUES) && await_cue(wind_down, cue); cue++)
        if (migration->progress->expected >=
            LEAST_DOCUMENTS_PER_TARGET * (int64_t)targets_count(migration->targets))
            tuning_refresh(migration);
    return NULL;
}

WindDown *wind_down_start(Migration *migration) {
    _cleanup_free_ WindDown *wind_down = xmalloc(sizeof *wind_down);
    *wind_down = (WindDown){.migration = migration,
                            .start_ms = clock_monotonic_ms(),
                            .start_total = migration->progress->copy.of[COUNTER_TOTAL],
                            .stop = {.parent = stop_attached()},
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .stopped = PTHREAD_COND_INITIALIZER};
    return pthread_create(&wind_down->thread, NULL, watch, wind_down) == 0 ? TAKE_PTR(wind_down) : NULL;
}

void wind_down_stop(WindDown *wind_down) {
    if (!wind_down)
        return;
    pthread_mutex_lock(&wind_down->mutex);
    stop_request(&wind_down->stop);
    pthread_cond_signal(&wind_down->stopped);
    pthread_mutex_unlock(&wind_down->mutex);
    pthread_join(wind_down->thread, NULL);
    free(wind_down);
}
