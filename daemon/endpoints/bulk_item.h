/* A hit as an item of a `_bulk` request. */
#pragma once

#include "cluster/version.h"
#include "endpoints/cluster_sink.h"
#include "job/job.h"

typedef struct BulkItem {
    Hit *hit;
    const Target *target;
    bool pending;   /* it has yet to be sent, or sent again */
    bool uncertain; /* an attempt whose outcome is unknown may have applied it */
    bool replaces;  /* it conflicted with the job's own earlier copy, and overwrites that */

    /* Where that copy lies or would lie, if the target's name may lead elsewhere by now. */
    Slice index;
    Slice alias_routing; /* what it would have been given on the way through an alias */
    int64_t if_seq_no;   /* a data stream's backing index takes changes only on these conditions */
    int64_t if_primary_term;
} BulkItem;

/* Whether the destination may already hold the job's own write of this document. */
static inline bool bulk_item_in_doubt(const BulkItem *item) {
    return item->uncertain || item->hit->resent || item->hit->revisited;
}

static inline bool bulk_item_is_versioned(const BulkItem *item, const JobDest *dest) {
    return dest->version_type != VERSION_TYPE_INTERNAL && dest->op_type == OP_TYPE_INDEX &&
           item->hit->version != VERSION_NONE;
}

static inline Slice bulk_item_routing(const BulkItem *item) {
    return item->hit->to.routing.data ? item->hit->to.routing : item->hit->to.parent;
}

/* Why a server would refuse every item of a request that held this hit, or NULL. */
const char *bulk_item_fault(const Hit *hit);

/* Absent where the version has no types. */
Slice bulk_item_type(const BulkItem *item, const Features *can);

/* Appends the action line and, unless it deletes, the body line. */
void bulk_item_encode(const BulkItem *item, const Job *job, const Features *can, Buffer *request);
