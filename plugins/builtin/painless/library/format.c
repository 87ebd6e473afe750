/* String.format, in the locales that write numbers as English does. */
#include <math.h>

#include "library/big_number.h"
#include "library/library.h"
#include "runtime/number_text.h"

enum {
    ABSENT = -1,
    MAX_WIDTH = 100000
};

typedef struct Specifier {
    int position; /* of the argument, from 1 */
    char flags[9];
    int width;
    int precision;
    char conversion; /* in lower case */
    bool upper;
} Specifier;

static _Noreturn void throw_format(Runtime *rt, const char *why) {
    throw_error(rt, T_FORMAT_ERROR, "%s", why);
}

static bool has(const Specifier *specifier, const char *flags) {
    return strpbrk(specifier->flags, flags) != NULL;
}

static int read_count(Runtime *rt, const char **text) {
    int count = ABSENT;

    for (; is_digit(**text); (*text)++) {
        count = (count < 0 ? 0 : count * 10) + (**text - '0');
        if (count > MAX_WIDTH)
            refuse(rt, "a width above %d in a format is not supported", MAX_WIDTH);
    }
    return count;
}

/* Reads from after the %. */
static Specifier read_specifier(Runtime *rt, const char **text) {
    Specifier specifier = {.position = ABSENT, .precision = ABSENT};

    if ((*text)[strspn(*text, "0123456789")] == '$') {
        specifier.position = read_count(rt, text);
        (*text)++;
    }
    for (size_t count = 0; **text && strchr("-#+ 0,(<", **text); (*text)++) {
        if (strchr(specifier.flags, **text))
            throw_format(rt, "a flag is repeated");
        specifier.flags[count++] = **text;
    }
    specifier.width = read_count(rt, text);
    if (**text == '.' && is_digit((*text)[1])) {
        (*text)++;
        specifier.precision = read_count(rt, text);
    }
    if (**text && (strchr("tTaAgGhH", **text) || has(&specifier, "#")))
        refuse(rt, "%%%s%c in a format is not supported", specifier.flags, **text);
    if (!**text || !strchr("sSbBcCdoxXeEfn%", **text))
        throw_format(rt, "unknown conversion");
    specifier.upper = is_letter(**text) && **text < 'a';
    specifier.conversion = (char)(*(*text)++ | 0x20);
    return specifier;
}

static void check_flags(Runtime *rt, const Specifier *specifier) {
    char conversion = specifier->conversion;
    const char *forbidden = strchr("df", conversion) ? "" : conversion == 'e' ? "," : "+ ,(";

    if ((has(specifier, "-0") && specifier->width == ABSENT) || has(specifier, forbidden) ||
        (has(specifier, "0") && (has(specifier, "-") || !strchr("doxef", conversion))) ||
        (has(specifier, "+") && has(specifier, " ")) ||
        (specifier->precision != ABSENT && !strchr("sbef", conversion)))
        throw_format(rt, "the flags do not fit the conversion");
}

/* Adds the sign, the separators and the zeroes to a number's magnitude. */
static Value decorate(Runtime *rt, const Specifier *specifier, Value size, bool negative) {
    bool finite = size.text[0] != 'I';
    bool bracketed = negative && has(specifier, "(");
    uint32_t whole = 0;
    Builder text = {0};

    while (whole < size.length && is_digit(size.text[whole]))
        whole++;
    builder_add_text(rt, &text,
                     bracketed             ? "("
                     : negative            ? "-"
                     : has(specifier, "+") ? "+"
                     : has(specifier, " ") ? " "
                                           : "");

    uint32_t separators = has(specifier, ",") && finite ? (whole - 1) / 3 : 0;
    if (has(specifier, "0") && finite)
        builder_repeat(rt, &text, '0',
                       (int64_t)specifier->width - text.length - size.length - separators - bracketed);
    for (uint32_t i = 0; i < size.length; i++) {
        builder_repeat(rt, &text, ',', separators && i > 0 && i < whole && (whole - i) % 3 == 0);
        builder_repeat(rt, &text, size.text[i], 1);
    }
    builder_repeat(rt, &text, ')', bracketed);
    return builder_string(&text);
}

static Value format_whole(Runtime *rt, const Specifier *specifier, Value number) {
    static const int bits[] = {[T_BYTE] = 8, [T_SHORT] = 16, [T_INT] = 32, [T_LONG] = 64};
    bool is_big = number.type == T_BIG_INTEGER;

    if (!is_big && (!type_is_whole(number.type) || number.type == T_CHAR))
        throw_format(rt, "the argument is no whole number");
    if (specifier->conversion == 'd') {
        Value text = value_to_string(rt, number);
        return decorate(rt, specifier, string_bytes(text, text.text[0] == '-', text.length),
                        text.text[0] == '-');
    }
    if (is_big)
        refuse(rt, "formatting a BigInteger in another radix is not supported");

    uint64_t low_bits = (uint64_t)number.whole & (UINT64_MAX >> (64 - bits[number.type]));
    return decorate(rt, specifier, unsigned_to_string(rt, low_bits, specifier->conversion == 'x' ? 16 : 8),
                    false);
}

