/* price_split: "19.99 USD" becomes the amount 19.99 and the currency "USD". */
#include "price.h"

typedef struct Settings {
    RxText name;
    const RxPath *field;
    const RxPath *amount_field;
    const RxPath *currency_field;
    bool keep;
    char decimal;
    Currencies currencies;
} Settings;

typedef struct Halves {
    RxValue *amount;
    RxValue *currency;
} Halves;

static RxText fold(RxCtx *ctx, RxText text) {
    char *folded = rx_alloc(ctx, text.size);
    size_t end = price_fold(text, folded);
    size_t size = 0;
    for (size_t i = 0; i < end; i++)
        if (folded[i] != ' ')
            folded[size++] = folded[i];
    return rx_text_at(folded, size);
}

static void load_symbols(RxCtx *ctx, RxValue *given, Currencies *currencies) {
    Symbol *symbols = rx_alloc(ctx, rx_count(ctx, given) * sizeof *symbols);
    currencies->symbols = symbols;
    for (RxEntry entry = {0}; rx_next(ctx, given, &entry);) {
        Symbol symbol = {fold(ctx, entry.key), rx_text(ctx, entry.value)};
        if (rx_kind(ctx, entry.value) != RX_STRING || symbol.currency.size == 0 || symbol.name.size == 0) {
            rx_fail(ctx, "\"symbols\" must map each symbol to a currency, as in {\"$\": \"USD\"}");
            return;
        }
        RxText code = fold(ctx, symbol.currency);
        if (currencies_has_code(currencies, code))
            symbol.currency = code;
        symbols[currencies->symbol_count++] = symbol;
    }
}

static void load_preferred(RxCtx *ctx, RxText given, Currencies *currencies) {
    if (!given.data)
        return;
    RxText code = fold(ctx, given);
    if (currencies_has_code(currencies, code))
        currencies->preferred = code;
    for (size_t i = 0; i < currencies->symbol_count; i++)
        if (rx_text_equal(currencies->symbols[i].currency, given))
            currencies->preferred = given;
    if (!currencies->preferred.data) {
        rx_fail(ctx, "\"default_currency\" is \"%.*s\", which is no ISO 4217 code", RX_TEXT_ARGS(given));
        rx_hint(ctx, "for a currency of your own, name it in \"symbols\" too");
    }
}

/* The name that the job gives, or else `key` in the same object as the price. */
static RxText target_name(RxCtx *ctx, RxValue *given, RxText field, RxText key) {
    if (given)
        return rx_text(ctx, given);
    while (field.size > 0 && field.data[field.size - 1] != '.')
        field.size--;
    return rx_join(ctx, (RxText[]){field, key}, 2, (RxText){0});
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    RxText name = settings->name = rx_get_text(ctx, parameters, "field");
    RxText amount =
        target_name(ctx, rx_get(ctx, parameters, RX_TEXT("amount_field")), name, RX_TEXT("amount"));
    RxText currency =
        target_name(ctx, rx_get(ctx, parameters, RX_TEXT("currency_field")), name, RX_TEXT("currency"));
    settings->keep = rx_get_flag(ctx, parameters, "keep");
    settings->field = rx_path(ctx, name, settings->keep ? 0 : RX_PATH_MOVE);
    settings->amount_field = rx_path(ctx, amount, RX_PATH_WRITE);
    settings->currency_field = rx_path(ctx, currency, RX_PATH_WRITE);
    /* A server that met "5 USD" first would guess whole numbers, and cut the cents off all later prices. */
    rx_suggest_mapping(ctx, amount, RX_TEXT("double"));
    if (rx_text_equal(amount, currency))
        rx_fail(ctx, "\"amount_field\" and \"currency_field\" are the same field");
    if (settings->keep && (rx_text_equal(name, amount) || rx_text_equal(name, currency)))
        rx_fail(ctx, "with \"keep\", the amount and the currency need fields other than \"%.*s\"",
                RX_TEXT_ARGS(name));

    RxText decimal = rx_get_text(ctx, parameters, "decimal");
    settings->decimal = (char)(decimal.data ? decimal.data[0] : 0);
    currencies_load_codes(&settings->currencies);
    load_symbols(ctx, rx_get(ctx, parameters, RX_TEXT("symbols")), &settings->currencies);
    load_preferred(ctx, rx_get_text(ctx, parameters, "default_currency"), &settings->currencies);
    return settings;
}

