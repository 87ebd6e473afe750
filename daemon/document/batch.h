/* The unit of work: one page or one stretch of a file. A lane reuses its batch, memory included. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "document/hit.h"

typedef struct Batch {
    size_t limit;      /* set before reading: the most hits that the throttle wants at once, or 0 */
    uint64_t sequence; /* 0, 1, 2... in the order in which the source handed batches out */
    uint32_t part;     /* which shard of the source; 0 for a file */
    void *claim;       /* the source's own note of what it handed out, in the arena */

    Hit *hits;
    size_t count;
    size_t capacity;

    Buffer input;  /* the source's bytes */
    Buffer output; /* the sink's bytes */
    Arena arena;   /* all else that the hits point to */
} Batch;

void batch_reset(Batch *batch);
void batch_done(Batch *batch);

/* A pending, unversioned write with nothing else set. The pointer lasts until the next call. */
Hit *batch_add(Batch *batch);

Address address_copy(Arena *arena, const Address *address);

/* Ends a hit as rejected or in conflict. The failure's texts are copied into the arena. */
void hit_fail(Hit *hit, Arena *arena, Outcome outcome, const Failure *failure);
