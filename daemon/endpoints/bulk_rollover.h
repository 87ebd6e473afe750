/* Where the job's writes to a target may lie by now, given that an alias can roll over. */
#pragma once

#include "cluster/cluster.h"
#include "endpoints/cluster_sink.h"

typedef struct Rollover {
    json_t *names; /* to search: those that have taken the target's writes since the job began */
    bool happened;
    bool hidden; /* a search of the alias may miss documents in the later ones */

    /* Absent unless the target is an alias of indices, and the account may ask where it leads. */
    Slice writer;  /* its write index */
    Slice routing; /* that it gives to documents, if any */
} Rollover;

/* The slices lie in the arena. The result is to be released also if this fails. */
int rollover_find(Cluster *cluster, const Target *target, Arena *arena, Rollover *ret_rollover, Error *error);
void rollover_done(Rollover *rollover);

static inline bool target_may_roll_over(const Target *target) {
    return target->data_stream || strcmp(target->name, target->index) != 0;
}
