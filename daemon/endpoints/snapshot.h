/* A point in time on one shard, searched by `_seq_no`. Every search can be repeated, and several can run at
 * once. They give -ESTALE once the snapshot is no good any more. */
#pragma once

#include "endpoints/cursor.h"
#include "endpoints/search.h"

typedef struct Snapshot {
    const Search *search;
    const char *id;
} Snapshot;

/* Gives -EOPNOTSUPP if the server or the account has no points in time. */
int snapshot_open(const Search *search, char **ret_id, Error *error);
void snapshot_close(const Snapshot *snapshot);

/* Counts the documents within the ranges, or all for NULL. Optionally gives one past their highest position.
 */
int snapshot_count(const Snapshot *snapshot, const RangeSet *within, int64_t *ret_count, int64_t *ret_end,
                   Error *error);

typedef struct PageRequest {
    Range positions;
    PageOrder order;
    int64_t first_ordinal; /* for ORDER_STORED */
    size_t size;
    size_t reply_limit;
} PageRequest;

/* The first documents at those positions. `ret_id` gets the server's newest id, if it gave one. */
int snapshot_page(const Snapshot *snapshot, const PageRequest *request, Batch *batch, Slice *ret_id,
                  Error *error);

/* Counts the documents within the ranges in cells of `width`: an array of {"key": START, "doc_count": N},
 * ascending, without the empty ones. */
int snapshot_histogram(const Snapshot *snapshot, const RangeSet *within, int64_t width, json_t **ret_cells,
                       Error *error);
