/* What lies behind a plugin's ctx. One kind serves `prepare` and `start_thread`, whose memory lasts; the
 * other is reused for document after document. */
#pragma once

#include "document/hit.h"
#include "document/tree.h"

typedef struct Deferred Deferred;
typedef struct ThreadSlot ThreadSlot;
typedef struct Preparation Preparation;
typedef struct Spellings Spellings;

/* The metadata that are text; the version follows them in RxMeta. */
#define META_NAMES RX_META_VERSION

/* All of a document but its source. */
typedef struct Envelope {
    Slice names[META_NAMES];
    int64_t version;
    unsigned assigned; /* a bit for each RxMeta that a step has set */
    RxOp op;
} Envelope;

typedef struct Fault {
    const char *reason; /* NULL while all is well */
    const char *detail;
    const char *hint;
    bool malformed; /* the plugin made invalid JSON or UTF-8: on_error does not apply */
    bool fatal;     /* the job cannot go on */
} Fault;

typedef struct Context {
    RxCtx public;
    Arena arena;
    Tree tree; /* has no root outside a document */
    Envelope envelope;
    const Address *original; /* as the document was read */
    bool versioned;          /* the job writes external versions */

    /* Of the call under way. */
    Fault fault;
    uint32_t traits;
    uint32_t call;  /* tells its tags from an earlier call's */
    Node *fallback; /* on_error's default */
    bool fell_back;
    Preparation *preparation; /* only during `prepare` */

    Buffer scratch;
    Buffer census;
    Deferred *deferred;
    ThreadSlot *slots;
    Spellings *spellings; /* of the index names that its templates give; or NULL */
} Context;

/* A context must not move afterwards. */
void context_init(Context *context, bool lasting);
void context_done(Context *context);

/* Ends the life of all that was made for the last document, and takes on this one. */
void context_load(Context *context, const Hit *hit);

/* Records a failure unless there is one already, since that is then the likely cause. Returns false. */
_printf_(2, 3) bool context_fail(Context *context, const char *format, ...);

/* The value as JSON, or absent after a failure. */
Slice context_json(Context *context, const Node *value);

/* A value from text that need not be JSON. NULL, with the scanner's verdict in `error`, if it is not. */
Node *context_parse(Context *context, Slice text, Error *error);

static inline Context *context_of(RxCtx *ctx) {
    return (Context *)ctx;
}

static inline Slice slice_of_text(RxText text) {
    return (Slice){text.data, text.size};
}

static inline RxText text_of_slice(Slice slice) {
    return (RxText){slice.data, slice.size};
}

static inline RxKind kind_of(const Node *value) {
    return value ? value->kind : RX_ABSENT;
}
