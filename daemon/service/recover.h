/* What an earlier daemon left in the spool. */
#pragma once

#include "service/spool.h"

typedef struct Leftover {
    char *id;
    Place place;
    struct timespec changed; /* when its report was last written */
} Leftover;

/* Gives the folders of active/, done/ and failed/, oldest first. The caller frees the ids and the array. */
int recover_list(const Spool *spool, Leftover **ret_leftovers, size_t *ret_count, Error *error);
