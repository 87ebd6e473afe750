/* The scanner's inner loop. Private to scan.c. */
#pragma once

#include "document/scan.h"

/* Collects a container's members, at first in memory of the caller's and then in the scanner's arena. */
typedef struct OutlineNotes {
    OutlineMember *members;
    size_t count;
    size_t capacity;
    bool escaped_keys;
} OutlineNotes;

/* Moves the scanner from a value's first byte to past its last, or fails it. `notes` may be NULL. */
void validate_value(Scanner *scanner, OutlineNotes *notes);

/* Fails the scanner at that byte; at the end of the text, as truncated. Returns NULL. */
__attribute__((cold)) const char *validate_fail(Scanner *scanner, const char *at, const char *cause);
