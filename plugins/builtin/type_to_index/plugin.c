/* type_to_index: sends each mapping type to an index, or drops it. */
#include "rules.h"

#define FIRST_VERSION_WITH_ONE_TYPE 6
#define NAME_SIZE_MAX 255
#define REMEMBERED 32

typedef struct Settings {
    const RxTemplate *template;
    Rules *stages; /* a transformation.json may hold several, each acting on the last one's result */
    size_t count;
    RxValue *sole_types; /* {INDEX: its type} where that counts as _doc; false for an index with several */
    bool prefix_id;
} Settings;

typedef struct Name {
    char data[NAME_SIZE_MAX];
    size_t size;
} Name;

/* A source has few pairs of index and type, so each thread remembers where the latest went. */
typedef struct Memory {
    struct Decision {
        Name index;
        Name type;
        Name target; /* empty for a dropped type */
    } decisions[REMEMBERED];
    size_t made;
} Memory;

typedef struct Survey {
    RxCtx *ctx;
    RxValue *sole_types;
} Survey;

static bool note_type(RxCtx *document, void *argument) {
    const Survey *survey = argument;
    RxCtx *ctx = survey->ctx;
    RxText index = rx_original(document, RX_META_INDEX);
    RxText type = rx_original(document, RX_META_TYPE);
    if (!index.data || !type.data)
        return true;
    RxValue *known = rx_get(ctx, survey->sole_types, index);
    if (!known)
        rx_put(ctx, survey->sole_types, index, rx_new_string(ctx, type));
    else if (rx_kind(ctx, known) == RX_STRING && !rx_text_equal(rx_text(ctx, known), type))
        rx_put(ctx, survey->sole_types, index, rx_new_boolean(ctx, false));
    return true;
}

/* An index created by 6.x has one type, under any name, and that counts as _doc. */
static RxValue *find_sole_types(RxCtx *ctx, const Rules *rules) {
    RxValue *sole_types = rx_new_object(ctx);
    RxValue *mappings = rx_source_mappings(ctx);
    if (!mappings && rules->source_version >= FIRST_VERSION_WITH_ONE_TYPE)
        rx_each_document(ctx, note_type, &(Survey){ctx, sole_types});
    for (RxEntry index = {0}; rx_next(ctx, mappings, &index);) {
        int version = rx_source_version(ctx, index.key);
        size_t types = rx_count(ctx, index.value) - (rx_get(ctx, index.value, RX_TEXT("_default_")) != NULL);
        if ((version > 0 ? version : rules->source_version) < FIRST_VERSION_WITH_ONE_TYPE || types != 1)
            continue;
        for (RxEntry type = {0}; rx_next(ctx, index.value, &type);)
            if (!rx_text_equal(type.key, RX_TEXT("_default_")))
                rx_put(ctx, sole_types, index.key, rx_new_string(ctx, type.key));
    }
    return sole_types;
}

static void load_stages(RxCtx *ctx, RxValue *parameters, RxValue *config, Settings *settings) {
    settings->stages = rx_alloc(ctx, (rx_count(ctx, config) + 1) * sizeof(Rules));
    if (!config)
        rules_load(ctx, parameters, &settings->stages[settings->count++]);
    for (RxEntry entry = {0}; !rx_failed(ctx) && rx_next(ctx, config, &entry);)
        rules_load(ctx, rules_options_of(ctx, entry.value), &settings->stages[settings->count++]);
    if (settings->count == 0)
        rx_fail(ctx, "\"config\" is empty");
    if (!rx_failed(ctx) && settings->stages[0].mention_doc)
        settings->sole_types = find_sole_types(ctx, &settings->stages[0]);
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->prefix_id = rx_get_flag(ctx, parameters, "prefix_id");
    RxValue *index = rx_get(ctx, parameters, RX_TEXT("index"));
    RxValue *config = rx_get(ctx, parameters, RX_TEXT("config"));
    bool has_rules = rx_get(ctx, parameters, RX_TEXT("staticMappings")) ||
                     rx_get(ctx, parameters, RX_TEXT("regexMappings"));
    if ((index != NULL) + (config != NULL) + has_rules > 1)
        rx_fail(ctx, "give only one of \"index\", \"config\", and \"staticMappings\" with \"regexMappings\"");
    else if (index)
        settings->template = rx_template(ctx, rx_text(ctx, index), RX_TEMPLATE_DISTINCT);
    else
        load_stages(ctx, parameters, config, settings);
    return settings;
}

