/* What the pipeline needs of a source and a sink. Each embeds its table as its first member.
 *
 * Several lanes run at once, and each takes one batch all the way: read, transform, encode, write, settle.
 * Calls may block, and give up with -ECANCELED once a stop is requested (base/stop.h). */
#pragma once

#include "base/error.h"
#include "document/batch.h"
#include "state/state.h"

typedef struct Source Source;
struct Source {
    unsigned lanes; /* how many batches are worth having under way; 0 for one per processor */
    bool ordered;   /* batches must be settled in sequence, and a later hit outranks an earlier one */

    /* Fills an empty batch and numbers it, leaving no number out. It may hold no hit. Returns 1, or 0 at
     * the end. Called by several lanes at once. */
    int (*read)(Source *source, Batch *batch, Error *error);

    /* Every hit of the batch has its outcome: move the cursor. Calls to settle and save never overlap. */
    void (*settle)(Source *source, const Batch *batch);

    /* Puts the cursor into the checkpoint, with how far batches have been handed out. */
    int (*save)(Source *source, State *state, Error *error);

    /* How many documents the source holds, as well as is known by now; 0 if unknown. Thread-safe. */
    int64_t (*expected)(Source *source);

    void (*close)(Source *source);
};

typedef struct Sink Sink;
struct Sink {
    unsigned lanes;    /* as in Source; the larger wish wins */
    bool ordered;      /* write is called in sequence, and never overlaps itself or save */
    bool keyed;        /* a write replaces the document with the same id, so every hit needs one */
    bool needs_intent; /* it relies on `resent`: what is handed out goes on record before each write */

    /* Optional. Work on the pending hits that needs no order. Called by several lanes at once. */
    int (*encode)(Sink *sink, Batch *batch, Error *error);

    /* Gives every pending hit its outcome, retrying as needed. It is called only if there is one. */
    int (*write)(Sink *sink, Batch *batch, Error *error);

    /* Optional. Makes what was written durable and puts its extent into the checkpoint. */
    int (*save)(Sink *sink, Error *error);

    /* Optional. The copy is complete: publish the file. Safe to repeat after a crash. */
    int (*finish)(Sink *sink, Error *error);

    void (*close)(Sink *sink);
};

/* Sink.write where nothing can be refused, or nothing is written. */
static inline int sink_accept_all(Sink *sink, Batch *batch, Error *error) {
    (void)sink, (void)error;
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        if (hit->outcome == OUTCOME_PENDING)
            hit->outcome = hit->operation == OPERATION_DELETE ? OUTCOME_DELETED : OUTCOME_CREATED;
    }
    return 0;
}

static inline void source_close(Source *source) {
    if (source)
        source->close(source);
}
DEFINE_CLEANUP(Source, source_close)

static inline void sink_close(Sink *sink) {
    if (sink)
        sink->close(sink);
}
DEFINE_CLEANUP(Sink, sink_close)
