/* Finds e-mail addresses, card numbers and phone numbers inside free text. In doubt, it hides. */
#include "mask.h"

/* Digits in ASCII, full width and the two Arabic forms; and what people put between groups of them. */
#define DIGIT "[0-9\\x{ff10}-\\x{ff19}\\x{660}-\\x{669}\\x{6f0}-\\x{6f9}]"
#define GAP "[-./()\\h\\x{2010}-\\x{2015}\\x{2212}\\x{ff08}\\x{ff09}\\x{ff0d}]"
#define DATE                                                                                                 \
    "(?:(?:19|20)\\d\\d([-/.])(?:0[1-9]|1[0-2])\\1[0-3]\\d|[0-3]?\\d([-/.])[0-3]?\\d\\2(?:19|20)\\d\\d)"     \
    "(?![-./]?\\d)"
#define FINE_TIME "[0-2]\\d:[0-5]\\d:[0-6]\\d\\.\\d{1,9}+(?![-.]?\\d{3})(?!\\d)"
#define NUMBER "(?:\\(?[+\\x{ff0b}] ?)?\\(?" DIGIT "(?:" GAP "{0,3}+" DIGIT ")*+"

/* Possessive repeats and (*SKIP) keep both linear. */
#define NUMBERS "(?:" DATE "|" FINE_TIME ")(*SKIP)(*FAIL)|" NUMBER
#define ADDRESSES                                                                                            \
    "[\\p{L}\\p{M}\\p{N}._%+'=&-]++(*SKIP)[@\\x{ff20}][\\p{L}\\p{M}\\p{N}_-]++(?:\\.[\\p{L}\\p{M}\\p{N}_-]+" \
    "+)*+"

#define PHONE_DIGITS_MIN 7
#define PHONE_DIGITS_MAX 15
#define CARD_DIGITS_MIN 13
#define CARD_DIGITS_MAX 19

struct Detector {
    const RxRegex *regex;
    RxText label; /* absent for numbers, which are told apart by their digits */
    RxText phone_label;
    RxText card_label;
    bool needs_at_sign;
};

/* The latest digits of a run, enough for any card number. */
typedef struct Digits {
    unsigned char values[32];
    bool starts_group[32];
    size_t count;
} Digits;

/* Whether the digits since the start of some group pass Luhn's check. */
static bool ends_in_card(const Digits *digits) {
    unsigned sum = 0;
    for (size_t length = 1; length <= CARD_DIGITS_MAX && length <= digits->count; length++) {
        size_t at = (digits->count - length) % sizeof digits->values;
        unsigned value = digits->values[at] * (length % 2 == 0 ? 2U : 1U);
        sum += value > 9 ? value - 9 : value;
        if (length >= CARD_DIGITS_MIN && digits->starts_group[at] && sum % 10 == 0)
            return true;
    }
    return false;
}

/* Moves past one character of a match of NUMBER, and gives its value as a digit or -1. */
static int take_digit(const unsigned char **cursor) {
    const unsigned char *at = *cursor;
    size_t length = at[0] < 0x80 ? 1 : at[0] < 0xe0 ? 2 : 3;
    *cursor += length;
    bool digit =
        (at[0] >= '0' && at[0] <= '9') || at[0] == 0xd9 || at[0] == 0xdb || (at[0] == 0xef && at[2] >= 0x90);
    return digit ? at[length - 1] & 15 : -1;
}

/* A run may hold more than one number, such as a card and its expiry date; all of it goes. */
static RxText label_for_number(const Detector *detector, RxText run) {
    if (run.size < PHONE_DIGITS_MIN)
        return (RxText){0};
    Digits digits = {0};
    size_t group = 0;
    size_t in_short_groups = 0;
    const unsigned char *end = (const unsigned char *)run.data + run.size;
    for (const unsigned char *at = (const unsigned char *)run.data; at < end || group > 0;) {
        int value = at < end ? take_digit(&at) : -1;
        if (value >= 0) {
            digits.values[digits.count % sizeof digits.values] = (unsigned char)value;
            digits.starts_group[digits.count++ % sizeof digits.values] = group++ == 0;
        } else if (group > 0) {
            if (detector->card_label.data && ends_in_card(&digits))
                return detector->card_label;
            in_short_groups += group <= PHONE_DIGITS_MAX ? group : 0;
            group = 0;
        }
    }
    return in_short_groups >= PHONE_DIGITS_MIN ? detector->phone_label : (RxText){0};
}

