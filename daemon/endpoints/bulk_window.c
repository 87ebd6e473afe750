/* The limit on bulk requests in flight. */
#include "endpoints/bulk_window.h"

#include "base/lock.h"
#include "base/stop.h"

#define CALM_ROUNDS 4
#define STOP_POLL_MS 100

int bulk_window_enter(BulkWindow *window, unsigned *ret_ticket, Error *error) {
    LOCK_SCOPE(&window->mutex);
    while (window->in_flight >= window->limit) {
        if (stop_requested())
            return stop_check(error);
        condition_wait_ms(&window->room, &window->mutex, STOP_POLL_MS);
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
