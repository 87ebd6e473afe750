/* Writes batches to a cluster with `_bulk`. */
#pragma once

#include "pipeline/endpoint.h"

typedef struct Cluster Cluster;
typedef struct Job Job;

/* A place that the job writes to, as it was before the job's first write. */
typedef struct Target {
    const char *name;  /* as the job or a transform gave it: an index, an alias or a data stream */
    const char *index; /* the concrete index that takes the writes */
    const char *type;  /* its mapping type, where the version wants one; else NULL */
    bool data_stream;
    bool skips_pipeline;    /* its default pipeline is the source's, which the documents have been through */
    bool exclusive;         /* missing or empty, and without an alias: all that it holds is the job's */
    int64_t start_count;    /* documents; -1 if the account may not count them */
    int64_t created_ms;     /* when `index` was; 0 if unknown */
    size_t shards;          /* of `index` */
    int64_t *start_seq_nos; /* the highest of each shard; NULL if it was empty or would not say */
} Target;

typedef struct ClusterSinkOptions {
    const Job *job;
    Cluster *cluster;

    /* Checks, creates and tunes the target of a hit before anything is written to it. The target lives as
     * long as the sink. Thread-safe, and quick for a pair of source and target that it has seen. */
    int (*find_target)(void *context, const Hit *hit, const Target **ret_target, Error *error);
    void *context;
} ClusterSinkOptions;

/* Fails for a version that cannot be written to. It sends no request. */
int cluster_sink_check(const Cluster *cluster, Error *error);

int cluster_sink_open(const ClusterSinkOptions *options, Sink **ret_sink, Error *error);
