/* The indices that a job writes to: checking, creating and tuning them. */
#pragma once

#include "endpoints/cluster_sink.h"
#include "migrate/migration.h"

/* Loads the targets on record. It sends no request. */
int targets_open(Migration *migration, Targets **ret_targets, Error *error);
void targets_close(Targets *targets);

/* The load begins or resumes: readies the targets known in advance, and tunes those that may be. */
int targets_prepare(Targets *targets, Error *error);

/* ClusterSinkOptions.find_target, with the Targets as its context. */
int targets_find(void *context, const Hit *hit, const Target **ret_target, Error *error);

/* The load is over, however it ended: undoes all tuning on record. Targets found later are not tuned. */
int targets_restore(Targets *targets, Error *error);

int targets_await_replicas(Targets *targets, Error *error);
int targets_refresh(Targets *targets, Error *error);

size_t targets_count(Targets *targets);
const Target *targets_get(Targets *targets, size_t i);

/* The job has ended well: gives a copied index the settings that would have acted on the load. */
int targets_finish(Targets *targets, Error *error);
