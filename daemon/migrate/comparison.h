/* Compares two large sets of documents that come in any order, in bounded memory.
 *
 * Each document adds a hash to one of many buckets, and the two sides cancel out where they are equal. Only
 * the documents of buckets that do not, or cannot, are put into a temporary database and matched there. */
#pragma once

#include "base/error.h"
#include "document/key.h"

typedef struct Comparison Comparison;

typedef struct Specimen {
    DocumentKey key; /* the same on both sides */
    Address address; /* its routing is compared; the rest is for listing */
    uint64_t content;

    bool among_others; /* a document found here that is not wanted is no difference */

    /* For a wanted one. */
    bool optional;
    bool any_content;
    bool any_routing;
} Specimen;

/* Passes each specimen of one side to comparison_add(). It may be called twice. */
typedef int (*ComparisonSide)(void *context, Comparison *comparison, Error *error);

typedef struct ComparisonOptions {
    ComparisonSide wanted;
    ComparisonSide found;
    void *context;
    bool counts_repeats; /* a key must be on both sides equally often */
} ComparisonOptions;

int comparison_run(const ComparisonOptions *options, Comparison **ret_comparison, Error *error);
void comparison_free(Comparison *comparison);
DEFINE_CLEANUP(Comparison, comparison_free)

/* Calls must not overlap. */
void comparison_add(Comparison *comparison, const Specimen *specimen);

int64_t comparison_wanted_count(const Comparison *comparison);
int64_t comparison_found_count(const Comparison *comparison);

typedef enum Difference {
    DIFFERENCE_MISSING,
    DIFFERENCE_EXTRA,
    DIFFERENCE_DIFFERENT,
    DIFFERENCE_COUNT,
} Difference;

/* Gives how many there are of a kind. `visit` may be NULL; a negative result from it ends the listing. */
int64_t comparison_list(Comparison *comparison, Difference kind,
                        int (*visit)(void *context, const Address *address, Error *error), void *context,
                        Error *error);
