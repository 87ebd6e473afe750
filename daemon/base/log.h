/* Log entries: structured in the journal, readable lines on standard error elsewhere. Repeats are limited.
 * Entries never hold a secret or a document's values. Thread-safe. */
#pragma once

#include <syslog.h>

#include "base/macro.h"

_printf_(2, 3) void log_message(int priority, const char *format, ...);

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_message(LOG_DEBUG, __VA_ARGS__)
