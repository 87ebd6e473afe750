#include "document/batch.h"

#include "base/memory.h"

/* A buffer that one huge document stretched is given back rather than kept for the whole job. */
#define LARGEST_KEPT_BUFFER (6 * MIB)

static void recycle(Buffer *buffer) {
    if (buffer->capacity > LARGEST_KEPT_BUFFER)
        buffer_done(buffer);
    buffer->size = 0;
}

void batch_reset(Batch *batch) {
    batch->count = 0;
    batch->part = 0;
    batch->claim = NULL;
    recycle(&batch->input);
    recycle(&batch->output);
    arena_reset(&batch->arena);
}

void batch_done(Batch *batch) {
    free(batch->hits);
    buffer_done(&batch->input);
    buffer_done(&batch->output);
    arena_done(&batch->arena);
    *batch = (Batch){0};
}

Hit *batch_add(Batch *batch) {
    GROW(batch->hits, batch->capacity, batch->count + 1);
    Hit *hit = &batch->hits[batch->count++];
    *hit = (Hit){.position = -1, .version = VERSION_NONE};
    return hit;
}

void hit_fail(Hit *hit, Arena *arena, Outcome outcome, const Failure *failure) {
    Failure *copy = arena_alloc(arena, sizeof *copy);
    *copy = (Failure){
        .stage = arena_copy(arena, slice_of(failure->stage)).data,
        .type = arena_copy(arena, slice_of(failure->type)).data,
        .reason = arena_copy(arena, slice_of(failure->reason)).data,
        .detail = arena_copy(arena, slice_of(failure->detail)).data,
        .status = failure->status,
        .id_is_secret = failure->id_is_secret,
    };
    hit->outcome = outcome;
    hit->failure = copy;
}

Address address_copy(Arena *arena, const Address *address) {
    return (Address){.index = arena_copy(arena, address->index),
                     .type = arena_copy(arena, address->type),
                     .id = arena_copy(arena, address->id),
                     .routing = arena_copy(arena, address->routing),
                     .parent = arena_copy(arena, address->parent)};
}
