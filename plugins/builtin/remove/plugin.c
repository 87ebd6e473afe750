/* remove: drops fields. */
#include <reindexd/plugin.h>

typedef struct Settings {
    const RxPath *const *fields;
    size_t count;
} Settings;

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    uint32_t required = rx_get_flag(ctx, parameters, "ignore_missing") ? 0 : RX_PATH_REQUIRED;
    settings->fields =
        rx_paths(ctx, rx_get(ctx, parameters, RX_TEXT("field")),
                 RX_PATH_WRITE | RX_PATH_BELOW | RX_PATH_WILDCARDS | required, &settings->count);
    return settings;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    RxResult result = RX_MISSED;
    for (size_t field = 0; field < settings->count; field++) {
        const RxMatch *matches = NULL;
        size_t count = rx_find(ctx, settings->fields[field], &matches);
        for (size_t i = 0; i < count; i++) {
            if (!rx_remove_match(ctx, &matches[i]))
                return RX_FAILED;
            result = RX_CHANGED;
        }
    }
    return result;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING | RX_ARRAY, RX_REQUIRED | RX_SHORTHAND, .help = "A field or a list; * is a wildcard"},
    {"ignore_missing", RX_BOOLEAN, .default_json = "true", .help = "If false, a missing field is an error"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Drops fields", .parameters = parameters, .prepare = prepare,
                .transform = transform)
