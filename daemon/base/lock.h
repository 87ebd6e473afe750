/* A mutex held to the end of a scope. */
#pragma once

#include <pthread.h>

#include "base/macro.h"

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

#define LOCK_SCOPE(mutex)                                                                                    \
    _cleanup_(lock_release) __attribute__((unused)) pthread_mutex_t *held_ = lock_acquire(mutex)
