#include "base/stop.h"

#include <unistd.h>

#include "base/clock.h"

#define GRACE_MS 3000
#define POLL_MS 20

static _Thread_local const Stop *attached;

const Stop *stop_attach(const Stop *stop) {
    const Stop *before = attached;
    attached = stop;
    return before;
}

const Stop *stop_attached(void) {
    return attached;
}

void stop_request(Stop *stop) {
    int64_t now = clock_monotonic_ms();
    int64_t due = stop->due_ms;
    if (due == 0 || due > now)
        stop->due_ms = now;
}

static bool due_since(int64_t milliseconds) {
    for (const Stop *stop = attached; stop; stop = stop->parent) {
        int64_t due = stop->due_ms;
        if (due != 0 && clock_monotonic_ms() - due >= milliseconds)
            return true;
    }
    return false;
}

bool stop_requested(void) {
    return due_since(0);
}

bool stop_overdue(void) {
    return due_since(GRACE_MS);
}

int stop_check(Error *error) {
    return stop_requested() ? error_set(error, -ECANCELED, "stopped on request") : 0;
}

int stop_sleep(int64_t milliseconds, Error *error) {
    int64_t end = clock_monotonic_ms() + milliseconds;
    for (int64_t left = milliseconds; left > 0 && !stop_requested(); left = end - clock_monotonic_ms())
        usleep((useconds_t)MIN(left, POLL_MS) * 1000);
    return stop_check(error);
}
