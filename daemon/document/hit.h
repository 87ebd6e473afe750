/* One document on its way from the source to the destination. Its slices live as long as its batch. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

/* Decoded text; a part that does not apply is absent. */
typedef struct Address {
    Slice index;
    Slice type;
    Slice id;
    Slice routing;
    Slice parent;
} Address;

typedef enum Operation {
    OPERATION_WRITE, /* index, create or update, as the job says */
    OPERATION_DELETE,
} Operation;

typedef enum Outcome {
    OUTCOME_PENDING, /* the only hits that transforms and sinks act on */
    OUTCOME_CREATED,
    OUTCOME_UPDATED,
    OUTCOME_DELETED,
    OUTCOME_NOOP,
    OUTCOME_CONFLICT,
    OUTCOME_REJECTED,
    OUTCOME_DROPPED, /* no part of this pass, and not counted */
} Outcome;

/* Why a hit was rejected or met a conflict. */
typedef struct Failure {
    const char *stage;  /* "read", "write" or a transform's name */
    const char *type;   /* one word, such as "mapper_parsing_exception" */
    const char *reason; /* holds no document value, so it may go anywhere */
    const char *detail; /* may quote values, so it goes only where the document may; or NULL */
    int status;         /* HTTP status, or 0 */
    bool id_is_secret;  /* the source id may hold a masked value */
} Failure;

#define VERSION_NONE INT64_C(-1)

typedef struct Outline Outline;

typedef struct Hit {
    /* Set by the source. */
    Address from;
    Slice source; /* a validated JSON object; the raw line if reading rejected it; absent for a delete */
    const Outline *outline; /* of `source`, or NULL; whoever replaces `source` replaces or clears it */
    int64_t position;       /* _seq_no, or the line of a file; -1 in a scroll */
    int32_t ordinal;        /* its place in the shard's storage, in a page that is sorted by that */
    bool resent;            /* an interrupted attempt may have written it, uncounted */
    bool revisited;         /* this or an earlier version may have been written and counted */

    /* Set by the source, changed by transforms. */
    int64_t version; /* VERSION_NONE for an unversioned write */
    Operation operation;

    /* Set by the chain of transforms. */
    Address to;
    Slice body; /* on one line; the same memory as `source` where nothing had to change */

    Outcome outcome;
    const Failure *failure;
} Hit;

/* It has no position. Following reads such a hit in every round, so only its hash tells whether it changed.
 */
static inline bool hit_is_scrolled(const Hit *hit) {
    return hit->position < 0;
}
