#include "migrate/verify_report.h"

#include <stdarg.h>

json_t *verify_report_new(const char *mode) {
    return json_pack("{ss sb s[]}", "mode", mode, "ok", false, "unchecked");
}

void verify_report_unchecked(Migration *migration, json_t *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *text = json_vsprintf(format, arguments);
    va_end(arguments);

    json_t *unchecked = json_object_get(report, "unchecked");
    for (size_t i = 0; i < json_array_size(unchecked); i++)
        if (json_equal(json_array_get(unchecked, i), text))
            return;
    if (json_array_append(unchecked, text) == 0)
        migration_note(migration, "verification did not check %s", json_string_value(text));
}

int verify_report_finish(Migration *migration, json_t *report, int verdict, Error *error) {
    json_object_set_new(report, "ok", json_boolean(verdict == 0));
    int r = migration_report(migration, "verify", json_incref(report), error);
    return r < 0 ? r : verdict;
}
