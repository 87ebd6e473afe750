/* The single checks of a preflight. A question that the account may not ask is never a failure. */
#pragma once

#include "migrate/migration.h"

typedef struct Preflight {
    Migration *migration;
    json_t *plan;    /* or NULL */
    json_t *targets; /* {NAME: {missing, settings}} of those known in advance, with the settings flat */
} Preflight;

/* The source's `_source` is the whole document. */
int preflight_whole_source(const Preflight *preflight, Error *error);

/* The source has indices, and understands the job's query and sort. */
int preflight_search(const Preflight *preflight, Error *error);

/* The account sees every document and field. */
int preflight_unrestricted(const Preflight *preflight, Error *error);

int preflight_rights(const Preflight *preflight, Error *error);

/* No lifecycle policy is about to act on an index of the job. */
int preflight_lifecycle(const Preflight *preflight, Error *error);

/* The destination has room. Adds the documents and bytes to the plan. */
int preflight_room(const Preflight *preflight, Error *error);

/* Call it with a finding in `error`. It becomes a note if the job accepts it under this key of `accept`, and
 * otherwise a failure whose hint is `advice` followed by that key. */
int preflight_object(const Preflight *preflight, bool accepted, const char *key, const char *advice,
                     Error *error);
