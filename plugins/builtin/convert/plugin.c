/* convert: changes a value's JSON type, and never rounds. */
#include <float.h>
#include <reindexd/plugin.h>
#include <strings.h>

typedef struct Settings Settings;

/* Gives NULL if the text is no value of the type. */
typedef RxValue *Converter(RxCtx *ctx, const Settings *settings, RxValue *value, RxText text);

typedef struct Type {
    const char *name;
    Converter *convert;
    const char *needs;
    int64_t largest_integer;
    double largest_fraction;
} Type;

struct Settings {
    RxText name;
    const RxPath *field;
    const RxPath *target;
    const Type *type;
};

static RxValue *to_integer(RxCtx *ctx, const Settings *settings, RxValue *value, RxText text) {
    RxText digits = rx_plain_number(ctx, rx_trim(ctx, text));
    if (!digits.data)
        return NULL;
    if (rx_kind(ctx, value) != RX_NUMBER || !rx_text_equal(digits, text))
        value = rx_new_json(ctx, digits);
    int64_t integer = 0;
    int64_t largest = settings->type->largest_integer;
    return rx_integer(ctx, value, &integer) && integer <= largest && integer >= -largest - 1 ? value : NULL;
}

/* Whether it is digits, a point and digits as JSON writes them, so that it can keep its spelling. */
static bool is_json_fraction(RxText text) {
    size_t first = text.size > 0 && text.data[0] == '-';
    size_t point = 0;
    for (size_t i = first; i < text.size; i++) {
        if (text.data[i] == '.' && point == 0 && i > first)
            point = i;
        else if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    }
    return point > 0 && point + 1 < text.size && (text.data[first] != '0' || point == first + 1);
}

/* The result always has a fraction or an exponent, so that a dynamic mapping takes it for one. */
static RxValue *to_fraction(RxCtx *ctx, const Settings *settings, RxValue *value, RxText text) {
    bool number = rx_kind(ctx, value) == RX_NUMBER;
    text = rx_trim(ctx, text);
    RxText digits = is_json_fraction(text) ? text : rx_plain_number(ctx, text);
    if (!digits.data)
        return NULL;
    if (!number || rx_text_equal(digits, text) || rx_text_equal(text, RX_TEXT("-0"))) {
        if (!memchr(digits.data, '.', digits.size))
            value = rx_new_json(ctx, rx_join(ctx, (RxText[]){digits, RX_TEXT("0")}, 2, RX_TEXT(".")));
        else if (!number)
            value = rx_new_json(ctx, digits);
    }
    double size = 0;
    double largest = settings->type->largest_fraction;
    return digits.size <= FLT_MAX_10_EXP ||
                   (rx_double(ctx, value, &size) && size <= largest && size >= -largest)
               ? value
               : NULL;
}

static RxValue *to_boolean(RxCtx *ctx, const Settings *settings, RxValue *value, RxText text) {
    (void)settings;
    static const char *const words[] = {"false", "true", "no", "yes", "0",   "1",
                                        "n",     "y",    "f",  "t",   "off", "on"};
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_BOOLEAN)
        return value;
    text = kind == RX_NUMBER ? rx_plain_number(ctx, text) : rx_trim(ctx, text);
    for (size_t i = 0; text.size > 0 && i < sizeof words / sizeof *words; i++)
        if ((text.data[0] | 0x20) == words[i][0] && text.size == strlen(words[i]) &&
            strncasecmp(text.data, words[i], text.size) == 0)
            return rx_new_boolean(ctx, i % 2);
    return NULL;
}

static RxValue *to_string(RxCtx *ctx, const Settings *settings, RxValue *value, RxText text) {
    (void)settings;
    return rx_kind(ctx, value) == RX_STRING ? value : rx_new_string(ctx, text);
}

static const Type types[] = {
    {"integer", to_integer, "a whole number that fits in 32 bits", .largest_integer = INT32_MAX},
    {"long", to_integer, "a whole number that fits in 64 bits", .largest_integer = INT64_MAX},
    {"float", to_fraction, "a number such as 1234.5 within a float's range", .largest_fraction = FLT_MAX},
    {"double", to_fraction, "a number such as 1234.5 within a double's range", .largest_fraction = DBL_MAX},
    {"boolean", to_boolean, .needs = "one of true, yes, y, t, on, 1 and their opposites"},
    {"string", to_string, .needs = "a single value"},
};

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->name = rx_get_text(ctx, parameters, "field");
    rx_field_and_target(ctx, parameters, &settings->field, &settings->target);
    RxText type = rx_get_text(ctx, parameters, "type");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (rx_text_equal(type, rx_text_of(types[i].name)))
            settings->type = &types[i];
    /* A server guesses float for a fraction, and long for an on_error default of 0. */
    RxText target = rx_get_text(ctx, parameters, "target_field");
    if (settings->type->convert == to_fraction)
        rx_suggest_mapping(ctx, target.data ? target : settings->name, type);
    return settings;
}

static RxValue *convert(RxCtx *ctx, RxValue *value, const void *shared) {
    const Settings *settings = shared;
    RxText text = rx_text(ctx, value);
    RxValue *result = text.data ? settings->type->convert(ctx, settings, value, text) : NULL;
    if (!result)
        rx_fail(ctx, "could not convert \"%.*s\" to %s: it is not %s", RX_TEXT_ARGS(settings->name),
                settings->type->name, settings->type->needs);
    return result;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    return rx_map_field(ctx, settings->field, settings->target, convert, settings);
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "The field to convert"},
    {"type", RX_STRING, RX_REQUIRED, .choices = "integer|long|float|double|boolean|string",
     .help = "Its new type"},
    {"target_field", RX_STRING, .help = "Where the result goes; by default, in place"},
    {"ignore_missing", RX_BOOLEAN, .default_json = "true", .help = "If false, a missing field is an error"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Changes a value's type", .parameters = parameters,
                .traits = RX_TAKES_DEFAULT, .prepare = prepare, .transform = transform)
