/* Which source document became which destination document. It is kept only when following, full
 * verification, pruning or possible collisions need it. */
#pragma once

#include "document/hit.h"
#include "state/state.h"

typedef struct Ledger Ledger;

typedef enum Presence {
    PRESENCE_NONE,    /* skipped or deleted: the destination should not hold it */
    PRESENCE_WRITTEN, /* the destination holds the body with this hash */
    PRESENCE_FOREIGN, /* a conflict: the destination kept a document of its own */
    PRESENCE_UNKNOWN, /* rejected: the destination holds an earlier version or none */
} Presence;

typedef struct LedgerRow {
    Address to; /* the index is the name that was written to, which may be an alias or a data stream */
    uint64_t hash;
    Presence presence;
} LedgerRow;

uint64_t ledger_hash(Slice body);

/* Visits, in one sequential pass, every row whose presence is not PRESENCE_NONE. With
 * `collisions: overwrite` several rows may share an address. A negative result ends the pass. */
int ledger_each(Ledger *ledger, int (*visit)(void *context, const LedgerRow *row, Error *error),
                void *context, Error *error);
