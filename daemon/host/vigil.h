/* Finds plugin code that hangs where there is no document to reject for it: at load, in `prepare` and
 * `start_thread`, and in a pass that keeps no books. Such a hang ends the worker's task. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"
#include "base/macro.h"

/* One thread's. The names given to it must last as long as it does. */
typedef struct Vigil {
    const char *_Atomic plugin; /* NULL while no plugin runs */
    const char *_Atomic doing;
    _Atomic uint64_t calls;

    uint64_t calls_seen; /* these are the patrol's */
    int64_t stuck_ms;
    struct Vigil *next;
} Vigil;

void vigil_init(Vigil *vigil);
void vigil_done(Vigil *vigil);

/* Starts the clock afresh. `doing` completes "the plugin hangs". */
static inline void vigil_begin(Vigil *vigil, const char *plugin, const char *doing) {
    vigil->calls++;
    vigil->doing = doing;
    vigil->plugin = plugin;
}

static inline void vigil_end(Vigil *vigil) {
    vigil->plugin = NULL;
}

/* For one thread to call now and then. Gives -ETIME once a call has lasted for `timeout_ms`. */
int vigil_patrol(int64_t elapsed_ms, int64_t timeout_ms, Error *error);
