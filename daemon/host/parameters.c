#include "host/parameters.h"

#include "base/match.h"
#include "document/scan.h"

static const struct {
    RxKind kind;
    const char *name;
    const char *phrase;
} kinds[] = {
    {RX_STRING, "string", "a string"},        {RX_NUMBER, "number", "a number"},
    {RX_BOOLEAN, "boolean", "true or false"}, {RX_ARRAY, "array", "an array"},
    {RX_OBJECT, "object", "an object"},       {RX_NULL, "null", "null"},
};

static const RxParameter *find_parameter(const Plugin *plugin, RxText name) {
    for (const RxParameter *parameter = plugin->parameters; parameter->name; parameter++)
        if (rx_text_equal(name, rx_text_of(parameter->name)))
            return parameter;
    return NULL;
}

static void fail_unknown(Context *context, const Plugin *plugin, RxText name) {
    Nearest nearest = {.word = arena_copy(&context->arena, slice_of_text(name)).data};
    _cleanup_(buffer_done) Buffer known = {0};
    for (const RxParameter *parameter = plugin->parameters; parameter->name; parameter++) {
        nearest_consider(&nearest, parameter->name);
        buffer_printf(&known, "%s, ", parameter->name);
    }
    nearest_consider(&nearest, ON_ERROR);

    RxCtx *ctx = &context->public;
    rx_fail(ctx, "unknown parameter \"%s\"", nearest.word);
    if (nearest.best)
        rx_hint(ctx, "did you mean \"%s\"?", nearest.best);
    else
        rx_hint(ctx, "it takes %s" ON_ERROR, buffer_string(&known));
}

static void fail_kind(RxCtx *ctx, const RxParameter *parameter) {
    _cleanup_(buffer_done) Buffer allowed = {0};
    for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
        if (parameter->kinds & kinds[i].kind)
            buffer_printf(&allowed, "%s%s", allowed.size > 0 ? " or " : "", kinds[i].phrase);
    rx_fail(ctx, "parameter \"%s\" must be %s", parameter->name, buffer_string(&allowed));
}

/* Takes the first choice off the list; absent at its end. */
static RxText next_choice(const char **choices) {
    if (!*choices)
        return (RxText){0};
    RxText choice = {*choices, strcspn(*choices, "|")};
    *choices = choice.data[choice.size] ? choice.data + choice.size + 1 : NULL;
    return choice;
}

static void check_choice(RxCtx *ctx, const RxParameter *parameter, RxText text) {
    _cleanup_(buffer_done) Buffer allowed = {0};
    const char *choices = parameter->choices;
    for (RxText choice; (choice = next_choice(&choices)).data;) {
        if (rx_text_equal(choice, text))
            return;
        buffer_printf(&allowed, "%s\"%.*s\"",
                      allowed.size == 0 ? ""
                      : choices         ? ", "
                                        : " or ",
                      RX_TEXT_ARGS(choice));
    }
    rx_fail(ctx, "parameter \"%s\" must be %s", parameter->name, buffer_string(&allowed));
}

/* As elsewhere in a job, a number or a boolean may be in quotes. Returns whether the value was one. */
static bool unquote(RxCtx *ctx, const RxParameter *parameter, Node *given, const RxEntry *entry) {
    Slice text = kind_of(entry->value) == RX_STRING ? node_text(entry->value) : SLICE("");
    Scanner scanner = scanner_of(text, NULL);
    if (scan_value(&scanner, NULL) < 0 || scan_end(&scanner) < 0)
        return false;
    Node *value = rx_new_json(ctx, text_of_slice(text));
    if (!(kind_of(value) & parameter->kinds & (RX_NUMBER | RX_BOOLEAN)))
        return false;
    rx_set_at(ctx, given, entry->slot, value);
    return true;
}

static void check_given(Context *context, const Plugin *plugin, Node *given, RxEntry *entry) {
    RxCtx *ctx = &context->public;
    const RxParameter *parameter = find_parameter(plugin, entry->key);
    RxKind kind = kind_of(entry->value);
    if (!parameter)
        fail_unknown(context, plugin, entry->key);
    else if (rx_get(ctx, given, entry->key) != entry->value)
        rx_fail(ctx, "parameter \"%s\" is given twice", parameter->name);
    else if (kind == RX_NULL && !(parameter->kinds & RX_NULL))
        rx_remove_entry(ctx, given, entry);
    else if (!(parameter->kinds & kind) && !unquote(ctx, parameter, given, entry))
        fail_kind(ctx, parameter);
    else if (kind & parameter->kinds & RX_STRING && parameter->choices)
        check_choice(ctx, parameter, rx_text(ctx, entry->value));
}

static void fill_in(RxCtx *ctx, const RxParameter *parameter, Node *given) {
    RxText name = rx_text_of(parameter->name);
    if (rx_get(ctx, given, name))
        return;
    if (parameter->default_json)
        rx_put(ctx, given, name, rx_new_json(ctx, rx_text_of(parameter->default_json)));
    else if (parameter->flags & RX_REQUIRED) {
        rx_fail(ctx, "parameter \"%s\" is missing", parameter->name);
        if (parameter->help)
            rx_hint(ctx, "%s: %s", parameter->name, parameter->help);
    }
}

static Node *expand_shorthand(RxCtx *ctx, const Plugin *plugin, Node *value) {
    for (const RxParameter *parameter = plugin->parameters; parameter->name; parameter++)
        if (parameter->flags & RX_SHORTHAND) {
            Node *object = rx_new_object(ctx);
            rx_put(ctx, object, rx_text_of(parameter->name), value);
            return object;
        }
    rx_fail(ctx, "its parameters must be an object");
    return NULL;
}

Node *parameters_read(Context *context, const Plugin *plugin, Slice json, Node **ret_on_error) {
    RxCtx *ctx = &context->public;
    Node *given = rx_parse_json(ctx, text_of_slice(json));
    if (given && given->kind != RX_OBJECT)
        given = expand_shorthand(ctx, plugin, given);
    *ret_on_error = rx_remove(ctx, given, RX_TEXT(ON_ERROR));
    for (RxEntry entry = {0}; !rx_failed(ctx) && rx_next(ctx, given, &entry);)
        check_given(context, plugin, given, &entry);
    for (size_t i = 0; !rx_failed(ctx) && i < plugin->parameter_count; i++)
        fill_in(ctx, &plugin->parameters[i], given);
    return rx_failed(ctx) ? NULL : given;
}

static json_t *describe(const RxParameter *parameter) {
    json_t *types = json_array();
    for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
        if (parameter->kinds & kinds[i].kind)
            json_array_append_new(types, json_string(kinds[i].name));

    const char *choices = parameter->choices;
    json_t *allowed = choices ? json_array() : NULL;
    for (RxText choice; (choice = next_choice(&choices)).data;)
        json_array_append_new(allowed, json_stringn(choice.data, choice.size));

    json_t *default_value =
        parameter->default_json ? json_loads(parameter->default_json, JSON_DECODE_ANY, NULL) : NULL;
    return json_pack("{ss so sb so* so* ss*}", "name", parameter->name, "types", types, "required",
                     (parameter->flags & RX_REQUIRED) != 0, "default", default_value, "choices", allowed,
                     "help", parameter->help);
}

json_t *parameters_describe(const Plugin *plugin) {
    json_t *parameters = json_array();
    for (const RxParameter *parameter = plugin->parameters; parameter->name; parameter++)
        json_array_append_new(parameters, describe(parameter));
    return parameters;
}
