/* The indices that a job writes to: checking, creating and tuning them. */
#pragma once

#include "endpoints/cluster_sink.h"
#include "migrate/blueprint.h"
#include "migrate/survey.h"

/* Loads the targets on record. It sends no request. */
int targets_open(Migration *migration, Targets **ret_targets, Error *error);
void targets_close(Targets *targets);

/* A target as it is or would be created, before anything is changed. */
typedef struct Prospect {
    const char *name;
    const Survey *survey;
    const Blueprint *blueprint; /* NULL unless it is missing */
    const json_t *origins;      /* as in blueprint.h */
    const Error *refusal;       /* why the job cannot write to it, or NULL */
} Prospect;

typedef int (*ProspectVisitor)(void *context, const Prospect *prospect, Error *error);

/* Both change nothing. The first checks that the targets on record are still the same indices, and shows
 * the others that are known in advance. The second shows a hit's target, or fails as targets_find() does. */
int targets_review(Targets *targets, ProspectVisitor visit, void *context, Error *error);
int targets_review_hit(Targets *targets, const Hit *hit, ProspectVisitor visit, void *context, Error *error);

/* The load begins or resumes: readies the targets known in advance, and tunes those that may be. */
int targets_prepare(Targets *targets, Error *error);

/* ClusterSinkOptions.find_target, with the Targets as its context. Two codes concern only the hit:
 *   -EBADMSG  the name chosen for it can be no index's
 *   -ENOENT   it is a delete, and its target does not exist */
int targets_find(void *context, const Hit *hit, const Target **ret_target, Error *error);

/* NULL unless it is ready. Unlike targets_find(), it may be called with state_mutex() held. */
const Target *targets_known(Targets *targets, Slice name);

/* The load is over, however it ended: undoes all tuning on record. Targets found later are not tuned. */
int targets_restore(Targets *targets, Error *error);

int targets_await_replicas(Targets *targets, Error *error);
int targets_refresh(Targets *targets, Error *error);
bool targets_may_lag(const Targets *targets); /* the last refresh was not allowed */

/* The job has written its last document: copied indices get the source's ingest pipelines and translog
 * durability, which would have altered or endangered the copy. targets_reopen() takes them off again. */
int targets_finish(Targets *targets, Error *error);
int targets_reopen(Targets *targets, Error *error);

/* Fails if targets_finish() has left a final pipeline in force. No write can skip that, and taking it off
 * would let the writes of others skip it too. */
int targets_check_unpiped(Targets *targets, Error *error);

size_t targets_count(Targets *targets);
const Target *targets_get(Targets *targets, size_t i);

/* A new array of their concrete indices, each once. */
json_t *targets_indices(Targets *targets);
