/* Builds the family trees. On the way, they are an object {CHILD: PARENT}. */
#include "families.h"

static void add_child(RxCtx *ctx, RxValue *parents, RxText child, RxText parent) {
    RxText earlier = rx_text(ctx, rx_get(ctx, parents, child));
    if (child.size == 0 || parent.size == 0)
        rx_fail(ctx,
                "\"relations\" must have the form {\"PARENT\": \"CHILD\"} or {\"PARENT\": [\"CHILD\", ...]}");
    else if (earlier.data && !rx_text_equal(earlier, parent))
        rx_fail(ctx, "type \"%.*s\" has two parents, \"%.*s\" and \"%.*s\"", RX_TEXT_ARGS(child),
                RX_TEXT_ARGS(earlier), RX_TEXT_ARGS(parent));
    else
        rx_put(ctx, parents, child, rx_new_string(ctx, parent));
}

static RxValue *parents_in_relations(RxCtx *ctx, RxValue *relations) {
    RxValue *parents = rx_new_object(ctx);
    for (RxEntry parent = {0}; rx_next(ctx, relations, &parent);) {
        if (rx_kind(ctx, parent.value) != RX_ARRAY) {
            add_child(ctx, parents, rx_text(ctx, parent.value), parent.key);
            continue;
        }
        for (RxEntry child = {0}; rx_next(ctx, parent.value, &child);)
            add_child(ctx, parents, rx_text(ctx, child.value), parent.key);
    }
    return parents;
}

static RxText mapped_parent(RxCtx *ctx, RxValue *mapping) {
    return rx_get_text(ctx, rx_get(ctx, mapping, RX_TEXT("_parent")), "type");
}

static RxValue *parents_in_mappings(RxCtx *ctx, RxValue *mappings) {
    RxValue *parents = rx_new_object(ctx);
    for (RxEntry index = {0}; rx_next(ctx, mappings, &index);)
        for (RxEntry type = {0}; rx_next(ctx, index.value, &type);)
            if (mapped_parent(ctx, type.value).data)
                add_child(ctx, parents, type.key, mapped_parent(ctx, type.value));
    return parents;
}

/* A wrong name would point every child at a parent that does not exist. */
static void check_against_mappings(RxCtx *ctx, RxValue *mappings, RxValue *parents, RxText parent_type) {
    for (RxEntry index = {0}; rx_next(ctx, mappings, &index);) {
        for (RxEntry type = {0}; rx_next(ctx, index.value, &type);) {
            RxText mapped = mapped_parent(ctx, type.value);
            RxText given = parent_type.data ? parent_type : rx_text(ctx, rx_get(ctx, parents, type.key));
            if (!mapped.data || !given.data || rx_text_equal(mapped, given))
                continue;
            rx_fail(ctx, "in \"%.*s\", the parent of type \"%.*s\" is \"%.*s\", not \"%.*s\"",
                    RX_TEXT_ARGS(index.key), RX_TEXT_ARGS(type.key), RX_TEXT_ARGS(mapped),
                    RX_TEXT_ARGS(given));
            rx_hint(ctx, "without \"relations\" and \"parent_type\", the source's mappings are used");
        }
    }
}

const Kin *families_find(RxCtx *ctx, const Families *families, RxText type) {
    int64_t number = 0;
    return rx_integer(ctx, rx_get(ctx, families->numbers, type), &number) ? &families->members[number] : NULL;
}

static Kin *member_for(RxCtx *ctx, Families *families, RxText type) {
    int64_t number = 0;
    if (rx_integer(ctx, rx_get(ctx, families->numbers, type), &number))
        return &families->members[number];
    rx_put(ctx, families->numbers, type, rx_new_integer(ctx, (int64_t)families->count));
    Kin *kin = &families->members[families->count++];
    *kin = (Kin){.type = type, .root = kin, .name = rx_new_string(ctx, type)};
    return kin;
}

static void find_root(RxCtx *ctx, Families *families, Kin *kin) {
    size_t generations = 0;
    for (; kin->root->parent; kin->root = kin->root->parent) {
        if (++generations > families->count) {
            rx_fail(ctx, "the parents of type \"%.*s\" run in a circle", RX_TEXT_ARGS(kin->type));
            return;
        }
    }
    families->members[kin->root - families->members].has_grandchildren |= generations > 1;
}

void families_load(RxCtx *ctx, RxValue *parameters, Families *families) {
    RxValue *relations = rx_get(ctx, parameters, RX_TEXT("relations"));
    RxText parent_type = rx_get_text(ctx, parameters, "parent_type");
    RxValue *mappings = rx_source_mappings(ctx);
    RxValue *parents = relations || parent_type.data ? parents_in_relations(ctx, relations)
                                                     : parents_in_mappings(ctx, mappings);
    check_against_mappings(ctx, mappings, parents, parent_type);
    if (rx_failed(ctx))
        return;

    families->members = rx_alloc(ctx, (2 * rx_count(ctx, parents) + 1) * sizeof(Kin));
    families->numbers = rx_new_object(ctx);
    if (parent_type.size > 0)
        families->adopter = member_for(ctx, families, parent_type);
    for (RxEntry child = {0}; rx_next(ctx, parents, &child);) {
        const Kin *parent = member_for(ctx, families, rx_text(ctx, child.value));
        member_for(ctx, families, child.key)->parent = parent;
    }
    for (size_t i = 0; i < families->count; i++)
        find_root(ctx, families, &families->members[i]);
    if (families->count == 0) {
        rx_fail(ctx, "no relations are given, and the source has no _parent mappings to take them from");
        rx_hint(ctx, "give \"relations\", such as {\"company\": \"employee\"}, or \"name\"");
    }
}