typedef struct Pieces {
    RxText *items;
    size_t count;
    size_t capacity;
} Pieces;

static void add_piece(RxCtx *ctx, Pieces *pieces, RxText piece) {
    if (pieces->count == pieces->capacity) {
        pieces->capacity = 2 * pieces->capacity + 4;
        RxText *items = rx_alloc(ctx, pieces->capacity * sizeof *items);
        if (pieces->count > 0)
            memcpy(items, pieces->items, pieces->count * sizeof *items);
        pieces->items = items;
    }
    pieces->items[pieces->count++] = piece;
}

/* Gives the very same text if there is nothing to hide. */
static RxText hide_all(RxCtx *ctx, const Mask *mask, const Detector *detector, RxText text) {
    if (detector->needs_at_sign && !memchr(text.data, '@', text.size) &&
        !memmem(text.data, text.size, "\uff20", 3))
        return text;
    Pieces pieces = {0};
    size_t copied = 0;
    RxText found;
    for (size_t at = 0; rx_regex_find(ctx, detector->regex, text, at, &found, 1);) {
        size_t start = (size_t)(found.data - text.data);
        at = start + (found.size > 0 ? found.size : 1);
        while (at < text.size && (text.data[at] & 0xc0) == 0x80)
            at++;
        RxText label = detector->label.data ? detector->label : label_for_number(detector, found);
        if (!label.data || found.size == 0)
            continue;
        if (mask->check_address)
            rx_conceal(ctx, found);
        add_piece(ctx, &pieces, rx_text_at(text.data + copied, start - copied));
        add_piece(ctx, &pieces, label);
        copied = start + found.size;
    }
    if (pieces.count == 0)
        return text;
    add_piece(ctx, &pieces, rx_text_at(text.data + copied, text.size - copied));
    return rx_join(ctx, pieces.items, pieces.count, (RxText){0});
}

static RxValue *scrub(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    RxText clean = text;
    for (size_t i = 0; i < mask->detector_count; i++)
        clean = hide_all(ctx, mask, &mask->detectors[i], clean);
    if (rx_failed(ctx))
        return NULL;
    return clean.data == text.data ? value : rx_new_string(ctx, clean);
}

/* Absent if that kind is not wanted. */
static RxText label_of(RxCtx *ctx, RxValue *parameters, const char *kind, RxText label) {
    RxValue *wanted = rx_get(ctx, parameters, RX_TEXT("detect"));
    bool listed = !wanted || !kind;
    for (RxEntry entry = {0}; rx_next(ctx, wanted, &entry);)
        listed |= rx_text_equal(rx_text(ctx, entry.value), rx_text_of(kind));
    RxText replacement = rx_get_text(ctx, parameters, "replacement");
    return !listed ? (RxText){0} : replacement.data ? replacement : label;
}

void scrub_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    RxText pattern = rx_get_text(ctx, parameters, "pattern");
    RxText email = label_of(ctx, parameters, "email", RX_TEXT("[EMAIL]"));
    RxText phone = label_of(ctx, parameters, "phone", RX_TEXT("[PHONE]"));
    RxText card = label_of(ctx, parameters, "card", RX_TEXT("[CARD]"));
    RxValue *wanted = rx_get(ctx, parameters, RX_TEXT("detect"));
    if (wanted &&
        rx_count(ctx, wanted) != (size_t)(email.data != NULL) + (phone.data != NULL) + (card.data != NULL))
        rx_fail(ctx, "\"detect\" may list \"email\", \"phone\" and \"card\", once each");

    mask->method = scrub;
    mask->detectors = rx_alloc(ctx, 3 * sizeof(Detector));
    /* Addresses come first, since a pattern that took a part of one would leave the rest unrecognised. */
    if (email.data)
        mask->detectors[mask->detector_count++] =
            (Detector){rx_regex(ctx, RX_TEXT(ADDRESSES), 0), .label = email, .needs_at_sign = true};
    if (pattern.data)
        mask->detectors[mask->detector_count++] = (Detector){
            rx_regex(ctx, pattern, 0), .label = label_of(ctx, parameters, NULL, RX_TEXT("[REDACTED]"))};
    if (phone.data || card.data)
        mask->detectors[mask->detector_count++] =
            (Detector){rx_regex(ctx, RX_TEXT(NUMBERS), 0), .phone_label = phone, .card_label = card};
    if (mask->detector_count == 0 && rx_count(ctx, wanted) == 0)
        rx_fail(ctx, "with an empty \"detect\" and no \"pattern\", nothing would be hidden");
}
