/* The letters between two stars are searched for as Knuth, Morris and Pratt do. Taking their first
 * occurrence is always right, so nothing before the latest star need be remembered. */
#include "document/pattern.h"

static inline int step(const Pattern *pattern, int state, char letter) {
    while (state != PATTERN_DEAD) {
        if ((size_t)state < pattern->letters.size && pattern->letters.data[state] == letter)
            return state + 1;
        if (pattern->fallback[state] == state)
            break;
        state = pattern->fallback[state];
    }
    return state;
}

Pattern pattern_compile(Slice text, bool wildcards, Arena *arena) {
    char *letters = arena_alloc(arena, text.size);
    int *fallback = arena_alloc(arena, (text.size + 1) * sizeof *fallback);
    Pattern pattern = {{letters, 0}, fallback};
    fallback[PATTERN_START] = PATTERN_DEAD;
    for (size_t i = 0; i < text.size; i++) {
        int state = (int)pattern.letters.size;
        if (wildcards && text.data[i] == '*') {
            fallback[state] = state;
            continue;
        }
        fallback[state + 1] =
            fallback[state] == state ? state : step(&pattern, fallback[state], text.data[i]);
        letters[pattern.letters.size++] = text.data[i];
    }
    return pattern;
}

RxRelation pattern_advance(const Pattern *pattern, int *state, Slice key) {
    int matched = (int)pattern->letters.size;
    int now = *state;
    bool below = false;
    for (size_t i = 0; i < key.size && now != PATTERN_DEAD; i++) {
        below |= now == matched && key.data[i] == '.';
        now = step(pattern, now, key.data[i]);
    }
    *state = step(pattern, now, '.');
    if (now == matched)
        return RX_SAME;
    if (below)
        return RX_BELOW;
    return *state == PATTERN_DEAD ? RX_UNRELATED : RX_ABOVE;
}
