/* Matching a field's dotted name against a pattern, one key at a time. The whole state of a match is one
 * integer, so walking a document reads each key once, however deep it lies. */
#pragma once

#include <reindexd/plugin.h>

#include "base/arena.h"

typedef struct Pattern {
    Slice letters; /* without the stars */
    int *fallback; /* for each state, where to try again after a mismatch: itself after a star */
} Pattern;

#define PATTERN_START 0
#define PATTERN_DEAD (-1)

/* With `wildcards`, '*' stands for any characters, dots included. */
Pattern pattern_compile(Slice text, bool wildcards, Arena *arena);

/* A quick test by its first byte, which rules out most keys. */
static inline bool pattern_rules_out(const Pattern *pattern, int state, Slice key) {
    return key.size > 0 && pattern->fallback[state] == PATTERN_DEAD &&
           (size_t)state < pattern->letters.size && pattern->letters.data[state] != key.data[0];
}

/* Reads a key and tells how the name so far stands to the pattern. `state` becomes the state for the keys
 * inside that field. A name is RX_BELOW if a dot within this key ends a match. */
RxRelation pattern_advance(const Pattern *pattern, int *state, Slice key);
