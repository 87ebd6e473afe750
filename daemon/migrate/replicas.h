/* Waiting for the destination's replicas. */
#pragma once

#include "migrate/migration.h"

/* Returns once every replica of the indices is in place or has nowhere to go. */
int replicas_await(Migration *migration, const json_t *indices, Error *error);
