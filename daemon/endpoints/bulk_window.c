/* The limit on bulk requests in flight. */
#include "endpoints/bulk_window.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/stop.h"

#define CALM_ROUNDS 4
#define STOP_POLL_US 100000

int bulk_window_enter(BulkWindow *window, unsigned *ret_ticket, Error *error) {
    LOCK_SCOPE(&window->mutex);
    while (window->in_flight >= window->limit) {
        if (stop_requested())
            return stop_check(error);
        int64_t until = clock_us(CLOCK_REALTIME) + STOP_POLL_US;
        struct timespec deadline = {.tv_sec = until / 1000000, .tv_nsec = until % 1000000 * 1000};
        pthread_cond_timedwait(&window->room, &window->mutex, &deadline);
    }
    window->in_flight++;
    *ret_ticket = window->epoch;
    return 0;
}

void bulk_window_leave(BulkWindow *window, unsigned ticket, bool pushed_back) {
    LOCK_SCOPE(&window->mutex);
    bool was_full = window->in_flight-- >= window->limit;
    if (pushed_back) {
        window->calm = 0;
        if (ticket == window->epoch) {
            window->limit = MAX(window->limit / 2, 1);
            window->epoch++;
        }
    } else if (++window->calm >= CALM_ROUNDS * window->limit && was_full) {
        window->calm = 0;
        window->limit++;
    }
    pthread_cond_broadcast(&window->room);
}
