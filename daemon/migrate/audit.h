/* Holds a job's destination, be it a cluster or a file, against a ledger. */
#pragma once

#include "job/job.h"
#include "migrate/comparison.h"
#include "migrate/places.h"

typedef struct Audit {
    Migration *migration;
    Ledger *ledger;
    const Places *places; /* NULL for a file */
    bool presence_only;
    bool pruning;           /* all that an alias shows of its write index counts as the job's */
    bool shared_may_differ; /* the ledger does not know which documents met a conflict */
} Audit;

int audit_run(const Audit *audit, Comparison **ret_comparison, Error *error);

/* Makes the ledger that the job would have if it copied the source now, in a temporary state. */
int audit_rebuild_ledger(Migration *migration, State *scratch, Ledger **ret_ledger, Error *error);

/* A rejected document is still in the source, so a copy of it from an earlier job is no stray. Gives their
 * ids at the destination as the keys of a new object, or NULL if those are not known. */
json_t *audit_rejected_ids(Migration *migration);

/* A conflict over an external version may have been with a document that is deleted. */
static inline bool audit_is_optional(const Job *job, const LedgerRow *row) {
    return row->presence == PRESENCE_UNKNOWN ||
           (row->presence == PRESENCE_FOREIGN && job->dest.op_type == OP_TYPE_INDEX);
}
