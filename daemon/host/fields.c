/* The loop that most transforms share: over the places that a path finds, and over the elements there. */
#include "host/table.h"

static const RxPath *const *compile_paths(RxCtx *ctx, RxValue *names, uint32_t flags, size_t *ret_count) {
    *ret_count = 0;
    if (!names)
        return NULL;
    bool list = rx_kind(ctx, names) == RX_ARRAY;
    size_t count = list ? rx_count(ctx, names) : 1;
    if (count == 0) {
        rx_fail(ctx, "a list of fields is empty");
        return NULL;
    }
    const RxPath **paths = rx_alloc(ctx, count * sizeof(const RxPath *));
    for (size_t i = 0; i < count; i++) {
        RxValue *name = list ? rx_at(ctx, names, i) : names;
        if (rx_kind(ctx, name) != RX_STRING) {
            rx_fail(ctx, "a list of fields holds something other than a field's name");
            return NULL;
        }
        paths[i] = rx_path(ctx, rx_text(ctx, name), flags);
    }
    *ret_count = count;
    return paths;
}

static void field_and_target(RxCtx *ctx, RxValue *parameters, const RxPath **ret_field,
                             const RxPath **ret_target) {
    RxText field = rx_get_text(ctx, parameters, "field");
    RxText target = rx_get_text(ctx, parameters, "target_field");
    RxValue *ignore_missing = rx_get(ctx, parameters, RX_TEXT("ignore_missing"));
    uint32_t flags = ignore_missing && !rx_is_true(ctx, ignore_missing) ? RX_PATH_REQUIRED : 0;
    bool in_place = !target.data || rx_text_equal(target, field);
    *ret_field = rx_path(ctx, field, in_place ? flags | RX_PATH_WRITE : flags);
    *ret_target = in_place ? NULL : rx_path(ctx, target, RX_PATH_WRITE);
}

static RxValue *map_value(RxCtx *ctx, RxValue *value, RxMapper mapper, const void *argument) {
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_ABSENT || kind == RX_NULL)
        return value;
    if (kind != RX_ARRAY) {
        RxValue *result = mapper(ctx, value, argument);
        return result ? result : rx_fallback(ctx);
    }
    RxValue *results = rx_new_array(ctx);
    bool changed = false;
    for (RxEntry element = {0}; rx_next(ctx, value, &element);) {
        RxValue *result = map_value(ctx, element.value, mapper, argument);
        if (!result || !rx_append(ctx, results, result))
            return NULL;
        changed |= result != element.value;
    }
    return changed ? results : value;
}

static RxResult map_field(RxCtx *ctx, const RxPath *path, const RxPath *target, RxMapper mapper,
                          const void *argument) {
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, path, &matches);
    RxResult outcome = RX_MISSED;
    for (size_t i = 0; i < count; i++) {
        const RxMatch *match = &matches[i];
        RxValue *result = map_value(ctx, match->value, mapper, argument);
        if (!result)
            return RX_FAILED;
        bool same = result == match->value;
        if (same && !target)
            continue;
        if (target ? !rx_assign(ctx, target, match, same ? rx_copy(ctx, result) : result, false)
                   : !rx_replace_match(ctx, match, result))
            return RX_FAILED;
        outcome = RX_CHANGED;
    }
    return outcome;
}

void table_add_fields(RxHost *host) {
    host->paths = compile_paths;
    host->field_and_target = field_and_target;
    host->map_value = map_value;
    host->map_field = map_field;
}
