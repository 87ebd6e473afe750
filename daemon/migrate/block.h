/* Write blocks on indices. Each function takes an array of concrete names. */
#pragma once

#include "cluster/cluster.h"

/* Gives a new array of those that have no block. A block that somebody else set is not the job's to lift. */
int block_find_open(Cluster *cluster, const json_t *indices, json_t **ret_open, Error *error);

/* Returns once the writes that were in flight have landed, and no other can. */
int block_set(Cluster *cluster, const json_t *indices, Error *error);

int block_lift(Cluster *cluster, const json_t *indices, Error *error);

/* Gives a number that changes with every write to the indices, or -1 if the server will not tell. */
int block_write_mark(Cluster *cluster, const json_t *indices, int64_t *ret_mark, Error *error);
