/* A job's targets as verification sees them: names that lead to the same index are one place. */
#pragma once

#include "cluster/indices.h"
#include "migrate/targets.h"

typedef struct Place {
    const Target *target;
    bool owned; /* it should hold the job's documents and no others */
    bool aliased;
    json_t *names;      /* where to look for them */
    IndexList *indices; /* that those resolve to */
    bool piped;
    bool inexact; /* set by a caller who has asked places_why_inexact() */
} Place;

typedef enum PlacesPurpose {
    PLACES_TO_COUNT, /* they are left unresolved */
    PLACES_TO_VERIFY,
    PLACES_TO_PRUNE, /* an alias's filter then limits what is read */
} PlacesPurpose;

typedef struct Places {
    Migration *migration;
    PlacesPurpose purpose;
    Place *items;
    size_t count;
    json_t *numbers; /* of the place, by the name that was written to and by the index's own */
} Places;

/* The list is to be released also if this fails. */
int places_open(Migration *migration, PlacesPurpose purpose, Places *ret_places, Error *error);
void places_done(Places *places);

/* Asks the server for the place's `indices` and whether it is `piped`. */
int places_resolve(const Places *places, Place *place, Error *error);

/* NULL for a name that is no target. */
Place *places_find(const Places *places, Slice name);

/* Names a document at the destination, whether it was sent there or found there. `place` may be NULL. */
DocumentKey places_key(const Places *places, const Place *place, const Address *address);

/* Why the place would not return documents as they were sent; NULL if it would. */
int places_why_inexact(const Places *places, const Place *place, const char **ret_reason, Error *error);
