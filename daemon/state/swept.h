/* The documents that a sweep has had counted while the cursor still owes their positions. */
#pragma once

#include "document/batch.h"
#include "state/state.h"

int swept_open(State *state, Error *error);

/* These two take a batch that is sorted by position. A failure to note or forget sticks to the state. */
void swept_note(State *state, const Batch *batch, int64_t trusted_end);
int swept_leave_out(State *state, Batch *batch, Error *error);

/* The cursor has passed the part's positions from `start` up to but without `end`. */
void swept_forget(State *state, uint32_t part, int64_t start, int64_t end);
