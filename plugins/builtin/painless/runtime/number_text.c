/* Numbers to and from text, as Java spells them. */
#include "runtime/number_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>

#include "runtime/arithmetic.h"
#include "runtime/text.h"

/* Doubles hold these exactly, as they do whole numbers of up to DBL_DIG digits, so one division of the two
 * rounds correctly. Prices and measurements then need neither printf nor strtod. */
static const double POWERS[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static char *print_backwards(char *end, uint64_t whole, unsigned radix) {
    do {
        *--end = "0123456789abcdefghijklmnopqrstuvwxyz"[radix == 10 ? whole % 10 : whole % radix];
        whole = radix == 10 ? whole / 10 : whole / radix;
    } while (whole);
    return end;
}

static Digits digits_of(uint64_t significand, int exponent) {
    char buffer[20];
    const char *start = print_backwards(buffer + sizeof(buffer), significand, 10);
    Digits digits = {.count = (int)(buffer + sizeof(buffer) - start)};

    memcpy(digits.text, start, (size_t)digits.count);
    digits.point = digits.count + exponent;
    while (digits.count > 0 && digits.text[digits.count - 1] == '0')
        digits.count--;
    return digits;
}

static bool reads_back(Value real, uint64_t significand, int exponent) {
    char text[40];

    (void)snprintf(text, sizeof(text), "%lue%d", (unsigned long)significand, exponent);
    return (real.type == T_FLOAT ? strtof(text, NULL) : strtod(text, NULL)) == fabs(real.real);
}

Digits shortest_digits(Value real) {
    double size = fabs(real.real);
    bool single = real.type == T_FLOAT;

    for (int i = 0; (!single || size == 0) && i <= DBL_DIG && size * POWERS[i] < POWERS[DBL_DIG]; i++) {
        uint64_t scaled = (uint64_t)(size * POWERS[i] + 0.5);
        if ((double)scaled / POWERS[i] == size)
            return digits_of(scaled, -i);
    }
    /* Java prints at least two digits, which matters only where there is precision for no more. */
    for (int count = size < (single ? FLT_MIN : DBL_MIN) ? 2 : single ? FLT_DIG : DBL_DIG;; count++) {
        char text[40];
        char *end;
        (void)snprintf(text, sizeof(text), "%.*e", count - 1, size);
        text[1] = text[0];
        uint64_t nearest = strtoull(text + 1, &end, 10);
        int exponent = (int)strtol(end + 1, NULL, 10) - (count - 1);
        if (reads_back(real, nearest, exponent))
            return digits_of(nearest, exponent);
        /* At a power of two the gap above is the wider one. */
        if (reads_back(real, nearest + 1, exponent))
            return digits_of(nearest + 1, exponent);
    }
}

static char digit_at(const Digits *digits, int index) {
    return index >= 0 && index < digits->count ? digits->text[index] : '0';
}

Value real_to_string(Runtime *rt, Value real) {
    if (!isfinite(real.real))
        return string_of(isnan(real.real) ? "NaN" : real.real > 0 ? "Infinity" : "-Infinity");

    enum {
        ROOM = 32
    };
    Digits digits = shortest_digits(real);
    bool plain = digits.point > -3 && digits.point <= 7;
    int point = plain ? digits.point : 1;
    char *text = allocate(rt, ROOM);
    size_t length = 0;

    if (signbit(real.real))
        text[length++] = '-';
    for (int i = point > 0 ? 0 : point - 1; i < digits.count || i <= point; i++) {
        if (i == point)
            text[length++] = '.';
        text[length++] = digit_at(&digits, i);
    }
    if (!plain)
        length += (size_t)snprintf(text + length, ROOM - length, "E%d", digits.point - 1);
    spend(rt, (size_t)digits.count);
    return string_value(text, length);
}

static Value print_whole(Runtime *rt, uint64_t size, bool negative, unsigned radix) {
    char buffer[65];
    char *start = print_backwards(buffer + sizeof(buffer), size, radix);

    if (negative)
        *--start = '-';
    size_t length = (size_t)(buffer + sizeof(buffer) - start);
    return string_value(copy_bytes(rt, start, length), length);
}

Value whole_to_string(Runtime *rt, int64_t whole, unsigned radix) {
    return print_whole(rt, whole < 0 ? -(uint64_t)whole : (uint64_t)whole, whole < 0, radix);
}

Value unsigned_to_string(Runtime *rt, uint64_t whole, unsigned radix) {
    return print_whole(rt, whole, false, radix);
}

static _Noreturn void throw_format(Runtime *rt, Value text, int64_t radix) {
    if (radix == 10)
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "For input string: \"%.*s\"", TEXT_ARGS(text));
    throw_error(rt, T_NUMBER_FORMAT_ERROR, "For input string: \"%.*s\" under radix %d", TEXT_ARGS(text),
                (int)radix);
}

