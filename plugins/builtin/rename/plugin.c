/* rename: moves a value to another field. */
#include <reindexd/plugin.h>

typedef struct Settings {
    RxText name;
    RxText target_name;
    const RxPath *field;
    const RxPath *target;
    bool override;
} Settings;

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->name = rx_get_text(ctx, parameters, "field");
    settings->target_name = rx_get_text(ctx, parameters, "target_field");
    uint32_t required = rx_get_flag(ctx, parameters, "ignore_missing") ? 0 : RX_PATH_REQUIRED;
    settings->field = rx_path(ctx, settings->name, RX_PATH_MOVE | RX_PATH_BELOW | required);
    settings->target = rx_path(ctx, settings->target_name, RX_PATH_WRITE);
    rx_carry_mappings(ctx, settings->field, settings->target_name);
    settings->override = rx_get_flag(ctx, parameters, "override");
    if (rx_text_equal(settings->name, settings->target_name))
        rx_fail(ctx, "\"field\" and \"target_field\" are the same");
    if (settings->name.size > 8 && memcmp(settings->name.data, "_source.", 8) == 0)
        settings->name = rx_text_at(settings->name.data + 8, settings->name.size - 8);
    return settings;
}

/* When "a" becomes "z", the key "a.b" becomes "z.b". */
static const RxPath *target_of(RxCtx *ctx, const Settings *settings, const RxMatch *match) {
    if (!match->holder || !memchr(match->key.data, '.', match->key.size))
        return settings->target;
    RxText name = rx_match_name(ctx, match);
    if (name.size <= settings->name.size)
        return settings->target;
    RxText parts[] = {settings->target_name,
                      rx_text_at(name.data + settings->name.size, name.size - settings->name.size)};
    return rx_path(ctx, rx_join(ctx, parts, 2, (RxText){0}), 0);
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, settings->field, &matches);
    /* All go first, since the target may lie inside the field. */
    for (size_t i = 0; i < count; i++)
        rx_remove_match(ctx, &matches[i]);
    for (size_t i = 0; i < count; i++) {
        const RxPath *target = target_of(ctx, settings, &matches[i]);
        if (rx_assign(ctx, target, &matches[i], matches[i].value, settings->override))
            continue;
        if (target == settings->target)
            return RX_FAILED;
        /* The host's reason would quote the document's key. */
        return rx_fail(ctx, "a part of \"%.*s\" has no free place in \"%.*s\"", RX_TEXT_ARGS(settings->name),
                       RX_TEXT_ARGS(settings->target_name));
    }
    return count > 0 ? RX_CHANGED : RX_MISSED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "The field to move"},
    {"target_field", RX_STRING, RX_REQUIRED, .help = "Its new full name"},
    {"override", RX_BOOLEAN, .default_json = "false", .help = "Replace the target if it exists"},
    {"ignore_missing", RX_BOOLEAN, .default_json = "true", .help = "If false, a missing field is an error"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Moves a value to another field", .parameters = parameters,
                .prepare = prepare, .transform = transform)
