#include "host/vigil.h"

#include <inttypes.h>

#include "base/lock.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Vigil *vigils;

void vigil_init(Vigil *vigil) {
    LOCK_SCOPE(&mutex);
    *vigil = (Vigil){.next = vigils};
    vigils = vigil;
}

void vigil_done(Vigil *vigil) {
    LOCK_SCOPE(&mutex);
    for (Vigil **link = &vigils; *link; link = &(*link)->next)
        if (*link == vigil) {
            *link = vigil->next;
            return;
        }
}

int vigil_patrol(int64_t elapsed_ms, int64_t timeout_ms, Error *error) {
    LOCK_SCOPE(&mutex);
    for (Vigil *vigil = vigils; vigil; vigil = vigil->next) {
        const char *plugin = vigil->plugin;
        uint64_t calls = vigil->calls;
        vigil->stuck_ms = plugin && calls == vigil->calls_seen ? vigil->stuck_ms + elapsed_ms : 0;
        vigil->calls_seen = calls;
        if (vigil->stuck_ms < timeout_ms)
            continue;
        error_format(error, -ETIME, "plugin \"%s\" hangs %s: it ran past plugin_timeout, %" PRId64 " ms",
                     plugin, vigil->doing, timeout_ms);
        return error_hint(error, "Mend the plugin, or raise \"plugin_timeout\" in the configuration.");
    }
    return 0;
}