Value parse_whole(Runtime *rt, Type type, Value text, int64_t radix) {
    if (is_null(text))
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "Cannot parse null string");
    if (radix < 2 || radix > 36)
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "radix %d is out of range", (int)radix);

    bool negative = text.length > 0 && text.text[0] == '-';
    uint32_t offset = negative || (text.length > 0 && text.text[0] == '+');
    int64_t whole = 0;
    if (offset == text.length)
        throw_format(rt, text, radix);
    spend(rt, text.length);
    while (offset < text.length) {
        uint32_t c = next_code_point(text, &offset);
        int digit = is_digit((int)c) ? (int)c - '0' : c < 0x10000 ? u_digit((UChar32)c, (int8_t)radix) : -1;
        if (digit < 0 || digit >= radix || __builtin_mul_overflow(whole, radix, &whole) ||
            __builtin_add_overflow(whole, negative ? -digit : digit, &whole))
            throw_format(rt, text, radix);
    }
    if (number_convert(rt, long_value(whole), type).whole != whole)
        throw_format(rt, text, radix);
    return whole_value(type, whole);
}

Value trim_controls(Value text) {
    uint32_t from = 0;
    uint32_t to = text.length;

    while (from < to && (unsigned char)text.text[from] <= ' ')
        from++;
    while (from < to && (unsigned char)text.text[to - 1] <= ' ')
        to--;
    return string_bytes(text, from, to);
}

static bool parse_short_decimal(Value text, double *ret_real) {
    bool negative = text.text[0] == '-';
    int64_t significand = 0;
    int count = 0;
    int before_point = -1;

    for (uint32_t i = negative; i < text.length; i++) {
        if (text.text[i] == '.' && before_point < 0)
            before_point = count;
        else if (is_digit(text.text[i]) && ++count <= DBL_DIG)
            significand = significand * 10 + (text.text[i] - '0');
        else
            return false;
    }
    *ret_real = (double)significand / POWERS[before_point < 0 ? 0 : count - before_point];
    if (negative)
        *ret_real = -*ret_real;
    return count > 0;
}

Value parse_real(Runtime *rt, Type type, Value text) {
    double real;

    text = trim_controls(not_null(rt, text));
    if (text.length == 0)
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "empty String");
    if (type == T_DOUBLE && parse_short_decimal(text, &real))
        return double_value(real);

    char *copy = copy_bytes(rt, text.text, text.length);
    const char *body = copy + (*copy == '-' || *copy == '+');
    char *end;
    real = type == T_FLOAT ? strtof(copy, &end) : strtod(copy, &end);

    /* strtod is more generous with words and hexadecimals, and knows no type suffix. */
    bool valid = strcmp(body, "NaN") == 0 || strcmp(body, "Infinity") == 0;
    if (end > copy && !is_letter(*body)) {
        valid = !strpbrk(body, "xX") || strpbrk(body, "pP");
        end += *end && strchr("fFdD", *end);
    }
    const char *point = strchr(body, '.');
    if (*end == '.' && point && point < end && !strpbrk(body, "eExX"))
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "multiple points");
    if (!valid || end != copy + text.length)
        throw_format(rt, text, 10);
    return (Value){.type = type, .real = real};
}
