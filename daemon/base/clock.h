/* Time as plain integers. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_monotonic_us(void) {
    return clock_us(CLOCK_MONOTONIC);
}

static inline int64_t clock_monotonic_ms(void) {
    return clock_monotonic_us() / 1000;
}

static inline int64_t clock_epoch_ms(void) {
    return clock_us(CLOCK_REALTIME) / 1000;
}

#define CLOCK_TEXT_SIZE 32

/* Writes 2025-01-31T12:00:00.000Z, and returns `text`. */
const char *clock_text(int64_t epoch_ms, char text[static CLOCK_TEXT_SIZE]);
