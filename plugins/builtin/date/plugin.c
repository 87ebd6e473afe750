/* date: brings dates in several spellings to one. */
#include <reindexd/plugin.h>

typedef struct Format {
    RxText name;
    const RxDateFormat *compiled;
    bool counts_from_epoch;
} Format;

typedef struct Settings {
    RxText name;
    const RxPath *field;
    const RxPath *target;
    Format *formats;
    size_t count;
    bool first_match;
    const RxZone *zone;
    const RxDateFormat *output;
} Settings;

static void add_format(RxCtx *ctx, Settings *settings, RxValue *given, RxText locale) {
    Format *format = &settings->formats[settings->count++];
    format->name = rx_text(ctx, given);
    format->compiled = rx_date_format(ctx, format->name, locale);
    /* No pattern takes a lone 0. Trying also brings out a format that cannot be read. */
    RxTime unused;
    format->counts_from_epoch = rx_date_parse(ctx, format->compiled, RX_TEXT("0"), NULL, &unused);
    if (rx_failed(ctx))
        rx_fail(ctx, "\"%.*s\": %s", RX_TEXT_ARGS(format->name), rx_recover(ctx));
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    RxValue *formats = rx_get(ctx, parameters, RX_TEXT("formats"));
    RxText locale = rx_get_text(ctx, parameters, "locale");
    settings->formats = rx_alloc(ctx, (rx_count(ctx, formats) + 1) * sizeof(Format));
    if (rx_kind(ctx, formats) == RX_STRING)
        add_format(ctx, settings, formats, locale);
    for (RxEntry entry = {0}; !rx_failed(ctx) && rx_next(ctx, formats, &entry);)
        add_format(ctx, settings, entry.value, locale);
    if (settings->count == 0)
        rx_fail(ctx, "\"formats\" is empty");
    if (rx_failed(ctx))
        return NULL;

    settings->name = rx_get_text(ctx, parameters, "field");
    rx_field_and_target(ctx, parameters, &settings->field, &settings->target);
    settings->first_match = rx_get_flag(ctx, parameters, "first_match");
    settings->zone = rx_zone(ctx, rx_get_text(ctx, parameters, "timezone"));
    settings->output = rx_date_format(ctx, rx_get_text(ctx, parameters, "output_format"), locale);
    rx_date_print(ctx, settings->output, (RxTime){0}, NULL); /* fails now if it cannot be written */
    return settings;
}

/* A later format that reads the text as another time, as MM/dd does after dd/MM. Digits such as 20240102 are
 * always an epoch time as well, so there the order alone decides. */
static const Format *find_rival(RxCtx *ctx, const Settings *settings, const Format *chosen, RxText text,
                                RxTime time) {
    for (const Format *format = chosen + 1; format < settings->formats + settings->count; format++) {
        RxTime other;
        if (format->counts_from_epoch == chosen->counts_from_epoch &&
            rx_date_parse(ctx, format->compiled, text, settings->zone, &other) &&
            (other.seconds != time.seconds || other.nanoseconds != time.nanoseconds))
            return format;
    }
    return NULL;
}

static RxValue *rewrite(RxCtx *ctx, RxValue *value, const void *shared) {
    const Settings *settings = shared;
    RxText text = rx_trim(ctx, rx_text(ctx, value));
    for (const Format *format = settings->formats; format < settings->formats + settings->count; format++) {
        RxTime time;
        if (!rx_date_parse(ctx, format->compiled, text, settings->zone, &time))
            continue;
        const Format *rival = settings->first_match ? NULL : find_rival(ctx, settings, format, text, time);
        if (!rival)
            return rx_new_string(ctx, rx_date_print(ctx, settings->output, time, settings->zone));
        rx_fail(ctx,
                "\"%.*s\" is ambiguous: \"%.*s\" and \"%.*s\" read it as different dates; drop one, or set "
                "\"first_match\"",
                RX_TEXT_ARGS(settings->name), RX_TEXT_ARGS(format->name), RX_TEXT_ARGS(rival->name));
        return NULL;
    }
    rx_fail(ctx, "\"%.*s\" is not a real date in any of the \"formats\"", RX_TEXT_ARGS(settings->name));
    return NULL;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    return rx_map_field(ctx, settings->field, settings->target, rewrite, settings);
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "The field that holds the date"},
    {"formats", RX_ARRAY | RX_STRING, RX_REQUIRED,
     .help = "Java patterns such as dd/MM/yyyy, ISO8601, UNIX or UNIX_MS"},
    {"timezone", RX_STRING, .default_json = "\"UTC\"", .help = "Of dates that name none, and of the result"},
    {"locale", RX_STRING, .default_json = "\"en\"", .help = "The language of the names of months and days"},
    {"target_field", RX_STRING, .help = "Where the result goes; by default, in place"},
    {"output_format", RX_STRING, .default_json = "\"ISO8601\"", .help = "How the result is written"},
    {"first_match", RX_BOOLEAN, .default_json = "false",
     .help = "Where two formats disagree, take the first"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Brings dates in several spellings to ISO 8601",
                .parameters = parameters, .traits = RX_TAKES_DEFAULT, .prepare = prepare,
                .transform = transform)
