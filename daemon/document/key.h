/* Names a source document without holding any of its text. Keys are stored, so they must never change. */
#pragma once

#include "document/hit.h"

typedef struct DocumentKey {
    uint64_t low;
    uint64_t high;
} DocumentKey;

/* A document in a cluster is known by index, type, id and routing. */
DocumentKey key_of_address(const Address *address);

/* For qsort() and bsearch(). */
static inline int key_compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(DocumentKey));
}

/* One in a file is known by its line, because ids there may repeat or be missing. */
static inline DocumentKey key_of_line(int64_t line) {
    return (DocumentKey){.low = (uint64_t)line};
}
