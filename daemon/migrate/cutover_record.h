/* A cutover or a rollback on record, so that whoever finds it half done can settle it. */
#pragma once

#include "migrate/migration.h"

/* A record is an object:
 *   stage          one of those below
 *   blocked        the sources that the job blocks
 *   held           the destinations that a rollback blocks while it looks for new writes
 *   actions, undo  for `_aliases`
 *   backups        {REPLACED_INDEX: its clone}
 *   mark           block_write_mark() of the destinations at the switch
 *   since          when the block was asked for, in epoch milliseconds
 *   summary        the report's `cutover` */
#define STAGE_BLOCKING "blocking"
#define STAGE_SWITCHING "switching" /* the aliases may or may not have moved */
#define STAGE_SWITCHED "switched"
#define STAGE_ABANDONED "abandoned"
#define STAGE_RETURNING "returning" /* they may or may not have moved back */
#define STAGE_ROLLED_BACK "rolled_back"

/* Gives an empty object where there is none. */
int record_load(Migration *migration, json_t **ret_record, Error *error);
bool record_is(const json_t *record, const char *stage);

/* Commits the record at a stage that is under way. */
int record_enter(Migration *migration, json_t *record, const char *stage, Error *error);

/* The aliases are known to have moved: forward when switching, back when returning. */
int record_complete(Migration *migration, json_t *record, Error *error);

/* Ends a stage that is under way as the aliases turn out to stand, and lifts the blocks that must go. A stop
 * does not interrupt it. */
int record_settle(Migration *migration, json_t *record, Error *error);
