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

/* For items in doubt whose hits ended in conflict. Where the conflict is with the job's own write, the hit
 * gets its true outcome or the item becomes pending again. It reorders `items`. */
int doubt_judge_conflicts(const DoubtScope *scope, BulkItem **items, size_t count, Error *error);

/* For pending items of data streams, which accept an id a second time after a rollover, and change or
 * delete a document only in its backing index. It settles or redirects those that the stream holds. */
int doubt_search_streams(const DoubtScope *scope, BulkItem **items, size_t count, Error *error);
