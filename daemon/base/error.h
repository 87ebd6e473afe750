/* What went wrong, in words for the operator. A failing function fills an Error and returns a negative
 * errno value; the caller that knows the job logs it, once. Neither text holds a secret or a document's
 * values, because both reach the journal and the report. */
#pragma once

#include <errno.h>

#include "base/macro.h"

/* Codes that callers act on:
 *   -EINVAL     the job, the configuration or the command line is wrong (exit code 2)
 *   -ECANCELED  a stop was requested (base/stop.h) */
typedef struct Error {
    int code;
    char message[1024]; /* the object and the cause: could not read job "a.json": Permission denied */
    char hint[512];     /* what to do next, or empty */
} Error;

_printf_(3, 4) void error_format(Error *error, int code, const char *format, ...);

/* Evaluates to `code`, in a way that static analysis can follow. "%m" prints the code's text. */
#define error_set(error, code, ...)                                                                          \
    __extension__({                                                                                          \
        int error_code_ = (code);                                                                            \
        error_format(error, error_code_, __VA_ARGS__);                                                       \
        error_code_ < 0 ? error_code_ : -EIO;                                                                \
    })

/* For a failed system call. Its EINVAL is no verdict on the job, so that becomes EIO. */
#define error_from_errno(error, ...)                                                                         \
    __extension__({                                                                                          \
        int errno_code_ = error_set(error, -errno, __VA_ARGS__);                                             \
        (error)->code = errno_code_ == -EINVAL ? -EIO : errno_code_;                                         \
    })

/* Both return the error's code. */
_printf_(2, 3) int error_hint(Error *error, const char *format, ...);
_printf_(2, 3) int error_prefix(Error *error, const char *format, ...); /* "PREFIX: message" */
