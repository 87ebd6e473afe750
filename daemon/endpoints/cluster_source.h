/* Reads a cluster's documents: by `_seq_no` within a point in time for each shard, or by scroll. */
#pragma once

#include "pipeline/endpoint.h"

typedef struct Cluster Cluster;
typedef struct IndexList IndexList;
typedef struct Job Job;
typedef struct Snapshot Snapshot;

typedef struct ClusterSourceOptions {
    Cluster *cluster;
    const IndexList *indices;
    const Job *job;    /* gives query, sort, slice and ceilings; NULL reads every document */
    State *state;      /* holds the cursor to go on from; NULL starts afresh */
    bool resumed;      /* an earlier worker was interrupted */
    const json_t *ids; /* optional: an array of the only ids to read */

    /* Optional. Told of what could not be checked. */
    void (*note)(void *context, const char *text);

    /* Optional. Called when an index is missing, to mark those as `deleted` that the pass can do without. */
    int (*find_deleted)(void *context, Error *error);

    /* Makes this a pass over what changed since the last one. Called for each part that may have changed,
     * once all its pages are settled, with the snapshot that they came from or NULL after a scroll. */
    int (*shard_read)(void *context, uint32_t part, const Snapshot *snapshot, Error *error);
    void *context;
} ClusterSourceOptions;

int cluster_source_open(const ClusterSourceOptions *options, Source **ret_source, Error *error);
