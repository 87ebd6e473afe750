#include "cli/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define DEFAULT_WIDTH 80
#define NARROWEST_WRAP 24

bool terminal_is_interactive(FILE *stream) {
    return isatty(fileno(stream)) && !slice_equal(slice_of(getenv("TERM")), SLICE("dumb"));
}

size_t terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH;
}

static void put_styled(FILE *stream, Style style, const char *text) {
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_RED] = "31",
                                        [STYLE_GREEN] = "32",
                                        [STYLE_YELLOW] = "33"};
    if (style != STYLE_PLAIN && terminal_is_interactive(stream) && slice_of(getenv("NO_COLOR")).size == 0)
        (void)fprintf(stream, "\033[%sm%s\033[0m", codes[style], text);
    else
        (void)fputs(text, stream);
}

static _printf_(2, 0) void append_formatted(Buffer *buffer, const char *format, va_list arguments) {
    _cleanup_free_ char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    buffer_append_printable(buffer, slice_of(text));
}

void terminal_print(Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format == '\n'; format++)
        putchar('\n');
    size_t size = strcspn(format, "\n");
    _cleanup_free_ char *line_format = xstrndup(format, size);
    _cleanup_(buffer_done) Buffer text = {0};
    append_formatted(&text, line_format, arguments);
    va_end(arguments);
    put_styled(stdout, style, buffer_string(&text));
    (void)fputs(format + size, stdout);
}

void terminal_print_json(const json_t *value) {
    size_t flags = JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    (void)json_dumpf(value, stdout, isatty(STDOUT_FILENO) ? flags | JSON_ENSURE_ASCII : flags);
    putchar('\n');
}

static void print_labelled(Style style, const char *label, const char *text) {
    _cleanup_(buffer_done) Buffer printable = {0};
    buffer_append_printable(&printable, slice_of(text));
    put_styled(stderr, style, label);
    (void)fprintf(stderr, " %s\n", buffer_string(&printable));
}

void terminal_print_error(const Error *error) {
    (void)fflush(stdout);
    print_labelled(STYLE_RED, "error:", error->message);
    if (error->hint[0])
        print_labelled(STYLE_BOLD, "hint:", error->hint);
}

const char *human_format_count(int64_t count, char text[static HUMAN_SIZE]) {
    char digits[HUMAN_SIZE];
    int size = snprintf(digits, sizeof digits, "%" PRId64, count);
    char *end = text;
    for (int i = 0; i < size; i++) {
        if (i > (count < 0) && (size - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return text;
}

const char *human_format_bytes(int64_t bytes, char text[static HUMAN_SIZE]) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < ELEMENTSOF(units); unit++)
        amount /= 1024;
    (void)snprintf(text, HUMAN_SIZE, "%.*f %s", unit > 0, amount, units[unit]);
    return text;
}

const char *human_format_duration(int64_t milliseconds, char text[static HUMAN_SIZE]) {
    int seconds = (int)CLAMP(milliseconds / 1000, 0, INT32_MAX);
    if (milliseconds < 1000)
        (void)snprintf(text, HUMAN_SIZE, "%dms", (int)MAX(milliseconds, 0));
    else if (seconds < 10 && milliseconds % 1000 != 0)
        (void)snprintf(text, HUMAN_SIZE, "%d.%ds", seconds, (int)(milliseconds % 1000 / 100));
    else if (seconds < 60)
        (void)snprintf(text, HUMAN_SIZE, "%ds", seconds);
    else if (seconds < 3600)
        (void)snprintf(text, HUMAN_SIZE, "%dm %02ds", seconds / 60, seconds % 60);
    else if (seconds < 86400)
        (void)snprintf(text, HUMAN_SIZE, "%dh %02dm", seconds / 3600, seconds / 60 % 60);
    else
        (void)snprintf(text, HUMAN_SIZE, "%dd %02dh", seconds / 86400, seconds / 3600 % 24);
    return text;
}

void table_add(Table *table, Style style, const char *format, ...) {
    _cleanup_(buffer_done) Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    GROW(table->cells, table->capacity, table->count + 1);
    table->cells[table->count++] = (Cell){style, arena_copy(&table->arena, buffer_slice(&text)).data};
}

void table_add_headings(Table *table, const char *const *headings) {
    for (size_t column = 0; table->alignment[column]; column++)
        table_add(table, STYLE_BOLD, "%s", headings[column]);
}

/* Breaks text that starts in column `start` between words, and lines the rest up beneath it. */
static void put_wrapped(const Cell *cell, size_t start) {
    size_t width = terminal_width(stdout);
    if (!terminal_is_interactive(stdout) || width < start + NARROWEST_WRAP) {
        put_styled(stdout, cell->style, cell->text);
        return;
    }
    for (const char *rest = cell->text; *rest;) {
        size_t size = text_fit(slice_of(rest), width - start - 1).size;
        const char *gap = rest[size] ? memrchr(rest, ' ', size + 1) : NULL;
        size = gap ? (size_t)(gap - rest) : size + strcspn(rest + size, " ");
        _cleanup_free_ char *line = xstrndup(rest, size);
        put_styled(stdout, cell->style, line);
        rest += size + (rest[size] == ' ');
        if (*rest)
            printf("\n%*s", (int)start, "");
    }
}

void table_print(const Table *table) {
    size_t columns = strlen(table->alignment);
    _cleanup_free_ size_t *widths = xcalloc(columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(slice_of(table->cells[i].text)));

    size_t last_start = (size_t)table->indent;
    for (size_t column = 0; column + 1 < columns; column++)
        last_start += widths[column] + 2;

    int owed = table->indent; /* spaces wait for the next text, so that no line ends in them */
    for (size_t i = 0; i < table->count; i++) {
        const Cell *cell = &table->cells[i];
        size_t column = i % columns;
        int padding = (int)(widths[column] - text_width(slice_of(cell->text)));
        bool right = table->alignment[column] == 'r';
        owed += right ? padding : 0;
        if (cell->text[0]) {
            printf("%*s", owed, "");
            if (column + 1 == columns && !right)
                put_wrapped(cell, last_start);
            else
                put_styled(stdout, cell->style, cell->text);
            owed = 0;
        }
        owed += (right ? 0 : padding) + 2;
        if (column + 1 == columns) {
            putchar('\n');
            owed = table->indent;
        }
    }
}

void table_done(Table *table) {
    free(table->cells);
    arena_done(&table->arena);
}
