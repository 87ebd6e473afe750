/* The aliases of a cutover, as the cluster has them. */
#pragma once

#include "migrate/migration.h"

/* A new array of the indices that actions of this kind, such as "add", are about, each once. */
json_t *aliases_indices(const json_t *actions, const char *kind);

/* Gives {ALIAS: {INDEX: its filter, routing and the like}} for those of the job's aliases that exist. */
int aliases_fetch_holders(Cluster *cluster, const Job *job, json_t **ret_holders, Error *error);

/* All or nothing. After a failure only aliases_applied() knows which. */
int aliases_apply(Cluster *cluster, const json_t *actions, Error *error);
int aliases_applied(Migration *migration, const json_t *actions, bool *ret_applied, Error *error);

/* Both give a new array. */
json_t *aliases_of_job(const Job *job);
json_t *aliases_sources(const Migration *migration);
