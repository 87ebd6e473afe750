/* The host functions by which `prepare` has a say in the destination's mapping. */
#include "host/path.h"
#include "host/prepare.h"
#include "host/table.h"

static void note_type(RxCtx *ctx, json_t *types, RxText field, RxText type) {
    const RxPath *path = rx_path(ctx, field, 0);
    if (path && !path->is_meta)
        json_object_set_new(types, path->name.data, json_stringn(type.data, type.size));
}

static void require_mapping(RxCtx *ctx, RxText field, RxText type) {
    Preparation *preparation = preparation_of(ctx, "rx_require_mapping");
    if (preparation)
        note_type(ctx, preparation->traits->required_types, field, type);
}

static void suggest_mapping(RxCtx *ctx, RxText field, RxText type) {
    Preparation *preparation = preparation_of(ctx, "rx_suggest_mapping");
    if (preparation)
        note_type(ctx, preparation->traits->suggested_types, field, type);
}

static void carry_mappings(RxCtx *ctx, const RxPath *from, RxText to) {
    Preparation *preparation = preparation_of(ctx, "rx_carry_mappings");
    if (!preparation || !from || from->is_meta || (to.data && from->flags & RX_PATH_WILDCARDS))
        return;
    const char *name;
    json_t *type;
    json_object_foreach (preparation->suggested_before, name, type) {
        RxText field = rx_text_of(name);
        if (rx_relation(ctx, from, field) < RX_SAME)
            continue;
        if (to.data)
            field = rx_join(ctx, (RxText[]){to, rx_text_of(name + from->name.size)}, 2, (RxText){0});
        note_type(ctx, preparation->traits->suggested_types, field, rx_text_of(json_string_value(type)));
    }
}

void table_add_mappings(RxHost *host) {
    host->require_mapping = require_mapping;
    host->suggest_mapping = suggest_mapping;
    host->carry_mappings = carry_mappings;
}
