/* The host functions for objects and arrays: the tree's own, behind checks of what a plugin passes. */
#include "host/table.h"
#include "host/values.h"

#define CONTAINERS (RX_OBJECT | RX_ARRAY)

static bool readable(Node *container, unsigned kinds) {
    if (!(kind_of(container) & kinds))
        return false;
    node_open(container);
    return true;
}

static bool writable(Context *context, Node *container, unsigned kinds) {
    if (!readable(container, kinds))
        return context_fail(context, "the plugin tried to change a value that is not %s",
                            kinds == RX_OBJECT  ? "an object"
                            : kinds == RX_ARRAY ? "an array"
                                                : "an object or array");
    return value_is_own(context, container) ||
           context_fail(context, "the plugin tried to change a read-only value");
}

static bool has_slot(const Node *container, size_t slot) {
    return slot < container->slots && !container->members[slot].removed;
}

static size_t count(RxCtx *ctx, RxValue *container) {
    (void)ctx;
    return readable(container, CONTAINERS) ? container->count : 0;
}

static bool next(RxCtx *ctx, RxValue *container, RxEntry *entry) {
    (void)ctx;
    if (!readable(container, CONTAINERS))
        return false;
    for (size_t slot = entry->next; slot < container->slots; slot++) {
        if (container->members[slot].removed)
            continue;
        Slice key = container->kind == RX_OBJECT ? member_key(&container->members[slot]) : (Slice){0};
        *entry = (RxEntry){text_of_slice(key), node_at(container, slot), slot, slot + 1};
        return true;
    }
    return false;
}

static RxValue *get(RxCtx *ctx, RxValue *object, RxText key) {
    (void)ctx;
    if (kind_of(object) != RX_OBJECT || !key.data)
        return NULL;
    size_t slot = node_find(object, slice_of_text(key));
    return slot == SLOT_NONE ? NULL : node_at(object, slot);
}

static bool put(RxCtx *ctx, RxValue *object, RxText key, RxValue *value) {
    Context *context = context_of(ctx);
    if (!writable(context, object, RX_OBJECT) || !value_check_text(context, slice_of_text(key)) ||
        !(value = value_to_store(context, value)))
        return false;
    node_put(object, slice_of_text(key), value);
    return true;
}

static RxValue *remove_key(RxCtx *ctx, RxValue *object, RxText key) {
    Context *context = context_of(ctx);
    if (!writable(context, object, RX_OBJECT) || !key.data)
        return NULL;
    size_t slot = node_find(object, slice_of_text(key));
    Node *value = slot == SLOT_NONE ? NULL : node_at(object, slot);
    for (; slot != SLOT_NONE; slot = node_find_earlier(object, slot))
        node_remove_at(object, slot);
    return value;
}

static RxValue *at(RxCtx *ctx, RxValue *array, size_t index) {
    (void)ctx;
    return readable(array, RX_ARRAY) && has_slot(array, index) ? node_at(array, index) : NULL;
}

static bool set_at(RxCtx *ctx, RxValue *container, size_t slot, RxValue *value) {
    Context *context = context_of(ctx);
    if (!writable(context, container, CONTAINERS) || !(value = value_to_store(context, value)))
        return false;
    if (!has_slot(container, slot))
        return context_fail(context, "the plugin tried to replace a member or element that is not there");
    node_set_at(container, slot, value);
    return true;
}

static RxValue *remove_at(RxCtx *ctx, RxValue *container, size_t slot) {
    Context *context = context_of(ctx);
    if (!writable(context, container, CONTAINERS) || !has_slot(container, slot))
        return NULL;
    Node *value = node_at(container, slot);
    node_remove_at(container, slot);
    return value;
}

static bool remove_entry(RxCtx *ctx, RxValue *container, RxEntry *entry) {
    if (entry->next <= entry->slot || !remove_at(ctx, container, entry->slot))
        return false;
    if (container->kind == RX_ARRAY)
        entry->next = entry->slot;
    return true;
}

static bool insert(RxCtx *ctx, RxValue *array, size_t index, RxValue *value) {
    Context *context = context_of(ctx);
    if (!writable(context, array, RX_ARRAY) || !(value = value_to_store(context, value)))
        return false;
    if (index > array->count)
        return context_fail(context, "the plugin tried to insert past the end of an array");
    node_insert(array, index, value);
    return true;
}

static bool append(RxCtx *ctx, RxValue *array, RxValue *value) {
    return insert(ctx, array, count(ctx, array), value);
}

static bool clear(RxCtx *ctx, RxValue *container) {
    Context *context = context_of(ctx);
    if (!writable(context, container, CONTAINERS))
        return false;
    node_clear(container);
    return true;
}

void table_add_containers(RxHost *host) {
    host->count = count;
    host->next = next;
    host->remove_entry = remove_entry;
    host->get = get;
    host->put = put;
    host->remove = remove_key;
    host->at = at;
    host->set_at = set_at;
    host->remove_at = remove_at;
    host->insert = insert;
    host->append = append;
    host->clear = clear;
}
