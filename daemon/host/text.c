/* Small operations on text that several transforms need. */
#include "base/macro.h"
#include "host/table.h"

#define EXPONENT_MAX 400

static RxText join(RxCtx *ctx, const RxText *parts, size_t count, RxText separator) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i].data)
            return (RxText){0};
        size += parts[i].size + (i > 0 ? separator.size : 0);
    }
    char *text = rx_alloc(ctx, size);
    char *out = text;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && separator.size > 0)
            out = mempcpy(out, separator.data, separator.size);
        out = mempcpy(out, parts[i].data, parts[i].size);
    }
    return rx_text_at(text, size);
}

/* The length of the white space character that the text starts or ends with, or 0. */
static size_t space_length(RxText text, bool at_end) {
    static const char *const wide[] = {"\u00a0", "\u2009", "\u202f", "\u3000", "\ufeff"};
    if (text.size == 0)
        return 0;
    unsigned char byte = (unsigned char)text.data[at_end ? text.size - 1 : 0];
    if (byte < 0x80)
        return byte == ' ' || (byte >= '\t' && byte <= '\r');
    for (size_t i = 0; i < ELEMENTSOF(wide); i++) {
        size_t length = strlen(wide[i]);
        if (length <= text.size &&
            memcmp(text.data + (at_end ? text.size - length : 0), wide[i], length) == 0)
            return length;
    }
    return 0;
}

static RxText trim(RxCtx *ctx, RxText text) {
    (void)ctx;
    for (size_t length = 0; (length = space_length(text, false)) > 0;)
        text = rx_text_at(text.data + length, text.size - length);
    for (size_t length = 0; (length = space_length(text, true)) > 0;)
        text.size -= length;
    return text;
}

static bool take(RxText *text, char expected) {
    if (text->size == 0 || text->data[0] != expected)
        return false;
    *text = rx_text_at(text->data + 1, text->size - 1);
    return true;
}

/* Takes a sign, if there is one, and tells whether it was a minus. */
static bool take_minus(RxText *text) {
    return !take(text, '+') && take(text, '-');
}

static RxText take_digits(RxText *text) {
    RxText digits = {text->data, 0};
    while (digits.size < text->size && (unsigned)(text->data[digits.size] - '0') < 10)
        digits.size++;
    *text = rx_text_at(text->data + digits.size, text->size - digits.size);
    return digits;
}

static bool take_exponent(RxText *text, ptrdiff_t *ret_exponent) {
    if (!take(text, 'e') && !take(text, 'E'))
        return true;
    bool negative = take_minus(text);
    RxText digits = take_digits(text);
    ptrdiff_t size = 0;
    for (size_t i = 0; i < digits.size && size <= EXPONENT_MAX; i++)
        size = size * 10 + digits.data[i] - '0';
    *ret_exponent = negative ? -size : size;
    return digits.size > 0 && size <= EXPONENT_MAX;
}

/* `point` counts the digits before the decimal point, and may lie outside them. */
static RxText spell(RxCtx *ctx, bool negative, RxText digits, ptrdiff_t point) {
    while (take(&digits, '0'))
        point--;
    while (digits.size > 0 && digits.data[digits.size - 1] == '0')
        digits.size--;
    if (digits.size == 0)
        return RX_TEXT("0");
    ptrdiff_t count = (ptrdiff_t)digits.size;
    ptrdiff_t first = MIN(point - 1, 0);
    ptrdiff_t end = MAX(point, count);
    char *text = rx_alloc(ctx, (size_t)(end - first) + 2);
    char *out = text;
    if (negative)
        *out++ = '-';
    for (ptrdiff_t i = first; i < end; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < count ? digits.data[i] : '0');
    }
    return rx_text_at(text, (size_t)(out - text));
}

static RxText plain_number(RxCtx *ctx, RxText text) {
    if (!text.data)
        return text;
    RxText rest = text;
    bool negative = take_minus(&rest);
    RxText runs[2] = {take_digits(&rest), RX_TEXT("")};
    if (rest.size == 0 && runs[0].size > 0 && runs[0].data[0] != '0' && text.data[0] != '+')
        return text;
    if (take(&rest, '.'))
        runs[1] = take_digits(&rest);
    ptrdiff_t exponent = 0;
    if (runs[0].size + runs[1].size == 0 || !take_exponent(&rest, &exponent) || rest.size > 0)
        return (RxText){0};
    return spell(ctx, negative, join(ctx, runs, 2, (RxText){0}), (ptrdiff_t)runs[0].size + exponent);
}

void table_add_text(RxHost *host) {
    host->join = join;
    host->trim = trim;
    host->plain_number = plain_number;
}
