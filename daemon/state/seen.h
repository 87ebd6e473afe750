/* The documents that have been counted, for where reading one twice would do harm: a scroll that starts
 * again, or a file that would get a second line. Noting costs almost nothing; the keys are indexed only
 * once somebody asks. Callers hold state_mutex() and check db_status(). */
#pragma once

#include "document/key.h"
#include "state/state.h"

void seen_note(State *state, const DocumentKey *keys, size_t count);

/* Makes all that was noted so far visible to seen_has(). */
void seen_index(State *state);
bool seen_has(State *state, DocumentKey key);
