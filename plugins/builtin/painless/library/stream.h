/* A stream is a chain of stages. Each pulls from the one before, so a lambda sees only the items that Java
 * would show it. */
#pragma once

#include "library/library.h"

typedef struct Stream Stream;

/* Takes a stream for its one use. */
Stream *stream_claim(Runtime *rt, Value stream);
bool stream_next(Runtime *rt, Stream *stream, Value *ret_item);

/* All that is left, as an ArrayList. */
Value stream_drain(Runtime *rt, Stream *stream);

/* Skips the stages that cannot change the count, as Java does. */
int64_t stream_count(Runtime *rt, Stream *stream);

/* def for a Stream, int for an IntStream, and so on. */
Type stream_item_type(Type stream);
