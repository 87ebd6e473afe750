/* Finds deleted documents, which leave no trace in a search, by comparing counts with the ledger. */
#pragma once

#include "endpoints/cluster_source.h"

/* ClusterSourceOptions.shard_read, with the Migration as its context. The ledger has caught up with this very
 * snapshot, so any row that the snapshot lacks is a deleted document. Their copies become stale. */
int reconcile_part(void *context, uint32_t part, const Snapshot *snapshot, Error *error);
