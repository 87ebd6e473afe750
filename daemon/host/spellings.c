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
    Context *owner;
};

static void spellings_done(void *pointer) {
    Spellings *spellings = pointer;
    spellings->owner->spellings = NULL;
    tdestroy(spellings->tree, free);
    pthread_mutex_destroy(&spellings->lock);
}

Spellings *spellings_of(RxCtx *ctx) {
    Context *context = context_of(ctx);
    if (!context->spellings) {
        context->spellings = rx_alloc(ctx, sizeof(Spellings));
        context->spellings->owner = context;
        pthread_mutex_init(&context->spellings->lock, NULL);
        rx_defer(ctx, spellings_done, context->spellings);
    }
    return context->spellings;
}

static int compare_names(const void *left, const void *right) {
    uint64_t a = ((const Spelled *)left)->name;
    uint64_t b = ((const Spelled *)right)->name;
    return (a > b) - (a < b);
}

/* Returns the name's first spelling. */
static uint64_t record(Spellings *spellings, Spelled spelled) {
    Spelled *entry = xmalloc(sizeof *entry);
    *entry = spelled;
    LOCK_SCOPE(&spellings->lock);
    Spelled **first = tsearch(entry, &spellings->tree, compare_names);
    if (!first)
        abort(); /* out of memory */
    uint64_t spelling = (*first)->spelling;
    if (*first != entry)
        free(entry);
    return spelling;
}

bool spellings_agree(Spellings *spellings, RxText name, uint64_t spelling) {
    _Atomic uint64_t *recent = &spellings->accepted[spelling % ELEMENTSOF(spellings->accepted)];
    if (atomic_load_explicit(recent, memory_order_relaxed) == spelling)
        return true;
    if (record(spellings, (Spelled){XXH3_64bits(name.data, name.size), spelling}) != spelling)
        return false;
    atomic_store_explicit(recent, spelling, memory_order_relaxed);
    return true;
}

static void save_node(const void *node, VISIT visit, void *saved) {
    const Spelled *entry = *(const Spelled *const *)node;
    if (visit == postorder || visit == leaf)
        json_array_append_new(saved, json_pack("[II]", (json_int_t)entry->name, (json_int_t)entry->spelling));
}

json_t *spellings_save(Spellings *spellings) {
    json_t *saved = json_array();
    if (spellings) {
        LOCK_SCOPE(&spellings->lock);
        twalk_r(spellings->tree, save_node, saved);
    }
    return saved;
}

void spellings_restore(Spellings *spellings, const json_t *saved) {
    for (size_t i = 0; spellings && i < json_array_size(saved); i++) {
        const json_t *pair = json_array_get(saved, i);
        record(spellings, (Spelled){(uint64_t)json_integer_value(json_array_get(pair, 0)),
                                    (uint64_t)json_integer_value(json_array_get(pair, 1))});
    }
}
