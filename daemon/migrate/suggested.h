/* The field types that transforms suggest, for where the server would otherwise guess from the first value.
 * Having met 20, it would index a later 19.99 as 19. */
#pragma once

#include "migrate/migration.h"
#include "migrate/survey.h"

/* A new mapping, to be laid over this one, of the suggested fields that it leaves to a guess; or NULL. */
json_t *suggested_fields(const Migration *migration, const json_t *mapping);

/* Adds them to a surveyed index, and surveys it again. `type` is the index's, on a server that has types. */
int suggested_put(Migration *migration, const char *name, const char *type, Survey *survey, Error *error);
