/* What `reindexctl plan` shows. docs/migration.md has its keys. */
#pragma once

#include "migrate/targets.h"

void plan_add_target(Migration *migration, json_t *plan, const Prospect *prospect);
