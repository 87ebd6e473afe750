/* The arithmetic of BigDecimal. */
#include "library/big_number.h"

#include "runtime/number_text.h"

enum {
    MAX_DIGITS = 10000,
    MAX_BITS = MAX_DIGITS * 10 / 3,
    BYTES_PER_NUMBER = 64
};

static _Noreturn void refuse_size(Runtime *rt) {
    refuse(rt, "a number has more than %d digits", MAX_DIGITS);
}

/* It lives until big_release. */
static BIGNUM *fresh(Runtime *rt) {
    if (!rt->run.big_numbers && (rt->run.big_numbers = BN_CTX_new()))
        BN_CTX_start(rt->run.big_numbers);

    BIGNUM *number = rt->run.big_numbers ? BN_CTX_get(rt->run.big_numbers) : NULL;
    if (!number)
        refuse(rt, "out of memory");
    return number;
}

void big_release(Runtime *rt) {
    if (rt->run.big_numbers)
        BN_CTX_free(rt->run.big_numbers);
    rt->run.big_numbers = NULL;
}

/* Takes what the OpenSSL call that set the number returned. */
static BIGNUM *checked(Runtime *rt, int succeeded, BIGNUM *number) {
    size_t bytes = (size_t)BN_num_bytes(number);

    if (!succeeded)
        refuse(rt, "out of memory");
    if (BN_num_bits(number) > MAX_BITS)
        refuse_size(rt);
    charge_memory(rt, BYTES_PER_NUMBER + bytes);
    spend(rt, 10 + bytes * bytes / 512);
    return number;
}

static BIGNUM *small(Runtime *rt, BN_ULONG word) {
    BIGNUM *number = fresh(rt);

    return checked(rt, BN_set_word(number, word), number);
}

static const BIGNUM *product(Runtime *rt, const BIGNUM *a, const BIGNUM *b) {
    BIGNUM *result = fresh(rt);

    return checked(rt, BN_mul(result, a, b, rt->run.big_numbers), result);
}

static const BIGNUM *times_ten_to(Runtime *rt, const BIGNUM *number, int64_t power) {
    if (power <= 0 || BN_is_zero(number))
        return number;
    if (power > MAX_DIGITS)
        refuse_size(rt);

    BIGNUM *factor = fresh(rt);
    const BIGNUM *ten = small(rt, 10);
    const BIGNUM *exponent = small(rt, (BN_ULONG)power);
    return product(rt, number, checked(rt, BN_exp(factor, ten, exponent, rt->run.big_numbers), factor));
}

Value big_value(Runtime *rt, Type type, Big big) {
    if (big.scale != (int32_t)big.scale)
        throw_error(rt, T_ARITHMETIC_ERROR, "Underflow");
    return object_value(type, NEW(rt, Big, big.unscaled, big.scale));
}

Value big_parse(Runtime *rt, Type type, Value text) {
    char *digits = allocate(rt, text.length + 1);
    bool negative = text.length > 0 && text.text[0] == '-';
    uint32_t at = negative || (text.length > 0 && text.text[0] == '+');
    size_t count = 0;
    int64_t point = -1;

    if (!text.ascii)
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "For input string: \"%.*s\"", TEXT_ARGS(text));
    for (; at < text.length; at++) {
        if (is_digit(text.text[at]))
            digits[count++] = text.text[at];
        else if (text.text[at] == '.' && point < 0 && type == T_BIG_DECIMAL)
            point = (int64_t)count;
        else
            break;
    }
    digits[count] = '\0';

    int64_t scale = point < 0 ? 0 : (int64_t)count - point;
    if (count == 0 || (at < text.length && (type != T_BIG_DECIMAL || (text.text[at] | 0x20) != 'e')))
        throw_error(rt, T_NUMBER_FORMAT_ERROR, "For input string: \"%.*s\"", TEXT_ARGS(text));
    if (at < text.length)
        scale -= parse_whole(rt, T_INT, string_bytes(text, at + 1, text.length), 10).whole;
    if (count > MAX_DIGITS)
        refuse_size(rt);

    BIGNUM *unscaled = fresh(rt);
    checked(rt, BN_dec2bn(&unscaled, digits), unscaled);
    BN_set_negative(unscaled, negative);
    return big_value(rt, type, (Big){unscaled, scale});
}

Value big_digits(Runtime *rt, Big big) {
    size_t bytes = (size_t)BN_num_bytes(big.unscaled);
    char *digits = allocate(rt, bytes * 3 + 2);

    spend(rt, 10 + bytes * bytes / 64);
    char *text = BN_bn2dec(big.unscaled);
    if (!text)
        refuse(rt, "out of memory");
    size_t length = strlen(text + (*text == '-'));
    memcpy(digits, text + (*text == '-'), length);
    OPENSSL_free(text);
    return string_value(digits, length);
}

