#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_message(int priority, const char *format, ...) {
    if (priority >= LOG_DEBUG)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s\n", line);
}
