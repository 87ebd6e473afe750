/* Working out how a cutover moves its aliases. */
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
