/* A mutex held to the end of a scope, and waiting with a time limit. */
#pragma once

#include <pthread.h>

#include "base/clock.h"
#include "base/macro.h"

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

static inline void condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     int64_t milliseconds) {
    int64_t due = clock_monotonic_us() + milliseconds * 1000;
    struct timespec until = {.tv_sec = due / 1000000, .tv_nsec = due % 1000000 * 1000};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

#define LOCK_SCOPE(mutex)                                                                                    \
    _cleanup_(lock_release) __attribute__((unused)) pthread_mutex_t *held_ = lock_acquire(mutex)
