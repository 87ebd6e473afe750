/* Output for people: colour on a terminal only, aligned tables, and text that cannot act on the terminal. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"

typedef enum Style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
} Style;

bool terminal_is_interactive(FILE *stream);
size_t terminal_width(FILE *stream);

/* Prints on standard output. All but the line breaks that begin or end the format is made printable. */
_printf_(2, 3) void terminal_print(Style style, const char *format, ...);

void terminal_print_json(const json_t *value);

/* On standard error. */
void terminal_print_error(const Error *error);

/* Short forms for people (1,234,567; 1.2 GiB; 3m 20s), which last to the end of the caller's block. */
#define HUMAN_SIZE 32
#define human_count(count) human_format_count(count, (char[HUMAN_SIZE]){0})
#define human_bytes(bytes) human_format_bytes(bytes, (char[HUMAN_SIZE]){0})
#define human_duration(milliseconds) human_format_duration(milliseconds, (char[HUMAN_SIZE]){0})
const char *human_format_count(int64_t count, char text[static HUMAN_SIZE]);
const char *human_format_bytes(int64_t bytes, char text[static HUMAN_SIZE]);
const char *human_format_duration(int64_t milliseconds, char text[static HUMAN_SIZE]);

typedef struct Cell {
    Style style;
    const char *text;
} Cell;

typedef struct Table {
    const char *alignment; /* an 'l' or 'r' for each column */
    int indent;
    Cell *cells;
    size_t count;
    size_t capacity;
    Arena arena;
} Table;

/* Cells fill the table row by row. */
_printf_(3, 4) void table_add(Table *table, Style style, const char *format, ...);

/* Adds a heading for each column. */
void table_add_headings(Table *table, const char *const *headings);
void table_print(const Table *table);
void table_done(Table *table);

/* What a report or a plan holds under these keys, with "" and 0 for what is missing. */
#define text_at(...) text_or_empty(json_at(__VA_ARGS__))
#define count_at(...) ((int64_t)json_integer_value(json_at(__VA_ARGS__)))

static inline const char *text_or_empty(const json_t *value) {
    const char *text = json_string_value(value);
    return text ? text : "";
}
