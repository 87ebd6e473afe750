/* merge_fields: joins several fields into one string or one object. */
#include <reindexd/plugin.h>

typedef struct Settings {
    RxValue *names;
    const RxPath *const *fields;
    size_t count;
    const RxPath *target;
    RxText separator;
    RxValue *keys;
    bool keep;
    bool skip_missing;
} Settings;

/* The fields that lie in one array element, or in none. */
typedef struct Group {
    struct Group *next;
    const RxMatch *anchor;
    const RxMatch *matches[]; /* by field */
} Group;

static void check_keys(RxCtx *ctx, const Settings *settings) {
    RxValue *seen = rx_new_object(ctx);
    for (RxEntry key = {0}; rx_next(ctx, settings->keys, &key);)
        if (rx_kind(ctx, key.value) == RX_STRING)
            rx_put(ctx, seen, rx_text(ctx, key.value), key.value);
    if (rx_count(ctx, seen) != settings->count || rx_count(ctx, settings->keys) != settings->count)
        rx_fail(ctx, "\"keys\" must hold a different name for each of the \"fields\"");
    if (settings->separator.data)
        rx_fail(ctx, "give \"separator\" for a string or \"keys\" for an object, not both");
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->names = rx_get(ctx, parameters, RX_TEXT("fields"));
    settings->keep = rx_get_flag(ctx, parameters, "keep");
    settings->skip_missing = rx_get_flag(ctx, parameters, "skip_missing");
    settings->fields = rx_paths(ctx, settings->names, 0, &settings->count);
    for (size_t i = 0; !settings->keep && i < settings->count; i++)
        if (!rx_is_metadata(ctx, settings->fields[i])) /* tells later transforms that it goes */
            rx_path(ctx, rx_text(ctx, rx_at(ctx, settings->names, i)), RX_PATH_MOVE);
    RxText target = rx_get_text(ctx, parameters, "target_field");
    settings->target = rx_path(ctx, target, RX_PATH_WRITE);
    settings->separator = rx_get_text(ctx, parameters, "separator");
    settings->keys = rx_get(ctx, parameters, RX_TEXT("keys"));
    if (settings->keys)
        check_keys(ctx, settings);
    else if (!settings->separator.data)
        settings->separator = RX_TEXT(" ");
    for (RxEntry key = {0}; !rx_failed(ctx) && rx_next(ctx, settings->keys, &key);)
        rx_carry_mappings(ctx, settings->fields[key.slot],
                          rx_join(ctx, (RxText[]){target, rx_text(ctx, key.value)}, 2, RX_TEXT(".")));
    return settings;
}

static Group *new_group(RxCtx *ctx, const Settings *settings) {
    return rx_alloc(ctx, sizeof(Group) + settings->count * sizeof(const RxMatch *));
}

/* The result is the group outside all arrays, and the others follow it. */
static Group *find_groups(RxCtx *ctx, const Settings *settings) {
    Group *outside = new_group(ctx, settings);
    Group *last = outside;
    for (size_t field = 0; field < settings->count; field++) {
        const RxMatch *matches = NULL;
        size_t count = rx_find(ctx, settings->fields[field], &matches);
        for (size_t i = 0; i < count; i++) {
            RxValue *element = rx_match_element(ctx, &matches[i]);
            Group *group = element ? rx_tag(ctx, element) : outside;
            if (element && !group) {
                last = last->next = group = new_group(ctx, settings);
                rx_set_tag(ctx, element, group);
            }
            if (group->matches[field]) {
                rx_fail(ctx, "\"%.*s\" is found more than once",
                        RX_TEXT_ARGS(rx_text(ctx, rx_at(ctx, settings->names, field))));
                return NULL;
            }
            group->anchor = group->matches[field] = &matches[i];
        }
    }
    return outside;
}

static RxValue *combine(RxCtx *ctx, const Settings *settings, const Group *group) {
    RxValue *object = settings->keys ? rx_new_object(ctx) : NULL;
    RxText *texts = object ? NULL : rx_alloc(ctx, settings->count * sizeof *texts);
    size_t count = 0;
    for (size_t i = 0; i < settings->count; i++) {
        if (!group->matches[i])
            continue;
        RxValue *value = group->matches[i]->value;
        if (object) {
            rx_put(ctx, object, rx_text(ctx, rx_at(ctx, settings->keys, i)), rx_copy(ctx, value));
            continue;
        }
        texts[count] = rx_text(ctx, value);
        if (!texts[count++].data) {
            rx_fail(ctx, "\"%.*s\" is not one single value",
                    RX_TEXT_ARGS(rx_text(ctx, rx_at(ctx, settings->names, i))));
            return rx_fallback(ctx);
        }
    }
    return object ? object : rx_new_string(ctx, rx_join(ctx, texts, count, settings->separator));
}

/* A field outside the arrays serves every element, and so it stays. */
static RxResult merge(RxCtx *ctx, const Settings *settings, Group *group, const Group *outside) {
    for (size_t i = 0; i < settings->count; i++) {
        if (!group->matches[i])
            group->matches[i] = outside->matches[i];
        if (!group->matches[i] && !settings->skip_missing)
            return RX_MISSED;
    }
    RxValue *value = combine(ctx, settings, group);
    if (!value)
        return RX_FAILED;
    for (size_t i = 0; !settings->keep && i < settings->count; i++) {
        const RxMatch *match = group->matches[i];
        if (match && match->holder && (group == outside || match != outside->matches[i]))
            rx_remove_match(ctx, match);
    }
    bool replace = rx_is_metadata(ctx, settings->target);
    return rx_assign(ctx, settings->target, group->anchor, value, replace) ? RX_CHANGED : RX_FAILED;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    Group *outside = find_groups(ctx, shared);
    if (!outside)
        return RX_FAILED;
    RxResult outcome = RX_MISSED;
    for (Group *group = outside->next ? outside->next : outside; group && group->anchor;
         group = group->next) {
        RxResult result = merge(ctx, shared, group, outside);
        if (result == RX_FAILED)
            return result;
        if (result == RX_CHANGED)
            outcome = result;
    }
    return outcome;
}

static const RxParameter parameters[] = {
    {"fields", RX_ARRAY, RX_REQUIRED, .help = "The fields to join, in order"},
    {"target_field", RX_STRING, RX_REQUIRED, .help = "Where the result goes"},
    {"separator", RX_STRING, .help = "The text between the values; a space by default"},
    {"keys", RX_ARRAY, .help = "Make an object with these keys, one for each field"},
    {"skip_missing", RX_BOOLEAN, .default_json = "false",
     .help = "Join what is there when a field is missing"},
    {"keep", RX_BOOLEAN, .default_json = "false", .help = "Keep the old fields"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Joins several fields into one string or object",
                .parameters = parameters, .traits = RX_TAKES_DEFAULT, .prepare = prepare,
                .transform = transform)
