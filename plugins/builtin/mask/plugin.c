/* mask: hides values. A value that is tagged has been masked, or is allowed, and is left alone from then on,
 * so that overlapping paths do not hash a value twice. */
#include "mask.h"

static char settled;

static void prepare_metadata(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    for (size_t i = 0; i < mask->field_count; i++) {
        RxText name = name_at(ctx, mask->names, i);
        bool id = rx_text_equal(name, RX_TEXT("_id"));
        if (id && rx_text_equal(rx_get_text(ctx, parameters, "method"), RX_TEXT("redact"))) {
            rx_fail(ctx, "redacting _id would give every document the same id");
            rx_hint(ctx, "use method \"hmac\", or \"remove\" to have ids generated");
        }
        /* It holds another document's id, and stands in for a missing routing. */
        if (id || rx_text_equal(name, RX_TEXT("_routing")))
            mask->parent = rx_path(ctx, RX_TEXT("_parent"), RX_PATH_WRITE);
    }
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Mask *mask = rx_alloc(ctx, sizeof *mask);
    RxValue *field = rx_get(ctx, parameters, RX_TEXT("field"));
    RxValue *fields = rx_get(ctx, parameters, RX_TEXT("fields"));
    RxValue *allow = rx_get(ctx, parameters, RX_TEXT("allow"));
    if ((field && fields) || !(field || fields || allow)) {
        rx_fail(ctx, "give either \"field\" or \"fields\", or \"allow\"");
        return NULL;
    }
    mask->names = field ? field : fields;
    uint32_t flags = RX_PATH_WILDCARDS | RX_PATH_BELOW | RX_PATH_NULLS;
    mask->allowed = rx_paths(ctx, allow, flags, &mask->allowed_count);
    if (allow) /* only the allowed fields are sure to keep their types */
        rx_path(ctx, RX_TEXT("*"), flags | RX_PATH_WRITE);
    for (size_t i = 0; i < mask->allowed_count; i++)
        rx_carry_mappings(ctx, mask->allowed[i], (RxText){0});
    mask->fields = rx_paths(ctx, mask->names, flags | RX_PATH_WRITE, &mask->field_count);
    mask->check_address = rx_get_flag(ctx, parameters, "check_address");
    prepare_metadata(ctx, parameters, mask);
    if (!rx_failed(ctx))
        methods_prepare(ctx, parameters, mask);
    if (!rx_failed(ctx) && !rx_get_flag(ctx, parameters, "optional"))
        coverage_check(ctx, mask, allow);
    return mask;
}

typedef struct Pass {
    RxCtx *ctx;
    const Mask *mask;
    Method *method;
    bool changed;
    bool failed;
} Pass;

static RxValue *hide(Pass *pass, RxValue *value);

/* Returns whether anything stays in it. */
static bool hide_inside(Pass *pass, RxValue *container) {
    RxCtx *ctx = pass->ctx;
    /* Removing elements one by one would shift the rest each time. */
    bool refill = !pass->method && rx_kind(ctx, container) == RX_ARRAY;
    size_t kept = 0;
    for (RxEntry entry = {0}; !pass->failed && rx_next(ctx, container, &entry);) {
        RxValue *result = hide(pass, entry.value);
        size_t slot = refill ? kept : entry.slot;
        if (result && (result != entry.value || slot != entry.slot))
            rx_set_at(ctx, container, slot, result);
        else if (!result && !refill)
            rx_remove_entry(ctx, container, &entry);
        kept += result != NULL;
    }
    for (size_t count = refill ? rx_count(ctx, container) : 0; count > kept; count--)
        rx_remove_at(ctx, container, count - 1);
    return kept > 0;
}