/* Java rounds the shortest decimal form half up, where printf would round the binary value. */
static Value format_real(Runtime *rt, const Specifier *specifier, Value number) {
    int precision = specifier->precision == ABSENT ? 6 : specifier->precision;
    bool negative;

    if (number.type == T_BIG_DECIMAL) {
        negative = big_sign(big_of(number)) < 0;
    } else if (number.type == T_FLOAT || number.type == T_DOUBLE) {
        negative = signbit(number.real);
        if (!isfinite(number.real))
            return isnan(number.real) ? string_of("NaN")
                                      : decorate(rt, specifier, string_of("Infinity"), negative);
        number = big_parse(rt, T_BIG_DECIMAL, real_to_string(rt, double_value(number.real)));
    } else {
        throw_format(rt, "the argument is no decimal number");
    }

    Big size = negative ? big_negate(rt, big_of(number)) : big_of(number);
    int64_t exponent = 0;
    if (specifier->conversion == 'e' && big_sign(size)) {
        size = big_round(rt, size, precision + 1, ROUND_HALF_UP);
        exponent = (int64_t)big_digits(rt, size).length - 1 - size.scale;
        size.scale += exponent;
    }

    Builder text = {0};
    builder_add(rt, &text, big_to_text(rt, big_rescale(rt, size, precision, ROUND_HALF_UP), true));
    if (specifier->conversion == 'e')
        builder_printf(rt, &text, "e%+03ld", (long)exponent);
    return decorate(rt, specifier, builder_string(&text), negative);
}

static Value format_argument(Runtime *rt, const Specifier *specifier, Value argument) {
    char conversion = specifier->conversion;

    if (conversion == 'b' && argument.type != T_BOOLEAN)
        argument = boolean_value(!is_null(argument));
    if (is_null(argument) || conversion == 's' || conversion == 'b') {
        Value text = value_to_string(rt, argument);
        bool cut = specifier->precision != ABSENT && specifier->precision < string_length(rt, text);
        return cut ? string_slice(rt, text, 0, specifier->precision) : text;
    }
    if (conversion != 'c')
        return (conversion == 'e' || conversion == 'f' ? format_real : format_whole)(rt, specifier, argument);
    if (!type_widens(argument.type, T_INT) || argument.whole < 0 || argument.whole > 0x10FFFF)
        throw_format(rt, "the argument is no character");
    return string_of_code_point(rt, (uint32_t)argument.whole);
}

static void add_padded(Runtime *rt, Builder *out, const Specifier *specifier, Value text) {
    if (specifier->upper)
        text = string_from_host(rt, rx_change_case(rt->host, string_to_host(text), RX_UPPER));

    int64_t padding = (int64_t)specifier->width - string_length(rt, text);
    builder_repeat(rt, out, ' ', has(specifier, "-") ? 0 : padding);
    builder_add(rt, out, text);
    builder_repeat(rt, out, ' ', has(specifier, "-") ? padding : 0);
}

static Value format(const Call *call) {
    Runtime *rt = call->rt;
    Value pattern = call->args[call->count - 2];
    const List *arguments = call->args[call->count - 1].object;
    const char *text = copy_bytes(rt, pattern.text, pattern.length);
    const char *end = text + pattern.length;
    Builder out = {0};
    int ordinary = 0;
    int position = 0;

    for (const char *percent; (percent = memchr(text, '%', (size_t)(end - text)));) {
        builder_add(rt, &out, string_value(text, (size_t)(percent - text)));
        text = percent + 1;
        Specifier specifier = read_specifier(rt, &text);
        check_flags(rt, &specifier);
        if (specifier.conversion == 'n' || specifier.conversion == '%') {
            add_padded(rt, &out, &specifier, string_of(specifier.conversion == 'n' ? "\n" : "%"));
            continue;
        }
        if (!has(&specifier, "<"))
            position = specifier.position == ABSENT ? ++ordinary : specifier.position;
        if (position < 1 || (uint32_t)position > arguments->count)
            throw_format(rt, "an argument is missing");
        add_padded(rt, &out, &specifier, format_argument(rt, &specifier, arguments->items[position - 1]));
    }
    builder_add(rt, &out, string_value(text, (size_t)(end - text)));
    return builder_string(&out);
}

static void check_pattern(Runtime *rt, Value pattern) {
    for (const char *text = copy_bytes(rt, pattern.text, pattern.length); (text = strchr(text, '%'));) {
        text++;
        read_specifier(rt, &text);
    }
}

static const Member STRING[] = {
    {"patterned static String format(String, def[])", format, 0},
    {"patterned static String format(Locale, String, def[])", format, 0},
    {0},
};

static const Behaviour BEHAVIOUR = {.check_pattern = check_pattern};

const Class FORMAT_CLASSES[] = {{T_STRING, T_STRING, STRING, &BEHAVIOUR}, {0}};
