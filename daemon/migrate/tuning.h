/* No replicas and no refresh while an index loads. The way back is on record before the change is made. */
#pragma once

#include "migrate/migration.h"

/* Puts the way back to an index's flat settings into the next commit, and gives the settings that tune it as
 * a new object. Gives NULL where there is nothing to change. */
int tuning_intend(Migration *migration, const char *index, const json_t *settings, json_t **ret_tuned,
                  Error *error);

/* The change was not made after all. */
int tuning_forget(Migration *migration, const char *index, Error *error);

/* Tunes existing indices: {INDEX: its flat settings}. A server that refuses costs only a note. */
int tuning_apply(Migration *migration, const json_t *indices, Error *error);

/* Undoes all that is on record. */
int tuning_undo(Migration *migration, Error *error);

/* Refreshes the tuned indices. It only saves time, so a failure is left for the next request to meet. */
void tuning_refresh(Migration *migration);
