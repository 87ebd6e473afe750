/* Comparing names: by pattern, and by likeness. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

/* As the servers match: `*` stands for any run of bytes, and nothing else is special. */
bool match_wildcard(Slice pattern, Slice text);

/* How many letters must be added, dropped, changed or swapped to turn one into the other, ignoring case.
 * SIZE_MAX if either is too long to be a name. */
size_t match_distance(Slice a, Slice b);

/* The search for what a mistyped word was meant to be. Start with only `word` set. */
typedef struct Nearest {
    const char *word;
    const char *best; /* NULL while no candidate is near enough to suggest */
    size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *candidate);
