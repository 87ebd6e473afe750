/* How many bulk requests may be in flight: halved when the cluster pushes back, and one more after each
 * stretch of calm. Thread-safe. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

#define BULK_WINDOW_START 4

typedef struct BulkWindow {
    pthread_mutex_t mutex;
    pthread_cond_t room;
    unsigned limit;
    unsigned in_flight;
    unsigned calm;  /* requests in a row that went well */
    unsigned epoch; /* counts the cuts, so that requests refused together cut it once */
} BulkWindow;

#define BULK_WINDOW_INIT                                                                                     \
    ((BulkWindow){                                                                                           \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .room = PTHREAD_COND_INITIALIZER, .limit = BULK_WINDOW_START})

/* Waits for room. */
int bulk_window_enter(BulkWindow *window, unsigned *ret_ticket, Error *error);
void bulk_window_leave(BulkWindow *window, unsigned ticket, bool pushed_back);
