/* The report's `verify`, as the checks fill it in. */
#pragma once

#include "migrate/migration.h"

json_t *verify_report_new(const char *mode);

/* Says, there and in the notes, what a check had to leave out and why. */
_printf_(3, 4) void verify_report_unchecked(Migration *migration, json_t *report, const char *format, ...);

/* Stores the report. `verdict` is 0 or the code of `error`, and is returned unless storing fails. */
int verify_report_finish(Migration *migration, json_t *report, int verdict, Error *error);
