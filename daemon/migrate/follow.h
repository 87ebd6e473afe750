/* Copies what changed in the source after the copy, deletes included. */
#pragma once

#include "migrate/migration.h"

/* When it returns, the destination has every change acknowledged before the call. */
int follow_catch_up(Migration *migration, Error *error);
