/* The concrete indices that a job reads, as they come and go. */
#pragma once

#include "migrate/migration.h"

/* A resumed job keeps to the indices that it began with, whatever an alias or a wildcard means by now. */
int sources_find(Migration *migration, Error *error);

/* Puts the source indices into the next checkpoint, after which they no longer follow the job's aliases. */
int sources_record(Migration *migration, Error *error);

/* Adds the indices that an alias, a data stream or a wildcard has gained since. No source may be open. */
int sources_find_new(Migration *migration, Error *error);

/* Marks the indices that came by an alias, a data stream or a wildcard and have been deleted since. Fails if
 * one has been replaced. Thread-safe. */
int sources_find_deleted(Migration *migration, Error *error);
