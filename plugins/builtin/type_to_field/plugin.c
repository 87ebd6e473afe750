/* type_to_field: merges mapping types into one index, keeping each document's type in a field. */
#include <reindexd/plugin.h>

typedef struct Settings {
    const RxPath *field;
    bool prefix_id;
} Settings;

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->field = rx_path(ctx, rx_get_text(ctx, parameters, "field"), RX_PATH_WRITE);
    settings->prefix_id = rx_get_flag(ctx, parameters, "prefix_id");
    return settings;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    if (!rx_assign(ctx, settings->field, NULL, rx_new_string(ctx, rx_type(ctx)), false))
        return rx_hint(ctx, "name a \"field\" that the documents do not have");
    if (settings->prefix_id)
        rx_prefix_id(ctx);
    rx_set_meta(ctx, RX_META_TYPE, rx_new_null(ctx));
    return RX_CHANGED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_SHORTHAND, .default_json = "\"type\"", .help = "The field that takes the type"},
    {"prefix_id", RX_BOOLEAN, .default_json = "true", .help = "Turn employee 1 into employee_1"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Merges mapping types into one index, with the type in a field",
                .parameters = parameters, .traits = RX_CHANGES_ID, .prepare = prepare, .transform = transform)
