/* The checks that come before a job's first write, and that `reindexctl plan` shows. */
#pragma once

#include "migrate/migration.h"

/* Changes nothing. Adds what it learns to `plan`, unless that is NULL. */
int preflight_run(Migration *migration, json_t *plan, Error *error);
