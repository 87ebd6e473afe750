/* Reads a cluster's documents: by `_seq_no` within a point in time for each shard, or by scroll. */
#pragma once

#include "pipeline/endpoint.h"

typedef struct Cluster Cluster;
typedef struct IndexList IndexList;
typedef struct Job Job;

typedef struct ClusterSourceOptions {
    Cluster *cluster;
    const IndexList *indices;
    const Job *job; /* gives query, sort, slice and ceilings; NULL reads every document */
    State *state;   /* holds the cursor to go on from; NULL starts afresh */
} ClusterSourceOptions;

int cluster_source_open(const ClusterSourceOptions *options, Source **ret_source, Error *error);
