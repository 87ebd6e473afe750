/* Remembers, for each thread, the values hidden in its present document. */
#include "host/concealed.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "host/table.h"

/* Among a billion documents, shorter values would turn up inside unrelated ids. */
#define SHORTEST_TEXT 6
#define SHORTEST_NUMBER 9
#define LONGEST 1024 /* no cluster takes an id of half this size */
#define LONGEST_NUMBER 32
#define NUMBER_PUNCTUATION " +-./()"

static void values_free(void *values) {
    buffer_done(values);
    free(values);
}

/* Each value follows its size, a size_t. */
static Buffer *thread_values(RxCtx *ctx) {
    static const char key;
    void **slot = context_thread_slot(ctx, &key, values_free);
    if (!*slot)
        *slot = xcalloc(1, sizeof(Buffer));
    return *slot;
}

static bool is_distinctive(RxText text) {
    if (text.size < SHORTEST_TEXT || text.size > LONGEST)
        return false;
    if (text.size >= SHORTEST_NUMBER)
        return true;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return true;
    return false;
}

static void remember(RxCtx *ctx, RxText text) {
    if (!is_distinctive(text))
        return;
    Buffer *values = thread_values(ctx);
    buffer_append(values, (Slice){(const char *)&text.size, sizeof text.size});
    buffer_append(values, (Slice){text.data, text.size});
}

/* A phone or card number often serves as an id without its punctuation. */
static void remember_digits(RxCtx *ctx, RxText text) {
    char digits[LONGEST_NUMBER];
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        bool digit = text.data[i] >= '0' && text.data[i] <= '9';
        if (digit ? count == sizeof digits : !strchr(NUMBER_PUNCTUATION, text.data[i]))
            return;
        if (digit)
            digits[count++] = text.data[i];
    }
    if (count < text.size)
        remember(ctx, rx_text_at(digits, count));
}

static void conceal(RxCtx *ctx, RxText text) {
    remember(ctx, text);
    remember_digits(ctx, text);
}

void concealed_add_all(RxCtx *ctx, RxValue *value) {
    RxText text = rx_text(ctx, value);
    if (text.data)
        conceal(ctx, text);
    else
        for (RxEntry entry = {0}; rx_next(ctx, value, &entry);)
            concealed_add_all(ctx, entry.value);
}

void concealed_forget(RxCtx *ctx) {
    thread_values(ctx)->size = 0;
}

/* Ids and index names are often the value in lower case. */
static bool contains_in_any_case(Slice text, Slice value) {
    for (size_t start = 0; start + value.size <= text.size; start++) {
        size_t i = 0;
        while (i < value.size && ((text.data[start + i] ^ value.data[i]) & ~0x20) == 0)
            i++;
        if (i == value.size)
            return true;
    }
    return false;
}

bool concealed_shows_in(RxCtx *ctx, Slice name) {
    if (name.size < SHORTEST_TEXT)
        return false;
    const Buffer *values = thread_values(ctx);
    for (size_t at = 0; at < values->size;) {
        Slice value = {values->data + at + sizeof value.size, 0};
        memcpy(&value.size, values->data + at, sizeof value.size);
        if (contains_in_any_case(name, value))
            return true;
        at += sizeof value.size + value.size;
    }
    return false;
}

static const char *find_leak(RxCtx *ctx, const Address *address, bool index_counts) {
    if (concealed_shows_in(ctx, address->id))
        return "_id";
    if (concealed_shows_in(ctx, address->routing))
        return "_routing";
    if (concealed_shows_in(ctx, address->parent))
        return "_parent";
    return index_counts && concealed_shows_in(ctx, address->index) ? "_index" : NULL;
}

bool concealed_check(RxCtx *ctx, Address *address, bool index_counts) {
    const char *part = find_leak(ctx, address, index_counts);
    if (!part)
        return true;
    *address = (Address){0};
    rx_fail(ctx, "a masked value also stands in %s", part);
    rx_hint(ctx, "mask or set %s too, or accept it with mask's \"check_address\": false", part);
    return false;
}

void table_add_concealed(RxHost *host) {
    host->conceal = conceal;
}