static Halves read_one(RxCtx *ctx, const Settings *settings, RxValue *value, RxKind kind) {
    Price price;
    const char *problem = "it is neither text nor a number";
    if (kind == RX_STRING)
        problem = price_read(rx_text(ctx, value), settings->decimal, &settings->currencies, &price);
    else if (kind == RX_NUMBER)
        problem = currencies_resolve(&settings->currencies, RX_TEXT(""), RX_TEXT(""), &price);
    if (problem) {
        rx_fail(ctx, "could not read \"%.*s\" as a price: %s", RX_TEXT_ARGS(settings->name), problem);
        return (Halves){0};
    }
    return (Halves){kind == RX_NUMBER ? value : rx_new_json(ctx, rx_text_at(price.amount, price.amount_size)),
                    rx_new_string(ctx, price.currency)};
}

/* on_error's default is a price, {"amount": ..., "currency": ...}, or an amount in the default currency. */
static Halves read_default(RxCtx *ctx, const Settings *settings) {
    RxValue *value = rx_fallback(ctx);
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_ABSENT)
        return (Halves){0};
    if (kind == RX_STRING || (kind == RX_NUMBER && settings->currencies.preferred.data))
        return read_one(ctx, settings, value, kind);
    if (kind != RX_OBJECT)
        return (Halves){value, rx_new_null(ctx)};
    RxValue *amount = rx_get(ctx, value, RX_TEXT("amount"));
    RxValue *currency = rx_get(ctx, value, RX_TEXT("currency"));
    return (Halves){amount ? amount : rx_new_null(ctx), currency ? currency : rx_new_null(ctx)};
}

/* An array of prices gives two arrays of the same shape. */
static Halves split(RxCtx *ctx, const Settings *settings, RxValue *value) {
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_NULL)
        return (Halves){value, value};
    if (kind != RX_ARRAY) {
        Halves halves = read_one(ctx, settings, value, kind);
        return halves.amount ? halves : read_default(ctx, settings);
    }
    Halves lists = {rx_new_array(ctx), rx_new_array(ctx)};
    for (RxEntry element = {0}; rx_next(ctx, value, &element);) {
        Halves halves = split(ctx, settings, element.value);
        if (!halves.amount)
            return halves;
        rx_append(ctx, lists.amount, halves.amount);
        rx_append(ctx, lists.currency, halves.currency);
    }
    return lists;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, settings->field, &matches);
    for (const RxMatch *match = matches; count > 0 && match < matches + count; match++) {
        Halves halves = split(ctx, settings, match->value);
        if (!halves.amount || (!settings->keep && !rx_remove_match(ctx, match)) ||
            !rx_assign(ctx, settings->amount_field, match, halves.amount, false) ||
            !rx_assign(ctx, settings->currency_field, match, halves.currency, false))
            return RX_FAILED;
    }
    return count > 0 ? RX_CHANGED : RX_MISSED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED | RX_SHORTHAND, .help = "The field that holds the price"},
    {"amount_field", RX_STRING, .help = "Where the amount goes; by default \"amount\", beside the price"},
    {"currency_field", RX_STRING,
     .help = "Where the currency goes; by default \"currency\", beside the price"},
    {"keep", RX_BOOLEAN, .default_json = "false", .help = "Keep the old field"},
    {"decimal", RX_STRING, .choices = ".|,", .help = "The decimal separator, for amounts such as 1,234"},
    {"default_currency", RX_STRING, .help = "The currency of a bare amount, and of a symbol that it shares"},
    {"symbols", RX_OBJECT, .help = "What symbols and words mean, such as {\"$\": \"CAD\"}"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Splits a price such as \"19.99 USD\" into amount and currency",
                .parameters = parameters, .traits = RX_TAKES_DEFAULT, .prepare = prepare,
                .transform = transform)
