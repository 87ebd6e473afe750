/* Judges a link by all transfers together: one alone looks slow whenever it shares the line or the server is
 * far away. */
#include "cluster/link.h"

#include <stdlib.h>

#include "base/lock.h"

#define MIN_SAMPLES 8
#define MIN_SPAN_US 500000

/* About 200 Mbit/s, a little under what one of a server's processors can compress. */
#define SLOW_BYTES_PER_US 24

/* A link that idles for longer than this share of the time is waiting for something slower. */
#define IDLE_PERCENT 40

/* Compressed transfers do not show what the link could carry, so a verdict lapses and is made again. */
#define VERDICT_US (INT64_C(60) * 1000000)

static int compare_starts(const void *a, const void *b) {
    int64_t first = ((const LinkSample *)a)->start_us;
    int64_t second = ((const LinkSample *)b)->start_us;
    return (first > second) - (first < second);
}

bool link_observe(Link *link, LinkSample sample) {
    if (sample.bytes < LINK_MIN_BODY || link_is_slow(link, sample.end_us))
        return false;
    LOCK_SCOPE(&link->mutex);
    link->samples[link->count++] = sample;
    if (link->count < MIN_SAMPLES)
        return false;

    qsort(link->samples, link->count, sizeof sample, compare_starts);
    int64_t reached = link->samples[0].start_us;
    int64_t busy = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < link->count; i++) {
        const LinkSample *next = &link->samples[i];
        busy += MAX(next->end_us - MAX(next->start_us, reached), 0);
        reached = MAX(reached, next->end_us);
        bytes += (int64_t)next->bytes;
    }
    int64_t span = reached - link->samples[0].start_us;
    if (span < MIN_SPAN_US && link->count < LINK_SAMPLES)
        return false;

    if ((span - busy) * 100 < span * IDLE_PERCENT && bytes < busy * SLOW_BYTES_PER_US)
        link->slow_until_us = reached + VERDICT_US;
    link->count = 0;
    return link_is_slow(link, reached);
}
