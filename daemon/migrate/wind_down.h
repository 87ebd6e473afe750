/* An index that is not refreshed during a load ends it with a full buffer, which one thread then writes out
 * while the other processors idle. Two refreshes shortly before the end overlap that work with the load. */
#pragma once

#include "migrate/migration.h"

typedef struct WindDown WindDown;

/* Watches the copy's progress on a thread of its own. It only saves time, so it never fails. */
WindDown *wind_down_start(Migration *migration);
void wind_down_stop(WindDown *wind_down);
DEFINE_CLEANUP(WindDown, wind_down_stop)
