/* Writing JSON text. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Appends text as a JSON string, quotes included. Lone surrogates, as scan_decode gives them, become
 * escapes again. A byte that is not UTF-8 becomes U+FFFD, so the output is always valid. */
void emit_string(Buffer *buffer, Slice text);

void emit_integer(Buffer *buffer, int64_t integer);

/* Appends validated JSON without the line breaks between its tokens. */
void emit_one_line(Buffer *buffer, Slice json);
