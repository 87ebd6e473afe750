/* Whether one direction of the network is what limits a copy, which is when gzip pays for its processor
 * time. Thread-safe. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macro.h"

/* A smaller body says nothing about the link, and gains little. */
#define LINK_MIN_BODY (64 * KIB)
#define LINK_SAMPLES 64

/* An uncompressed body's time on the wire, on the monotonic clock. */
typedef struct LinkSample {
    int64_t start_us;
    int64_t end_us;
    size_t bytes;
} LinkSample;

typedef struct Link {
    pthread_mutex_t mutex;
    LinkSample samples[LINK_SAMPLES];
    size_t count;
    _Atomic int64_t slow_until_us;
} Link;

#define LINK_INIT ((Link){.mutex = PTHREAD_MUTEX_INITIALIZER})

/* Returns true when this sample makes it judge the link slow. */
bool link_observe(Link *link, LinkSample sample);

static inline bool link_is_slow(const Link *link, int64_t now_us) {
    return now_us < link->slow_until_us;
}
