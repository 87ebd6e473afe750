/* How far one part of a cluster source has been read, as the checkpoint keeps it. */
#pragma once

#include "state/state.h"

#define POSITION_END INT64_MAX
#define POSITION_UNKNOWN INT64_C(-2)

/* From `start` up to but without `end`. */
typedef struct Range {
    int64_t start;
    int64_t end;
} Range;

/* Ascending, and none touches another. */
typedef struct RangeSet {
    Range *items;
    size_t count;
    size_t capacity;
} RangeSet;

void ranges_add(RangeSet *set, Range range);
void ranges_remove(RangeSet *set, Range range);
bool ranges_contain(const RangeSet *set, int64_t value);
void ranges_copy(RangeSet *set, const RangeSet *from);
void ranges_done(RangeSet *set);

typedef struct Cursor {
    bool started;
    bool finished;
    bool scrolls;
    char *context; /* the open point in time or scroll, so that a successor can close it */

    /* Pages are acknowledged in any order, so the cursor is the `_seq_no` ranges that are still owed. */
    RangeSet unread;
    int64_t trusted_end;  /* the snapshot lacked nothing below this: its global checkpoint plus one */
    int64_t revisit_from; /* documents from here on may have been counted in an earlier snapshot */
    int64_t handed_end;   /* documents below this may have been written */
    int64_t quiet_at;     /* the shard's highest `_seq_no` when nothing was left to follow */
} Cursor;

/* Gives a cursor at the start for a part that has none on record, and for a NULL state. */
int cursor_load(State *state, uint32_t part, Cursor *ret_cursor, Error *error);
int cursor_save(State *state, uint32_t part, const Cursor *cursor, Error *error);
void cursor_done(Cursor *cursor);

/* A new snapshot may have documents where the last one had gaps: owes again what cannot be trusted. */
void cursor_rewind(Cursor *cursor);

/* Has the next pass read this position again. No source may be open. */
int cursor_reopen(State *state, uint32_t part, int64_t position, Error *error);
