/* Proves the copy. Each check puts its findings into the report's `verify`, and fails if there are any. */
#pragma once

#include "migrate/migration.h"

/* Compares the destination's counts with the job's counters. */
int verify_counts(Migration *migration, Error *error);

/* Compares every destination document with the ledger. */
int verify_full(Migration *migration, Error *error);

/* Deletes the destination documents that the ledger does not account for. */
int verify_prune(Migration *migration, Error *error);
