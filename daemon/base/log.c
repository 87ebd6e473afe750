#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/text.h"

#define MESSAGE_SIZE 2048
#define REPEAT_BURST 20
#define REPEAT_INTERVAL_MS 30000

static const char *const message_ids[] = {
    [EVENT_SERVICE_STARTED] = "44fabee2de414dfcbdc8c96e83139b53",
    [EVENT_SERVICE_STOPPED] = "1f5f846680e64f8e8e201b77f52f4462",
    [EVENT_CONFIG_RELOADED] = "d6720fa2e42f49e1963742ea3f2e55d8",
    [EVENT_CONFIG_REFUSED] = "2e08c5f0725c48ffa1526d528c130061",
    [EVENT_JOB_SUBMITTED] = "5b244f0d4c6d4fb6ae0fbb42168c3a7f",
    [EVENT_JOB_STARTED] = "6e6904ac073545e08b61468cdedc3911",
    [EVENT_JOB_PHASE] = "1710d627b8374d6ebf0ad8b5960d6f69",
    [EVENT_JOB_PROGRESS] = "f2b301a96d7746fa846338764ea2f20d",
    [EVENT_JOB_STEERED] = "c701d6cd195c4fcf8b243fa71a496991",
    [EVENT_JOB_STOPPED] = "2cedd67f501a4867a290cf6eb2e49065",
    [EVENT_JOB_COMPLETED] = "cb10cf02d52d4600b4d392245d8ae39f",
    [EVENT_JOB_FAILED] = "175ead0299914ec287108a3e250c1075",
    [EVENT_JOB_STUCK] = "f1fd1c2391314ef3b01d358564f52e3b",
    [EVENT_JOB_EXPIRED] = "2d45a07985df4a5396a994b6a772e0ac",
    [EVENT_WORKER_CRASHED] = "af4b971f6fd24592a8eefe10e81b02b8",
};

/* Messages count as repeats of one another when they come from one format. */
typedef struct Repeats {
    const char *format;
    int64_t since_ms;
    unsigned shown;
    unsigned dropped;
} Repeats;

static LogOptions options = {.identifier = "reindexd", .foreground = true};
static bool to_journal;
static bool debugging;

static bool stderr_is_journal(void) {
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return false;
    _cleanup_free_ char *ours = xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, ours) == 0;
}

void log_open(const LogOptions *new_options) {
    options = *new_options;
    to_journal = stderr_is_journal();
    debugging = slice_equal(slice_of(getenv("REINDEXD_LOG")), SLICE("debug"));
}

bool log_is_foreground(void) {
    return options.foreground;
}

static void send_to_journal(int priority, const char *message, json_t *fields) {
    json_object_set_new(fields, "MESSAGE", json_printable(message));
    json_object_set_new(fields, "PRIORITY", json_integer(priority));
    json_object_set_new(fields, "SYSLOG_IDENTIFIER", json_string(options.identifier));

    _cleanup_free_ struct iovec *parts = xcalloc(json_object_size(fields), sizeof *parts);
    int count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (fields, name, value) {
        char *part = json_is_string(value) ? xasprintf("%s=%s", name, json_string_value(value))
                                           : xasprintf("%s=%lld", name, json_integer_value(value));
        parts[count++] = (struct iovec){part, strlen(part)};
    }
    (void)sd_journal_sendv(parts, count);
    for (int i = 0; i < count; i++)
        free(parts[i].iov_base);
}

static void write_line(int priority, const char *message) {
    _cleanup_(buffer_done) Buffer line = {0};
    if (!options.foreground) {
        char now[CLOCK_TEXT_SIZE];
        buffer_printf(&line, "%s ", clock_text(clock_epoch_ms(), now));
    } else if (isatty(STDERR_FILENO))
        buffer_append(&line, SLICE("\r\033[K")); /* over the progress bar */
    if (priority <= LOG_WARNING)
        buffer_append(&line, priority == LOG_WARNING ? SLICE("warning: ") : SLICE("error: "));
    buffer_append_printable(&line, slice_of(message));
    (void)fprintf(stderr, "%s\n", buffer_string(&line));
}

/* `dropped` counts the messages like this one that were left out before it. */
_printf_(4, 0) static void emit(int priority, json_t *extra_fields, unsigned dropped, const char *format,
                                va_list arguments) {
    char message[MESSAGE_SIZE];
    (void)vsnprintf(message, sizeof message, format, arguments);
    json_auto_t *fields = options.fields ? options.fields() : json_object();
    json_object_update(fields, extra_fields);

    _cleanup_(buffer_done) Buffer text = {0};
    const char *job = json_text_at(fields, "JOB_ID");
    if (job && !options.foreground)
        buffer_printf(&text, "job %s: ", job);
    buffer_append(&text, slice_of(message));
    if (dropped > 0)
        buffer_printf(&text, " (%u like it left out)", dropped);
    if (to_journal)
        send_to_journal(priority, buffer_string(&text), fields);
    else
        write_line(priority, buffer_string(&text));
}

static bool admit_repeat(const char *format, unsigned *ret_dropped) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Repeats table[64];
    LOCK_SCOPE(&mutex);

    Repeats *repeats = table;
    for (Repeats *entry = table; entry < table + ELEMENTSOF(table) && repeats->format != format; entry++)
        if (entry->format == format || entry->since_ms < repeats->since_ms)
            repeats = entry;

    int64_t now = clock_monotonic_ms();
    *ret_dropped = 0;
    if (repeats->format != format || now - repeats->since_ms >= REPEAT_INTERVAL_MS) {
        *ret_dropped = repeats->format == format ? repeats->dropped : 0;
        *repeats = (Repeats){.format = format, .since_ms = now};
    }
    if (repeats->shown == REPEAT_BURST) {
        repeats->dropped++;
        return false;
    }
    repeats->shown++;
    return true;
}

void log_message(int priority, const char *format, ...) {
    unsigned dropped = 0;
    if (!debugging && !admit_repeat(format, &dropped))
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(priority, NULL, dropped, format, arguments);
    va_end(arguments);
}

void log_event(int priority, LogEvent event, json_t *fields, const char *format, ...) {
    json_auto_t *owned = fields ? fields : json_object();
    if (options.foreground && priority != LOG_WARNING && !to_journal && !debugging)
        return;
    json_object_set_new(owned, "MESSAGE_ID", json_string(message_ids[event]));
    va_list arguments;
    va_start(arguments, format);
    emit(priority, owned, 0, format, arguments);
    va_end(arguments);
}
