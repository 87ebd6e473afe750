/* Comparing C strings. A NULL text equals nothing and starts and ends with nothing. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool text_equal(const char *text, const char *other) {
    return text && other && strcmp(text, other) == 0;
}

static inline bool text_starts(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends(const char *text, const char *suffix) {
    return text && strlen(text) >= strlen(suffix) && text_equal(text + strlen(text) - strlen(suffix), suffix);
}

/* The list ends in NULL. */
static inline bool text_any(const char *text, bool (*test)(const char *, const char *),
                            const char *const *list) {
    while (*list && !test(text, *list))
        list++;
    return *list;
}

#define TEXT_IN(text, ...) text_any(text, text_equal, (const char *const[]){__VA_ARGS__, NULL})
#define TEXT_STARTS(text, ...) text_any(text, text_starts, (const char *const[]){__VA_ARGS__, NULL})
