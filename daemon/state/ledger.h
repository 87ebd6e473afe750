/* Which source document became which destination document. It is kept only when following, full
 * verification, pruning or possible collisions need it. */
#pragma once

#include "document/batch.h"
#include "state/rejects.h"

typedef struct Ledger Ledger;

typedef enum Presence {
    PRESENCE_NONE,     /* skipped or deleted: the destination should not hold it */
    PRESENCE_WRITTEN,  /* the destination holds the body with this hash */
    PRESENCE_FOREIGN,  /* a conflict: the destination kept a document of its own */
    PRESENCE_UNKNOWN,  /* rejected or interrupted: the destination holds some version or none */
    PRESENCE_DEFERRED, /* not written yet: its id is held by a document that may be gone by now */
} Presence;

typedef struct LedgerRow {
    Address to;    /* the index is the name that was written to, which may be an alias or a data stream */
    uint64_t hash; /* of the body, or of a rescanned source that gave none; 0 matches nothing */
    Presence presence;
    int64_t version; /* that the copy was sent with */
} LedgerRow;

typedef struct LedgerRules {
    bool may_collide; /* two documents may be sent to one id */
    bool overwrite;   /* and that is allowed */
    bool typed;       /* the destination tells equal ids of different types apart */
    bool from_file;   /* where a later line outranks an earlier one */
    Disclosure disclosure;

    /* These change from pass to pass. */
    bool replaying;
    bool defers;     /* a collision may be with a document that has since been deleted */
    bool reconciled; /* such documents have been looked for since the last deferral */

    int64_t generation; /* the position of hits that have none, so that a rescan shows which are gone */
} LedgerRules;

struct Ledger {
    State *state;
    LedgerRules rules;
    bool indexed_by_source;
};

int ledger_open(State *state, const LedgerRules *rules, Ledger **ret_ledger, Error *error);

/* Enters a batch before it is written, and puts the copies that it supersedes on the stale list. Fails with
 * -EEXIST on a collision. Tickets rise from batch to batch; `ret_overlap` gets the latest one that writes to
 * an id of this batch, or 0. Callers of these two hold state_mutex(). */
int ledger_admit(Ledger *ledger, Batch *batch, const DocumentKey *keys, int64_t ticket, int64_t *ret_overlap,
                 Error *error);

/* The batch is written: corrects the rows of writes that failed. */
void ledger_settle(Ledger *ledger, const Batch *batch, const DocumentKey *keys);

uint64_t ledger_hash(Slice body);

/* Visits, in one sequential pass, every row that is written, foreign or unknown. With
 * `collisions: overwrite` several rows may share an address. A negative result ends the pass. */
int ledger_each(Ledger *ledger, int (*visit)(void *context, const LedgerRow *row, Error *error),
                void *context, Error *error);
