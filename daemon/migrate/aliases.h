/* Working out how a cutover moves its aliases, and moving them. */
#pragma once

#include "migrate/migration.h"

typedef struct Move {
    bool block_source;
    json_t *actions;  /* for `_aliases` */
    json_t *undo;     /* the actions that take them back, but for `replaced` */
    json_t *replaced; /* the source indices that make way for an alias of their name */
} Move;

/* From where the aliases point now. Fails with -EINVAL where a guard forbids the cutover. It changes nothing,
 * and the move is to be released either way. */
int move_plan(Migration *migration, Move *ret_move, Error *error);
void move_done(Move *move);

/* A new array of the indices that actions of this kind, such as "add", are about, each once. */
json_t *aliases_indices(const json_t *actions, const char *kind);

/* All or nothing. After a failure only aliases_applied() knows which. */
int aliases_apply(Cluster *cluster, const json_t *actions, Error *error);
int aliases_applied(Migration *migration, const json_t *actions, bool *ret_applied, Error *error);

/* Both give a new array. */
json_t *aliases_of_job(const Job *job);
json_t *aliases_sources(const Migration *migration);
