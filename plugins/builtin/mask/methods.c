/* Choosing the method, and the methods that hide a value as a whole. */
#include "mask.h"

#define HIDDEN "***"

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

/* Beyond ASCII, all count as letters. */
static bool is_letter_or_digit(char byte) {
    return (byte & 0x80) || (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static RxValue *redact(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    (void)value;
    (void)text;
    /* Only a copy can be tagged, which `allow` needs. */
    return mask->allowed_count > 0 && mask->field_count > 0 ? rx_copy(ctx, mask->replacement)
                                                            : mask->replacement;
}

static RxValue *keep_last(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    (void)value;
    size_t tail = text.size;
    for (size_t kept = 0; tail > 0 && kept < mask->kept;)
        kept += starts_character(text.data[--tail]);
    /* Stars in place of mere punctuation, as in +1234, would hide nothing. */
    size_t first = 0;
    while (first < tail && !is_letter_or_digit(text.data[first]))
        first++;
    if (first == tail)
        tail = text.size;

    size_t stars = 0;
    for (size_t i = 0; i < tail; i++)
        stars += starts_character(text.data[i]);
    char *masked = memset(rx_alloc(ctx, text.size), '*', stars);
    memcpy(masked + stars, text.data + tail, text.size - tail);
    return rx_new_string(ctx, rx_text_at(masked, stars + text.size - tail));
}

static bool is_domain(RxText text) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_letter_or_digit(text.data[i]) && text.data[i] != '.' && text.data[i] != '-')
            return false;
    return text.size > 0;
}

/* Anything but one plain address is hidden whole, since its other parts may be names. */
static RxValue *email(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    (void)mask;
    (void)value;
    const char *at = memchr(text.data, '@', text.size);
    size_t local = at ? (size_t)(at - text.data) : 0;
    if (local == 0 || !is_domain(rx_text_at(at + 1, text.size - local - 1)))
        return rx_new_string(ctx, RX_TEXT(HIDDEN));
    size_t initial = 1;
    while (!starts_character(text.data[initial]))
        initial++;
    RxText parts[] = {rx_text_at(text.data, initial < local ? initial : 0),
                      rx_text_at(at, text.size - local)};
    return rx_new_string(ctx, rx_join(ctx, parts, 2, RX_TEXT(HIDDEN)));
}

static RxValue *hmac(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    (void)value;
    return rx_new_string(ctx, rx_hex(ctx, rx_hmac(ctx, "sha256", mask->key, text)));
}

static void redact_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    mask->method = redact;
    mask->replacement = rx_get(ctx, parameters, RX_TEXT("replacement"));
    if (!mask->replacement)
        mask->replacement = rx_new_string(ctx, RX_TEXT("[REDACTED]"));
}

static void keep_last_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    RxValue *given = rx_get(ctx, parameters, RX_TEXT("count"));
    int64_t count = 4;
    if (given && (!rx_integer(ctx, given, &count) || count < 0))
        rx_fail(ctx, "\"count\" must be a whole number that is not negative");
    mask->method = keep_last;
    mask->kept = (size_t)count;
}

static void email_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    (void)ctx;
    (void)parameters;
    mask->method = email;
}

static void hmac_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    RxText name = rx_get_text(ctx, parameters, "key");
    if (!name.data) {
        rx_fail(ctx, "method \"hmac\" needs \"key\", a name in the configuration's \"keys\"");
        return;
    }
    mask->method = hmac;
    mask->key = rx_key(ctx, name);
}

static const struct {
    const char *name;
    void (*prepare)(RxCtx *ctx, RxValue *parameters, Mask *mask);
    const char *own[3]; /* parameters */
} methods[] = {
    {"remove", NULL, {NULL}},
    {"redact", redact_prepare, {"replacement"}},
    {"keep_last", keep_last_prepare, {"count"}},
    {"email", email_prepare, {NULL}},
    {"hmac", hmac_prepare, {"key"}},
    {"scrub", scrub_prepare, {"detect", "pattern", "replacement"}},
    {"generalize", generalize_prepare, {"precision", "format"}},
};

#define METHOD_COUNT (sizeof methods / sizeof *methods)
#define OWN_COUNT (sizeof methods->own / sizeof *methods->own)

static bool takes(size_t method, const char *parameter) {
    for (size_t i = 0; i < OWN_COUNT && methods[method].own[i]; i++)
        if (strcmp(methods[method].own[i], parameter) == 0)
            return true;
    return false;
}

void methods_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    RxText name = rx_get_text(ctx, parameters, "method");
    size_t chosen = 0;
    while (chosen + 1 < METHOD_COUNT && !rx_text_equal(name, rx_text_of(methods[chosen].name)))
        chosen++;
    for (size_t other = 0; other < METHOD_COUNT; other++) {
        for (size_t i = 0; i < OWN_COUNT && methods[other].own[i]; i++) {
            const char *parameter = methods[other].own[i];
            if (rx_get(ctx, parameters, rx_text_of(parameter)) && !takes(chosen, parameter)) {
                rx_fail(ctx, "\"%s\" belongs to method \"%s\", not \"%s\"", parameter, methods[other].name,
                        methods[chosen].name);
                return;
            }
        }
    }
    if (methods[chosen].prepare)
        methods[chosen].prepare(ctx, parameters, mask);
}
