/* Asking threads to give up. Each thread obeys the Stop it has attached, so code that waits or retries
 * needs no parameter for it. A thread with none attached, such as one undoing a write block, never stops. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Stop {
    const struct Stop *parent; /* stopping it stops this one too */
    _Atomic int64_t due_ms;    /* monotonic; 0 for never, in the future for a deadline */
} Stop;

/* Returns the Stop that the thread had before. */
const Stop *stop_attach(const Stop *stop);
const Stop *stop_attached(void);

/* Safe in a signal handler. */
void stop_request(Stop *stop);

/* Start nothing new. */
bool stop_requested(void);

/* Requests in flight have had their moment to finish: abandon them. */
bool stop_overdue(void);

/* Both return -ECANCELED if a stop is requested, else 0. */
int stop_check(Error *error);
int stop_sleep(int64_t milliseconds, Error *error);
