/* Reading by scroll, where `_seq_no` cannot serve. A page cannot be asked for twice, so any doubt about one
 * gives -ESTALE and the scroll must start again. */
#pragma once

#include "endpoints/search.h"

typedef struct Scroll {
    char *id;
    int64_t total;
    int64_t read;
    bool exhausted;
} Scroll;

/* Reads the next page; a zeroed Scroll opens first, with pages of `size`. */
int scroll_next(const Search *search, Scroll *scroll, size_t size, size_t reply_limit, Batch *batch,
                Error *error);

void scroll_close(const Search *search, const char *id);
