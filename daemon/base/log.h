/* Log entries: structured in the journal, readable lines on standard error elsewhere. Repeats are limited.
 * Entries never hold a secret or a document's values. Thread-safe. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <syslog.h>

#include "base/macro.h"

/* Each has a MESSAGE_ID. Together they are the audit trail, so they are never dropped as repeats. */
typedef enum LogEvent {
    EVENT_SERVICE_STARTED,
    EVENT_SERVICE_STOPPED,
    EVENT_CONFIG_RELOADED,
    EVENT_CONFIG_REFUSED,
    EVENT_JOB_SUBMITTED,
    EVENT_JOB_STARTED,
    EVENT_JOB_PHASE,
    EVENT_JOB_PROGRESS,
    EVENT_JOB_STEERED,
    EVENT_JOB_STOPPED,
    EVENT_JOB_COMPLETED,
    EVENT_JOB_FAILED,
    EVENT_JOB_STUCK,
    EVENT_JOB_EXPIRED,
    EVENT_WORKER_CRASHED,
} LogEvent;

typedef struct LogOptions {
    const char *identifier; /* SYSLOG_IDENTIFIER */

    /* Somebody is watching a command, which tells of the job's course itself: bare lines, and no events
     * on standard error other than warnings. */
    bool foreground;

    /* Optional. Gives a new object of the journal fields that every message of this process has. */
    json_t *(*fields)(void);
} LogOptions;

/* Call it before starting threads. */
void log_open(const LogOptions *options);
bool log_is_foreground(void);

_printf_(2, 3) void log_message(int priority, const char *format, ...);

/* Takes the reference to `fields`: NULL, or an object of strings and integers by journal field name. */
_printf_(4, 5) void log_event(int priority, LogEvent event, json_t *fields, const char *format, ...);

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
