/* Users' text, made fit for a terminal, the journal or a report. */
#pragma once

#include "base/json.h"

/* Appends valid UTF-8 on one line: control characters and stray bytes become \xNN or \uNNNN. */
void buffer_append_printable(Buffer *buffer, Slice text);

/* A new JSON string of the printable form, or null for NULL. */
json_t *json_printable(const char *text);

/* The terminal columns that printable text takes. */
size_t text_width(Slice text);

/* The longest start of printable text that fits into `width` columns. */
Slice text_fit(Slice text, size_t width);
