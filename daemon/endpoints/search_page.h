/* Reads the reply to a search or a scroll. */
#pragma once

#include "base/error.h"
#include "document/batch.h"

/* Its slices lie in the batch. */
typedef struct SearchPage {
    Slice context;      /* the newest scroll or point-in-time id, if it gave one */
    int64_t total;      /* -1 unless it gave an exact one */
    Slice aggregations; /* raw */
} SearchPage;

/* What the sort values of the hits are. */
typedef enum PageOrder {
    ORDER_ANY,
    ORDER_POSITION,
    ORDER_STORED, /* the ordinal, then the position */
} PageOrder;

/* Adds the hits in `batch->input` to the batch.
 * A 200 can hide a loss, so on any sign of one it adds nothing and fails:
 *   -ESTALE   the search context is gone
 *   -EAGAIN   a shard failed or timed out
 *   -EBADMSG  it is no search reply */
int search_page_read(Batch *batch, PageOrder order, SearchPage *ret_page, Error *error);

/* Whether an error reply or a list of shard failures says that the search context is gone. */
bool search_context_is_missing(Slice reply);
