/* set: gives a field, or a piece of metadata, a constant, a filled-in template or another field's value. */
#include <reindexd/plugin.h>

/* A value with templates in its strings, at any depth. */
typedef struct Blueprint {
    RxText key; /* in the object that holds it */
    RxValue *value;
    const RxTemplate *template;
    struct Blueprint *parts; /* NULL unless a template lies inside */
    size_t count;
} Blueprint;

typedef struct Settings {
    const RxPath *field;
    Blueprint blueprint;
    RxText origin_name;
    const RxPath *origin;
    bool override;
} Settings;

/* Returns whether there is a template in it. */
static bool draw(RxCtx *ctx, RxValue *value, uint32_t flags, Blueprint *blueprint) {
    blueprint->value = value;
    RxText text = rx_text(ctx, value);
    if (text.data) {
        if (memmem(text.data, text.size, "{{", 2))
            blueprint->template = rx_template(ctx, text, flags);
        return blueprint->template != NULL;
    }
    Blueprint *parts = rx_alloc(ctx, rx_count(ctx, value) * sizeof *parts);
    for (RxEntry entry = {0}; rx_next(ctx, value, &entry);) {
        Blueprint *part = &parts[blueprint->count++];
        part->key = entry.key;
        if (draw(ctx, entry.value, flags, part))
            blueprint->parts = parts;
    }
    return blueprint->parts != NULL;
}

static RxValue *build(RxCtx *ctx, const Blueprint *blueprint) {
    if (blueprint->template) {
        RxText text = rx_render(ctx, blueprint->template);
        return text.data ? rx_new_string(ctx, text) : NULL;
    }
    if (!blueprint->parts)
        return blueprint->value;
    RxValue *container = blueprint->parts[0].key.data ? rx_new_object(ctx) : rx_new_array(ctx);
    for (const Blueprint *part = blueprint->parts; part < blueprint->parts + blueprint->count; part++) {
        RxValue *value = build(ctx, part);
        if (!value ||
            !(part->key.data ? rx_put(ctx, container, part->key, value) : rx_append(ctx, container, value)))
            return NULL;
    }
    return container;
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    RxText name = rx_get_text(ctx, parameters, "field");
    RxValue *value = rx_get(ctx, parameters, RX_TEXT("value"));
    settings->field = rx_path(ctx, name, RX_PATH_WRITE);
    settings->origin_name = rx_get_text(ctx, parameters, "copy_from");
    settings->override = rx_get_flag(ctx, parameters, "override");
    if (rx_is_metadata(ctx, settings->field))
        rx_declare(ctx, RX_KEEPS_SOURCE);
    if (memmem(name.data, name.size, "{{", 2))
        rx_fail(ctx, "\"field\" cannot be a template");
    if ((value != NULL) == (settings->origin_name.data != NULL))
        rx_fail(ctx, "give either \"value\" or \"copy_from\"");
    else if (value)
        draw(ctx, value, rx_text_equal(name, RX_TEXT("_index")) ? RX_TEMPLATE_DISTINCT : 0,
             &settings->blueprint);
    else
        settings->origin = rx_path(ctx, settings->origin_name, 0);
    rx_carry_mappings(ctx, settings->origin, name);
    if (!settings->override)
        rx_carry_mappings(ctx, settings->field, (RxText){0});
    return settings;
}

static RxValue *copy_origin(RxCtx *ctx, const Settings *settings) {
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, settings->origin, &matches);
    if (count == 1)
        return rx_copy(ctx, matches[0].value);
    rx_fail(ctx, "\"%.*s\" %s", RX_TEXT_ARGS(settings->origin_name),
            count == 0 ? "is missing or null" : "is found more than once");
    return NULL;
}

static RxValue *make(RxCtx *ctx, RxValue *unused, const void *shared) {
    (void)unused;
    const Settings *settings = shared;
    RxValue *value = settings->origin ? copy_origin(ctx, settings) : build(ctx, &settings->blueprint);
    return value ? value : rx_fallback(ctx);
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    if (!settings->override)
        return rx_fill(ctx, settings->field, make, settings);
    RxValue *value = make(ctx, NULL, settings);
    return value && rx_assign(ctx, settings->field, NULL, value, true) ? RX_CHANGED : RX_FAILED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "A field, or _id, _index, _routing or _version"},
    {"value", RX_ANY, .help = "Any JSON; its strings may be templates such as sales-{{country|lower}}"},
    {"copy_from", RX_STRING, .help = "A field to copy, with its type, in place of a value"},
    {"override", RX_BOOLEAN, .default_json = "true", .help = "If false, set only what is missing or null"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Sets a field or metadata from a constant or a template",
                .parameters = parameters, .traits = RX_TAKES_DEFAULT, .prepare = prepare,
                .transform = transform)