/* Returns what takes the value's place, or NULL if nothing does. */
static RxValue *hide(Pass *pass, RxValue *value) {
    RxCtx *ctx = pass->ctx;
    const Mask *mask = pass->mask;
    if (rx_tag(ctx, value))
        return value;
    RxText text = rx_text(ctx, value);
    RxValue *result = NULL;
    if (!text.data) {
        result = hide_inside(pass, value) || pass->method ? value : NULL;
    } else {
        result = pass->method ? pass->method(ctx, mask, value, text) : NULL;
        pass->failed |= pass->method && !result;
        if (mask->check_address && result != value && !rx_text_equal(rx_text(ctx, result), text))
            rx_conceal(ctx, text);
    }
    pass->changed |= result != value;
    rx_set_tag(ctx, result, &settled);
    return result;
}

static void hide_matches(Pass *pass, const RxPath *path, unsigned *metadata_done) {
    RxCtx *ctx = pass->ctx;
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, path, &matches);
    for (size_t i = 0; i < count && !pass->failed; i++) {
        const RxMatch *match = &matches[i];
        if (rx_kind(ctx, match->value) == RX_NULL || (!match->holder && *metadata_done & 1U << match->slot))
            continue;
        if (!match->holder) /* metadata keeps no tag */
            *metadata_done |= 1U << match->slot;
        RxValue *result = hide(pass, match->value);
        if (!result && !pass->failed)
            rx_remove_match(ctx, match);
        else if (result && result != match->value)
            rx_replace_match(ctx, match, result);
    }
}

/* Beside `fields`, whose method may let much of a value through, the unlisted fields are removed. */
static void hide_all_but_allowed(Pass *pass) {
    RxCtx *ctx = pass->ctx;
    const Mask *mask = pass->mask;
    for (size_t path = 0; path < mask->allowed_count; path++) {
        const RxMatch *matches = NULL;
        size_t count = rx_find(ctx, mask->allowed[path], &matches);
        for (size_t i = 0; i < count; i++)
            rx_set_tag(ctx, matches[i].value, &settled);
    }
    if (mask->field_count > 0)
        pass->method = NULL;
    hide_inside(pass, rx_source(ctx));
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Mask *mask = shared;
    Pass pass = {ctx, mask, .method = mask->method};
    unsigned metadata_done = 0;
    for (size_t i = 0; i < mask->field_count; i++)
        hide_matches(&pass, mask->fields[i], &metadata_done);
    if (mask->parent)
        hide_matches(&pass, mask->parent, &metadata_done);
    if (mask->allowed_count > 0 && !pass.failed)
        hide_all_but_allowed(&pass);
    return pass.failed ? RX_FAILED : pass.changed ? RX_CHANGED : RX_MISSED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING | RX_ARRAY, RX_SHORTHAND,
     .help = "The field to hide, or _id or _routing; * is a wildcard"},
    {"fields", RX_STRING | RX_ARRAY, .help = "Several of them"},
    {"allow", RX_STRING | RX_ARRAY, .help = "The only fields that may pass unmasked"},
    {"method", RX_STRING, .default_json = "\"redact\"",
     .choices = "remove|redact|keep_last|email|hmac|scrub|generalize", .help = "How to hide it"},
    {"optional", RX_BOOLEAN, .default_json = "false", .help = "Accept a field that the source does not have"},
    {"check_address", RX_BOOLEAN, .default_json = "true",
     .help = "Reject a document whose id, routing or index shows a masked value"},
    {"replacement", RX_STRING | RX_NUMBER | RX_BOOLEAN,
     .help = "redact and scrub: what stands in the value's place"},
    {"count", RX_NUMBER, .help = "keep_last: how many characters stay; 4 by default"},
    {"key", RX_STRING, .help = "hmac: a name in the configuration's keys"},
    {"detect", RX_ARRAY, .help = "scrub: which of email, phone and card to find; all by default"},
    {"pattern", RX_STRING, .help = "scrub: a regular expression for more to hide"},
    {"precision", RX_STRING | RX_NUMBER, .help = "generalize: month, year, or a grid in degrees"},
    {"format", RX_STRING, .help = "generalize: the dates' format; ISO 8601 or epoch milliseconds by default"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Hides, pseudonymises or blurs values", .parameters = parameters,
                .traits = RX_CONCEALS, .prepare = prepare, .transform = transform)
