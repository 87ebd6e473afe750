/* Writing JSON text. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Appends text as a JSON string, quotes included. Lone surrogates, as scan_decode gives them, become
 * escapes again. A byte that is not UTF-8 becomes U+FFFD, so the output is always valid. */
void emit_string(Buffer *buffer, Slice text);

void emit_integer(Buffer *buffer, int64_t integer);

/* The same digits, somewhere in `room`. */
#define INTEGER_TEXT_SIZE 20
Slice emit_integer_into(char room[static INTEGER_TEXT_SIZE], int64_t integer);

/* Appends validated JSON without the line breaks between its tokens. */
void emit_one_line(Buffer *buffer, Slice json);

/* The same text, which is `json` itself if that has no line breaks. */
Slice json_on_one_line(Slice json, Arena *arena);
