/* What the lines of a source file mean. A file holds either bare documents or addressed ones, which are
 * hits, bulk actions with their bodies, or a mix of both. */
#pragma once

#include "document/batch.h"
#include "job/job.h"

typedef struct Line {
    int64_t number; /* from 1; 0 where there is no line */
    size_t start;   /* within the batch's input */
    size_t size;    /* without the line's end */
} Line;

typedef struct Record {
    Line head;
    Line body; /* of a bulk action */
} Record;

typedef enum LineKind {
    LINE_INVALID,
    LINE_BARE,
    LINE_ADDRESSED,
} LineKind;

static inline Slice line_text(const Line *line, const Buffer *input) {
    return (Slice){input->data + line->start, line->size};
}

LineKind file_line_kind(Slice text, Arena *arena);

/* Whether the next line belongs to this one, in an addressed file. It looks only at the first few bytes. */
bool file_line_wants_body(Slice text);

/* Adds the record to the batch as a hit, rejected if it cannot be read. */
Hit *file_record_parse(const Record *record, bool addressed, const Job *job, Batch *batch);
