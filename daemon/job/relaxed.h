/* JSON as people save and paste it: a byte order mark, comments, """ strings and a console request line. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct Relaxed {
    Buffer json;   /* one valid object without repeated keys; everything is on the line where it was */
    Slice request; /* "POST _reindex?..." within the input, or absent */
    unsigned request_line;
} Relaxed;

/* Gives -ENODATA for text that is empty or breaks off, else -EINVAL. Messages start with `subject`. */
int relaxed_read(Slice text, const char *subject, Relaxed *ret_relaxed, Error *error);
void relaxed_done(Relaxed *relaxed);

/* The line, counted from 1, on which `at` lies. */
unsigned relaxed_line(const char *start, const char *at);

/* Users' text as a short JSON string, safe to put into a message. */
const char *relaxed_quote(Slice text, Arena *arena);