Value big_to_text(Runtime *rt, Big big, bool plain) {
    Value digits = big_digits(rt, big);
    int64_t point = (int64_t)digits.length - big.scale;
    int64_t exponent = point - 1;
    bool scientific = !plain && (big.scale < 0 || exponent < -6);
    Builder text = {0};

    if (scientific || (big.scale < 0 && big_sign(big) == 0))
        point = 1;
    if (point > MAX_DIGITS || point < -MAX_DIGITS)
        refuse_size(rt);

    uint32_t before = point < 0 ? 0 : point > digits.length ? digits.length : (uint32_t)point;
    builder_repeat(rt, &text, '-', big_sign(big) < 0);
    builder_add(rt, &text, string_bytes(digits, 0, before));
    builder_repeat(rt, &text, '0', point <= 0 ? 1 : point - before);
    builder_repeat(rt, &text, '.', before < digits.length);
    builder_repeat(rt, &text, '0', -point);
    builder_add(rt, &text, string_bytes(digits, before, digits.length));
    if (scientific)
        builder_printf(rt, &text, "E%+ld", (long)exponent);
    return builder_string(&text);
}

Value big_to_primitive(Runtime *rt, Value value, Type to) {
    if (!type_is_whole(to))
        return parse_real(rt, to, big_to_text(rt, big_of(value), false));

    Value digits = big_digits(rt, big_rescale(rt, big_of(value), 0, ROUND_DOWN));
    uint64_t low_bits = 0;
    for (uint32_t i = 0; i < digits.length; i++)
        low_bits = low_bits * 10 + (uint64_t)(digits.text[i] - '0');
    return long_value((int64_t)(big_sign(big_of(value)) < 0 ? -low_bits : low_bits));
}

int big_sign(Big big) {
    return BN_is_zero(big.unscaled) ? 0 : BN_is_negative(big.unscaled) ? -1 : 1;
}

Big big_negate(Runtime *rt, Big big) {
    BIGNUM *result = fresh(rt);

    checked(rt, BN_copy(result, big.unscaled) != NULL, result);
    BN_set_negative(result, big_sign(big) > 0);
    return (Big){result, big.scale};
}

Big big_add(Runtime *rt, Big a, Big b) {
    int64_t scale = a.scale > b.scale ? a.scale : b.scale;
    const BIGNUM *left = times_ten_to(rt, a.unscaled, scale - a.scale);
    const BIGNUM *right = times_ten_to(rt, b.unscaled, scale - b.scale);
    BIGNUM *sum = fresh(rt);

    return (Big){checked(rt, BN_add(sum, left, right), sum), scale};
}

Big big_multiply(Runtime *rt, Big a, Big b) {
    return (Big){product(rt, a.unscaled, b.unscaled), a.scale + b.scale};
}

/* `half` is how the part that is lost compares with one half. */
static bool rounds_away(Runtime *rt, Rounding rounding, int sign, int half, bool odd) {
    switch (rounding) {
    case ROUND_UP:
    case ROUND_DOWN:
        return rounding == ROUND_UP;
    case ROUND_CEILING:
    case ROUND_FLOOR:
        return (sign > 0) == (rounding == ROUND_CEILING);
    case ROUND_UNNECESSARY:
        throw_error(rt, T_ARITHMETIC_ERROR, "Rounding necessary");
    default:
        return half ? half > 0 : rounding == ROUND_HALF_UP || (rounding == ROUND_HALF_EVEN && odd);
    }
}

Big big_divide(Runtime *rt, Big a, Big b, int64_t scale, Rounding rounding) {
    if (big_sign(b) == 0)
        throw_error(rt, T_ARITHMETIC_ERROR, big_sign(a) ? "Division by zero" : "Division undefined");

    int64_t shift = scale - a.scale + b.scale;
    int sign = big_sign(a) * big_sign(b);
    const BIGNUM *dividend = times_ten_to(rt, a.unscaled, shift);
    const BIGNUM *divisor = times_ten_to(rt, b.unscaled, -shift);
    BIGNUM *quotient = fresh(rt);
    BIGNUM *rest = fresh(rt);
    checked(rt, BN_div(quotient, rest, dividend, divisor, rt->run.big_numbers), quotient);
    checked(rt, BN_lshift1(rest, rest), rest);
    if (!BN_is_zero(rest) && rounds_away(rt, rounding, sign, BN_ucmp(rest, divisor), BN_is_odd(quotient)))
        checked(rt, sign > 0 ? BN_add_word(quotient, 1) : BN_sub_word(quotient, 1), quotient);
    return (Big){quotient, scale};
}

Big big_rescale(Runtime *rt, Big big, int64_t scale, Rounding rounding) {
    return scale == big.scale ? big : big_divide(rt, big, (Big){BN_value_one(), 0}, scale, rounding);
}

Big big_round(Runtime *rt, Big big, int64_t precision, Rounding rounding) {
    /* Rounding 9.99 up adds a digit, which takes a second turn. */
    for (int64_t excess; precision > 0 && (excess = big_digits(rt, big).length - precision) > 0;)
        big = big_rescale(rt, big, big.scale - excess, rounding);
    return big;
}

Big big_strip(Runtime *rt, Big big, int64_t lowest_scale) {
    Value digits = big_digits(rt, big);
    int64_t scale = big.scale;

    if (big_sign(big) == 0)
        return (Big){big.unscaled, lowest_scale};
    for (uint32_t end = digits.length; scale > lowest_scale && digits.text[end - 1] == '0'; end--)
        scale--;
    return big_rescale(rt, big, scale, ROUND_DOWN);
}
