/* Copies what changed in the source after the copy, deletes included. */
#pragma once

#include "migrate/migration.h"

/* When it returns, the destination has every change acknowledged before the call. */
int follow_catch_up(Migration *migration, Error *error);

/* Catches up again and again, until a stop or a request to cut over. */
int follow_until_cutover(Migration *migration, Error *error);

/* For a job that does not follow: deletes the earlier copies of documents that were read twice and went
 * elsewhere the second time. */
int follow_remove_stale(Migration *migration, Error *error);