static void *start_thread(RxCtx *ctx, const void *shared) {
    (void)shared;
    return rx_alloc(ctx, sizeof(Memory));
}

static RxText decide(RxCtx *ctx, const Settings *settings, RxText index, RxText type) {
    RxValue *sole = rx_get(ctx, settings->sole_types, index);
    RxText target = {0};
    if (rx_kind(ctx, sole) == RX_STRING && rx_text_equal(rx_text(ctx, sole), type))
        target = rules_apply(ctx, &settings->stages[0], index, RX_TEXT("_doc"));
    if (!target.data)
        target = rules_apply(ctx, &settings->stages[0], index, type);
    for (size_t i = 1; i < settings->count && target.data; i++)
        target = rules_apply(ctx, &settings->stages[i], target, RX_TEXT("_doc"));
    return target;
}

static RxText text_of_name(const Name *name) {
    return rx_text_at(name->data, name->size);
}

static void set_name(Name *name, RxText text) {
    name->size = text.size;
    if (text.data)
        memcpy(name->data, text.data, text.size);
}

static RxText recall_or_decide(RxCtx *ctx, const Settings *settings, Memory *memory) {
    RxText index = rx_text(ctx, rx_meta(ctx, RX_META_INDEX));
    RxText type = rx_type(ctx);
    if (!index.data) {
        rx_fail(ctx, "the document has no _index to look up");
        return index;
    }
    for (size_t i = 0; i < memory->made && i < REMEMBERED; i++) {
        const struct Decision *known = &memory->decisions[i];
        if (rx_text_equal(text_of_name(&known->type), type) &&
            rx_text_equal(text_of_name(&known->index), index))
            return known->target.size > 0 ? text_of_name(&known->target) : (RxText){0};
    }
    RxText target = decide(ctx, settings, index, type);
    if (target.data && target.size == 0)
        rx_fail(ctx, "a targetIndexPattern gives an empty name");
    if (!rx_failed(ctx) && index.size <= NAME_SIZE_MAX && type.size <= NAME_SIZE_MAX &&
        target.size <= NAME_SIZE_MAX) {
        struct Decision *decision = &memory->decisions[memory->made++ % REMEMBERED];
        set_name(&decision->index, index);
        set_name(&decision->type, type);
        set_name(&decision->target, target);
    }
    return target;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    const Settings *settings = shared;
    RxText target =
        settings->template ? rx_render(ctx, settings->template) : recall_or_decide(ctx, settings, scratch);
    if (rx_failed(ctx))
        return RX_FAILED;
    if (!target.data) {
        rx_set_op(ctx, RX_OP_NOOP);
        return RX_CHANGED;
    }
    rx_set_meta(ctx, RX_META_INDEX, rx_new_string(ctx, target));
    if (settings->prefix_id)
        rx_prefix_id(ctx);
    rx_set_meta(ctx, RX_META_TYPE, rx_new_null(ctx));
    return RX_CHANGED;
}

static const RxParameter parameters[] = {
    {"index", RX_STRING, .help = "A template for the index, such as new_{{_type}}"},
    {"config", RX_ARRAY, RX_SHORTHAND, .help = "A whole transformation.json of Migration Assistant"},
    {"staticMappings", RX_OBJECT, .help = "{INDEX: {TYPE: NEW_INDEX}}; that index's other types are dropped"},
    {"regexMappings", RX_ARRAY, .help = "[{sourceIndexPattern, sourceTypePattern, targetIndexPattern}]"},
    {"sourceProperties", RX_OBJECT, .help = "{\"version\": {\"major\": 6}}, for a source that cannot tell"},
    {"prefix_id", RX_BOOLEAN, .default_json = "false",
     .help = "Turn user 1 into user_1, so that merged types cannot collide"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Splits, merges or drops mapping types",
                .parameters = parameters, .traits = RX_CHANGES_ID | RX_CHANGES_INDEX | RX_KEEPS_SOURCE,
                .prepare = prepare, .start_thread = start_thread, .transform = transform)
