/* lookup: replaces values by way of a table. */
#include <reindexd/plugin.h>

typedef struct Settings {
    const RxPath *field;
    const RxPath *target;
    RxValue *table;
    RxValue *otherwise;
    bool ignore_case;
} Settings;

static RxValue *fold_keys(RxCtx *ctx, RxValue *table) {
    RxValue *folded = rx_new_object(ctx);
    for (RxEntry entry = {0}; rx_next(ctx, table, &entry);) {
        RxText key = rx_change_case(ctx, entry.key, RX_FOLD);
        RxValue *earlier = rx_get(ctx, folded, key);
        if (earlier && !rx_text_equal(rx_json(ctx, earlier), rx_json(ctx, entry.value)))
            rx_fail(ctx, "with \"ignore_case\", \"table\" has two different entries for \"%.*s\"",
                    RX_TEXT_ARGS(entry.key));
        rx_put(ctx, folded, key, entry.value);
    }
    return folded;
}

/* Notes in `fields`, for each field that a result fills, true once it has had a fraction, and false for good
 * once it has had something other than a number. */
static void note_fractions(RxCtx *ctx, RxValue *fields, RxText name, RxValue *result) {
    RxKind kind = rx_kind(ctx, result);
    int64_t whole;
    if (kind & (RX_STRING | RX_BOOLEAN | RX_OBJECT))
        rx_put(ctx, fields, name, rx_new_boolean(ctx, false));
    else if (kind == RX_NUMBER && !rx_integer(ctx, result, &whole) && !rx_get(ctx, fields, name))
        rx_put(ctx, fields, name, rx_new_boolean(ctx, true));
    for (RxEntry part = {0}; rx_next(ctx, result, &part);)
        note_fractions(ctx, fields,
                       part.key.data ? rx_join(ctx, (RxText[]){name, part.key}, 2, RX_TEXT(".")) : name,
                       part.value);
}

/* A table may give both 1 and 1.5, and a server that met 1 first would guess whole numbers. */
static void suggest_mappings(RxCtx *ctx, const Settings *settings, RxText name) {
    RxValue *fields = rx_new_object(ctx);
    note_fractions(ctx, fields, name, settings->otherwise);
    for (RxEntry entry = {0}; rx_next(ctx, settings->table, &entry);)
        note_fractions(ctx, fields, name, entry.value);
    if (!settings->otherwise && rx_count(ctx, fields) == 0)
        rx_carry_mappings(ctx, settings->field, name);
    for (RxEntry field = {0}; rx_next(ctx, fields, &field);)
        if (rx_is_true(ctx, field.value))
            rx_suggest_mapping(ctx, field.key, RX_TEXT("double"));
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    rx_field_and_target(ctx, parameters, &settings->field, &settings->target);
    settings->table = rx_get(ctx, parameters, RX_TEXT("table"));
    settings->otherwise = rx_get(ctx, parameters, RX_TEXT("default"));
    settings->ignore_case = rx_get_flag(ctx, parameters, "ignore_case");
    if (settings->ignore_case)
        settings->table = fold_keys(ctx, settings->table);
    suggest_mappings(ctx, settings,
                     rx_get_text(ctx, parameters, settings->target ? "target_field" : "field"));
    return settings;
}

static RxValue *look_up(RxCtx *ctx, RxValue *value, const void *shared) {
    const Settings *settings = shared;
    RxText key = rx_text(ctx, value);
    if (!key.data) {
        rx_fail(ctx, "an object cannot be looked up");
        return NULL;
    }
    RxValue *found =
        rx_get(ctx, settings->table, settings->ignore_case ? rx_change_case(ctx, key, RX_FOLD) : key);
    if (!found && rx_kind(ctx, value) == RX_NUMBER)
        found = rx_get(ctx, settings->table, rx_plain_number(ctx, key));
    if (found)
        return found;
    return settings->otherwise ? settings->otherwise : value;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    return rx_map_field(ctx, settings->field, settings->target, look_up, settings);
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "The field to look up"},
    {"table", RX_OBJECT, RX_REQUIRED, .help = "Old values and what they become, such as {\"U.S.\": \"US\"}"},
    {"default", RX_ANY, .help = "What a value that is not in the table becomes; by default it stays"},
    {"ignore_case", RX_BOOLEAN, .default_json = "false", .help = "Compare without regard to case"},
    {"target_field", RX_STRING, .help = "Where the result goes; by default, in place"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Replaces values by way of a table", .parameters = parameters,
                .traits = RX_TAKES_DEFAULT, .prepare = prepare, .transform = transform)
