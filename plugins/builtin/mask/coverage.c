/* Makes sure that each field to mask exists, since a mistyped name would let the real field through. */
#include "mask.h"

typedef struct Coverage {
    const Mask *mask;
    bool *found;
    size_t missing;
    bool any_document;
} Coverage;

static void mark_found(Coverage *coverage, size_t field) {
    coverage->missing -= !coverage->found[field];
    coverage->found[field] = true;
}

/* Multi-fields and aliases are left out: they are names for searching, which no _source has. */
static void search_properties(RxCtx *ctx, Coverage *coverage, RxValue *mapping, RxText prefix) {
    RxValue *properties = rx_get(ctx, mapping, RX_TEXT("properties"));
    for (RxEntry field = {0}; coverage->missing > 0 && rx_next(ctx, properties, &field);) {
        RxText type = rx_text(ctx, rx_get(ctx, field.value, RX_TEXT("type")));
        if (rx_text_equal(type, RX_TEXT("alias")))
            continue;
        RxText name = prefix.data ? rx_join(ctx, (RxText[]){prefix, field.key}, 2, RX_TEXT(".")) : field.key;
        RxText parent = rx_text_equal(type, RX_TEXT("join"))
                            ? rx_join(ctx, (RxText[]){name, RX_TEXT("parent")}, 2, RX_TEXT("."))
                            : name;
        for (size_t i = 0; i < coverage->mask->field_count; i++)
            if (rx_relation(ctx, coverage->mask->fields[i], parent) >= RX_SAME)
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
    for (size_t i = 0; i < coverage->mask->field_count; i++) {
        const RxMatch *matches = NULL;
        if (!coverage->found[i] && rx_find(document, coverage->mask->fields[i], &matches) > 0)
            mark_found(coverage, i);
    }
    return coverage->missing > 0;
}

void coverage_check(RxCtx *ctx, const Mask *mask) {
    Coverage coverage = {mask, rx_alloc(ctx, mask->field_count * sizeof(bool)), .missing = mask->field_count};
    for (size_t i = 0; i < mask->field_count; i++) {
        if (rx_is_metadata(ctx, mask->fields[i]) || rx_written_earlier(ctx, mask->fields[i])) {
            mark_found(&coverage, i);
        } else if (rx_moved_earlier(ctx, mask->fields[i])) {
            rx_fail(ctx, "an earlier transform has moved \"%.*s\" away, so its value would pass unmasked",
                    RX_TEXT_ARGS(mask_field_name(ctx, mask, i)));
            rx_hint(ctx, "mask it first, or under its new name");
            return;
        }
    }
    if (coverage.missing == 0)
        return;

    RxValue *mappings = rx_source_mappings(ctx);
    bool is_file = !mappings && rx_each_document(ctx, search_document, &coverage);
    search_mappings(ctx, &coverage, mappings);
    if (rx_failed(ctx) || coverage.missing == 0 || (is_file && !coverage.any_document))
        return;
    size_t first = 0;
    while (coverage.found[first])
        first++;
    rx_fail(ctx, "\"%.*s\" matches nothing in %s", RX_TEXT_ARGS(mask_field_name(ctx, mask, first)),
            is_file    ? "any document of the file"
            : mappings ? "the source's mappings"
                       : "the source's mappings, which could not be read");
    rx_hint(ctx, "check its spelling; if it is right, set \"optional\": true");
}
