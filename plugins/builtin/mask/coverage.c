/* Makes sure that each named field exists: a typo would let a secret through, or lose an allowed field. */
#include "mask.h"

typedef struct Coverage {
    const RxPath *const *paths;
    size_t count;
    bool *found;
    size_t missing;
    bool any_document;
} Coverage;

static void mark_found(Coverage *coverage, size_t field) {
    coverage->missing -= !coverage->found[field];
    coverage->found[field] = true;
}

static bool has_type(RxCtx *ctx, RxValue *field, RxText type) {
    return rx_text_equal(rx_get_text(ctx, field, "type"), type);
}

static RxText join_names(RxCtx *ctx, RxText outer, RxText key) {
    return outer.data ? rx_join(ctx, (RxText[]){outer, key}, 2, RX_TEXT(".")) : key;
}

/* Multi-fields and aliases are left out: they are names for searching, which no _source has. */
static void search_properties(RxCtx *ctx, Coverage *coverage, RxValue *mapping, RxText prefix) {
    RxValue *properties = rx_get(ctx, mapping, RX_TEXT("properties"));
    for (RxEntry field = {0}; coverage->missing > 0 && rx_next(ctx, properties, &field);) {
        if (has_type(ctx, field.value, RX_TEXT("alias")))
            continue;
        RxText name = join_names(ctx, prefix, field.key);
        RxText deepest =
            has_type(ctx, field.value, RX_TEXT("join")) ? join_names(ctx, name, RX_TEXT("parent")) : name;
        for (size_t i = 0; i < coverage->count; i++)
            if (rx_relation(ctx, coverage->paths[i], deepest) >= RX_SAME)
                mark_found(coverage, i);
        search_properties(ctx, coverage, field.value, name);
    }
}

static void search_mappings(RxCtx *ctx, Coverage *coverage, RxValue *mappings) {
    for (RxEntry index = {0}; rx_next(ctx, mappings, &index);) {
        if (rx_get(ctx, index.value, RX_TEXT("properties"))) {
            search_properties(ctx, coverage, index.value, (RxText){0});
            continue;
        }
        for (RxEntry type = {0}; rx_next(ctx, index.value, &type);)
            search_properties(ctx, coverage, type.value, (RxText){0});
    }
}

static bool search_document(RxCtx *document, void *argument) {
    Coverage *coverage = argument;
    coverage->any_document = true;
    for (size_t i = 0; i < coverage->count; i++) {
        const RxMatch *matches = NULL;
        if (!coverage->found[i] && rx_find(document, coverage->paths[i], &matches) > 0)
            mark_found(coverage, i);
    }
    return coverage->missing > 0;
}

static bool covers(RxCtx *ctx, const Mask *mask, RxText name) {
    for (size_t i = 0; i < mask->field_count; i++)
        if (name.data[0] == '_' ? rx_text_equal(name_at(ctx, mask->names, i), name)
                                : rx_relation(ctx, mask->fields[i], name) >= RX_SAME)
            return true;
    return false;
}

static void check_join_fields(RxCtx *ctx, const Mask *mask, RxValue *mapping) {
    RxValue *properties = rx_get(ctx, mapping, RX_TEXT("properties"));
    for (RxEntry field = {0}; rx_next(ctx, properties, &field);) {
        if (!has_type(ctx, field.value, RX_TEXT("join")))
            continue;
        RxText parent = join_names(ctx, field.key, RX_TEXT("parent"));
        if (covers(ctx, mask, parent) && covers(ctx, mask, RX_TEXT("_routing")))
            continue;
        rx_fail(ctx, "masking _id alone would leave parents' ids in their children, and part the families");
        rx_hint(ctx, "add \"_routing\" and \"%.*s\" to \"fields\"", RX_TEXT_ARGS(parent));
    }
    for (RxEntry inner = {0}; !properties && rx_next(ctx, mapping, &inner);) /* indices, then types */
        check_join_fields(ctx, mask, inner.value);
}

/* `names` are the paths as the job gave them. */
static void require_all(RxCtx *ctx, const RxPath *const *paths, size_t count, RxValue *names) {
    Coverage coverage = {paths, count, rx_alloc(ctx, count * sizeof(bool)), .missing = count};
    for (size_t i = 0; i < count; i++)
        if (rx_is_metadata(ctx, paths[i]) || rx_written_earlier(ctx, paths[i]))
            mark_found(&coverage, i);
    if (coverage.missing == 0 || rx_failed(ctx))
        return;

    RxValue *mappings = rx_source_mappings(ctx);
    bool is_file = !mappings && rx_each_document(ctx, search_document, &coverage);
    search_mappings(ctx, &coverage, mappings);
    if (rx_failed(ctx) || coverage.missing == 0 || (is_file && !coverage.any_document))
        return;
    size_t first = 0;
    while (coverage.found[first])
        first++;
    rx_fail(ctx, "\"%.*s\" matches nothing in %s", RX_TEXT_ARGS(name_at(ctx, names, first)),
            is_file    ? "any document of the file"
            : mappings ? "the source's mappings"
                       : "the source's mappings, which could not be read");
    rx_hint(ctx, "check its spelling; if it is right, set \"optional\": true");
}

void coverage_check(RxCtx *ctx, const Mask *mask, RxValue *allow) {
    for (size_t i = 0; i < mask->field_count; i++) {
        const RxPath *path = mask->fields[i];
        if (rx_is_metadata(ctx, path) || rx_written_earlier(ctx, path) || !rx_moved_earlier(ctx, path))
            continue;
        rx_fail(ctx, "an earlier transform has moved \"%.*s\" away, so its value would pass unmasked",
                RX_TEXT_ARGS(name_at(ctx, mask->names, i)));
        rx_hint(ctx, "mask it first, or under its new name");
        return;
    }
    if (covers(ctx, mask, RX_TEXT("_id")))
        check_join_fields(ctx, mask, rx_source_mappings(ctx));
    require_all(ctx, mask->fields, mask->field_count, mask->names);
    require_all(ctx, mask->allowed, mask->allowed_count, allow);
}
