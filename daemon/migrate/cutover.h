/* Switches the aliases to the destination without losing a write. */
#pragma once

#include "migrate/migration.h"

/* The guards, which are checked before the first write and again before the switch. */
int cutover_check(Migration *migration, bool *ret_block_source, Error *error);

/* For a verified copy: catches up, blocks the source, copies the last changes and switches. */
int cutover_run(Migration *migration, Error *error);

/* Settles a cutover that was interrupted: lifts its block, unless the aliases had already moved. It needs
 * only the state and the clusters, and does what it can where one of them is not open. */
int cutover_recover(Migration *migration, bool *ret_switched, Error *error);
