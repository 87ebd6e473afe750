/* Keeps hashes rather than the names, which come from documents. */
#include "host/spellings.h"

#include <search.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "base/lock.h"
#include "base/memory.h"

typedef struct Spelled {
    uint64_t name;
    uint64_t spelling;
} Spelled;

struct Spellings {
    _Atomic uint64_t accepted[4096]; /* recent spellings, so that nearly no document takes the lock */
    pthread_mutex_t lock;
    void *tree;
};

static void spellings_done(void *pointer) {
    Spellings *spellings = pointer;
    tdestroy(spellings->tree, free);
    pthread_mutex_destroy(&spellings->lock);
}

Spellings *spellings_new(RxCtx *ctx) {
    Spellings *spellings = rx_alloc(ctx, sizeof *spellings);
    pthread_mutex_init(&spellings->lock, NULL);
    rx_defer(ctx, spellings_done, spellings);
    return spellings;
}

static int compare_names(const void *left, const void *right) {
    uint64_t a = ((const Spelled *)left)->name;
    uint64_t b = ((const Spelled *)right)->name;
    return (a > b) - (a < b);
}

bool spellings_agree(Spellings *spellings, RxText name, uint64_t spelling) {
    _Atomic uint64_t *recent = &spellings->accepted[spelling % ELEMENTSOF(spellings->accepted)];
    if (atomic_load_explicit(recent, memory_order_relaxed) == spelling)
        return true;

    Spelled *entry = xmalloc(sizeof *entry);
    *entry = (Spelled){XXH3_64bits(name.data, name.size), spelling};
    LOCK_SCOPE(&spellings->lock);
    Spelled **first = tsearch(entry, &spellings->tree, compare_names);
    if (!first)
        abort(); /* out of memory */
    bool agree = (*first)->spelling == spelling;
    if (*first != entry)
        free(entry);
    if (agree)
        atomic_store_explicit(recent, spelling, memory_order_relaxed);
    return agree;
}
