/* Finds what the destination holds under the ids of some items. */
#pragma once

#include "endpoints/bulk_doubt.h"

#define LOOKUP_MAX_ITEMS 1000

typedef struct Stored {
    Slice index; /* absent if the document was not found */
    int64_t shard;
    int64_t seq_no; /* -1 where the version has none */
    int64_t primary_term;
    int64_t version;
    bool same_body; /* known only where the target had documents but no `start_seq_nos` */
} Stored;

/* Searches an array of names for items that share one target. Returns 1, or 0 if the account may not. */
int bulk_lookup(const DoubtScope *scope, const json_t *names, BulkItem *const *items, size_t count,
                Stored *ret_stored, Error *error);
