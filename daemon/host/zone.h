/* Time zones: fixed offsets, and regions such as Europe/Berlin. Thread-safe. */
#pragma once

#include <reindexd/plugin.h>

#include "base/slice.h"

#define ZONE_OFFSET_MAX (18 * 3600)

typedef struct ZoneRules ZoneRules; /* lasts as long as the process */

/* A zeroed RxZone is UTC. */
struct RxZone {
    const ZoneRules *rules; /* NULL for a fixed offset */
    int32_t offset;         /* seconds east of Greenwich */
};

/* Takes "UTC", "Z", "+02:00", "GMT-5" or a region. */
bool zone_find(Slice name, RxZone *ret_zone);

/* Reads "Z", "+02", "+0200", "+02:00" or "+02:00:00" from the start of the text. Returns its length, or 0. */
size_t zone_read_offset(Slice text, int32_t *ret_offset);

/* NULL for a fixed offset. */
const char *zone_region(RxZone zone);

int32_t zone_offset_at(RxZone zone, int64_t epoch_seconds);

/* The offset to subtract from a wall-clock time. As in Java, a time that the clocks skipped or showed twice
 * takes the offset from before the change. */
int32_t zone_offset_of_local(RxZone zone, int64_t local_seconds);
