/* What following needs of the ledger: counts by position, and the lists of work left over. Every function
 * is thread-safe; those without an Error leave failures to the next commit. */
#pragma once

#include "state/ledger.h"

/* Counts over multiples of this width come from a table of sums, not from the rows. */
#define LEDGER_CELL 1024

/* Builds the indexes and sums, which takes time in proportion to the ledger the first time. */
int ledger_start_following(Ledger *ledger, Error *error);

int64_t ledger_count(Ledger *ledger, uint32_t part);

/* Fills counts[i] with the rows at start + i * width and up. `start` is a multiple of `width`, which
 * either is less than LEDGER_CELL or a multiple of it. */
void ledger_histogram(Ledger *ledger, uint32_t part, int64_t start, int64_t width, size_t cells,
                      int64_t *ret_counts);

/* One past the highest position. */
int64_t ledger_extent(Ledger *ledger, uint32_t part);

/* The documents at these positions are gone: their copies become stale. `forget` is told each one's key. */
void ledger_vanish(Ledger *ledger, uint32_t part, int64_t start, int64_t end,
                   void (*forget)(void *context, DocumentKey key), void *context);

void ledger_add_redo(Ledger *ledger, uint32_t part, int64_t position);
bool ledger_has_redo(Ledger *ledger);

/* Empties the list of positions to read again. */
int ledger_take_redo(Ledger *ledger,
                     int (*visit)(void *context, uint32_t part, int64_t position, Error *error),
                     void *context, Error *error);

bool ledger_has_stale(Ledger *ledger);

/* Adds a delete to the batch for each stale copy after number `*after`, up to `limit` of them, and moves
 * `*after` on. A living document that has the same id is put on the list to read again. */
void ledger_read_stale(Ledger *ledger, int64_t *after, size_t limit, Batch *batch);

/* Takes those up to this number off the list. */
void ledger_clear_stale(Ledger *ledger, int64_t through);
