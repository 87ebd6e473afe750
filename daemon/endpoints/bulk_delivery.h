/* Sends items until each has its outcome: resending, splitting and waiting as the cluster demands. */
#pragma once

#include "endpoints/bulk_doubt.h"
#include "endpoints/bulk_window.h"

/* What the lanes that write to one cluster share. */
typedef struct BulkChannel {
    Cluster *cluster;
    const Job *job;
    char *path;
    BulkWindow window;
    _Atomic size_t size_limit; /* for a request, learnt from 413s */
} BulkChannel;

void bulk_channel_init(BulkChannel *channel, Cluster *cluster, const Job *job);
void bulk_channel_done(BulkChannel *channel);

/* The items are the batch's, in its order. */
int bulk_deliver(BulkChannel *channel, Batch *batch, BulkItem *items, size_t count, Error *error);
