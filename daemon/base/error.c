#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(Error *error, int code, const char *format, ...) {
    /* The arguments may point into the error itself. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    errno = -code;
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    error->code = code < 0 ? code : -EIO;
    memcpy(error->message, message, sizeof message);
    error->hint[0] = '\0';
}

int error_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return error->code;
}

int error_prefix(Error *error, const char *format, ...) {
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);

    Error cause = *error;
    error_format(error, cause.code, "%s: %s", prefix, cause.message);
    return error_hint(error, "%s", cause.hint);
}
