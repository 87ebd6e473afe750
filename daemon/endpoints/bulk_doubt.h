/* Items that the job may have written before: telling its own writes from other people's. */
#pragma once

#include "cluster/cluster.h"
#include "endpoints/bulk_item.h"

typedef struct DoubtScope {
    Cluster *cluster;
    const Job *job;
    Arena *arena; /* the batch's */
} DoubtScope;

/* A request that was given up on may still be running, and would land on top of later writes. This waits, up
 * to the job's `timeout`, until the cluster has finished the bulks that it had at the time of the call. */
int doubt_await_earlier_bulks(const DoubtScope *scope, Error *error);

/* For the items of a request, once they have their results. Where one met a conflict with the job's own
 * write, its hit gets its true outcome or the item becomes pending again. It overwrites `sent`. */
int doubt_judge_conflicts(const DoubtScope *scope, BulkItem **sent, size_t count, Error *error);

/* For items about to be sent. After a rollover, a data stream or an alias accepts an id a second time, and no
 * longer leads to its first copy. This settles the items that have one, or directs them to its index. */
int doubt_locate_copies(const DoubtScope *scope, BulkItem *items, size_t count, Error *error);
