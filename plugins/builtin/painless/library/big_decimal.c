/* BigDecimal, BigInteger, MathContext and RoundingMode. A MathContext's value is precision * 8 + rounding. */
#include "library/big_number.h"
#include "library/library.h"

#define CONTEXT(precision, rounding) ((precision)*8 + (rounding))

static const char *const ROUNDINGS[] = {"UP",        "DOWN",      "CEILING",     "FLOOR", "HALF_UP",
                                        "HALF_DOWN", "HALF_EVEN", "UNNECESSARY", NULL};

/* The context that ends the arguments, or the unlimited one. */
static int64_t context_of(const Call *call) {
    Value last = call->count ? call->args[call->count - 1] : NULL_VALUE;

    return last.type == T_MATH_CONTEXT ? last.whole : 0;
}

static Value result(const Call *call, Big big) {
    int64_t context = context_of(call);

    return big_value(call->rt, call->result, big_round(call->rt, big, context / 8, (Rounding)(context % 8)));
}

static Value from_text(const Call *call) {
    Value text = value_to_string(call->rt, argument_or(call, 0, int_value(call->variant)));

    return result(call, big_of(big_parse(call->rt, call->result, text)));
}

/* The variant is the sign of the second term. */
static Value add(const Call *call) {
    Big term = big_of(call->args[0]);

    return result(
        call, big_add(call->rt, big_of(call->self), call->variant < 0 ? big_negate(call->rt, term) : term));
}

static Value multiply(const Call *call) {
    return result(call, big_multiply(call->rt, big_of(call->self), big_of(call->args[0])));
}

static int32_t compare(Runtime *rt, Value a, Value b) {
    return big_sign(big_add(rt, big_of(a), big_negate(rt, big_of(b))));
}

static bool is_quotient(Runtime *rt, Big quotient, Big a, Big b) {
    return big_sign(big_add(rt, big_multiply(rt, quotient, b), big_negate(rt, a))) == 0;
}

/* Divides to more digits than can be needed. If a rest remains, one more nonzero digit stands for it. */
static Value divide(const Call *call) {
    Runtime *rt = call->rt;
    Big a = big_of(call->self);
    Big b = big_of(call->args[0]);
    int64_t precision = context_of(call) / 8;
    int64_t preferred = a.scale - b.scale;
    int64_t scale = preferred + precision + 4 * (int64_t)big_digits(rt, b).length;
    Big quotient = big_divide(rt, a, b, scale, ROUND_DOWN);

    if (is_quotient(rt, quotient, a, b))
        return result(call, big_strip(rt, quotient, preferred));
    if (precision == 0)
        throw_error(rt, T_ARITHMETIC_ERROR,
                    "Non-terminating decimal expansion; no exact representable decimal result.");

    Big rest = {BN_value_one(), scale + 1};
    return result(call, big_add(rt, quotient, big_sign(quotient) < 0 ? big_negate(rt, rest) : rest));
}

static Big whole_quotient(const Call *call) {
    Big a = big_of(call->self);
    Big b = big_of(call->args[0]);
    Big quotient = big_divide(call->rt, a, b, 0, ROUND_DOWN);
    int64_t preferred = a.scale - b.scale;

    return preferred > 0 ? big_rescale(call->rt, quotient, preferred, ROUND_DOWN)
                         : big_strip(call->rt, quotient, preferred);
}

static Value divide_whole(const Call *call) {
    return result(call, whole_quotient(call));
}

/* The variant says whether it is mod, which is never negative. */
static Value remainder_of(const Call *call) {
    Runtime *rt = call->rt;
    Big divisor = big_of(call->args[0]);

    if (call->variant && big_sign(divisor) <= 0)
        throw_error(rt, T_ARITHMETIC_ERROR, "BigInteger: modulus not positive");

    Big rest =
        big_add(rt, big_of(call->self), big_negate(rt, big_multiply(rt, whole_quotient(call), divisor)));
    return result(call, call->variant && big_sign(rest) < 0 ? big_add(rt, rest, divisor) : rest);
}

static Value power(const Call *call) {
    Big total = {BN_value_one(), 0};
    Big square = big_of(call->self);

    if (call->args[0].whole < 0 || call->args[0].whole > 999999999)
        throw_error(call->rt, T_ARITHMETIC_ERROR, "Invalid operation");
    for (int64_t bits = call->args[0].whole; bits > 0; bits /= 2) {
        total = bits % 2 ? big_multiply(call->rt, total, square) : total;
        square = bits > 1 ? big_multiply(call->rt, square, square) : square;
    }
    return result(call, total);
}

/* The variant is the sign that the result must not have, or 0 to flip any. */
static Value change_sign(const Call *call) {
    Big big = big_of(call->self);

    return result(call,
                  call->variant == 0 || big_sign(big) == call->variant ? big_negate(call->rt, big) : big);
}

static Value rounded(const Call *call) {
    return result(call, big_of(call->self));
}

static Value extreme(const Call *call) {
    return compare(call->rt, call->self, call->args[0]) * call->variant >= 0 ? call->self : call->args[0];
}

/* The variant is 1 for leftwards. */
static Value move_point(const Call *call) {
    Big big = big_of(call->self);

    big.scale += call->args[0].whole * call->variant;
    return result(call, big.scale < 0 ? big_rescale(call->rt, big, 0, ROUND_DOWN) : big);
}

static Value set_scale(const Call *call) {
    Rounding rounding = (Rounding)whole_or(call, 1, call->variant);

    return result(call, big_rescale(call->rt, big_of(call->self), whole_or(call, 0, 0), rounding));
}

static Value strip_zeroes(const Call *call) {
    return result(call,
                  big_strip(call->rt, big_of(call->self), big_sign(big_of(call->self)) ? INT32_MIN : 0));
}

static Value precision_of(const Call *call) {
    return int_value(big_digits(call->rt, big_of(call->self)).length);
}

static Value scale_of(const Call *call) {
    return int_value(big_of(call->self).scale);
}

static Value sign_of(const Call *call) {
    return int_value(big_sign(big_of(call->self)));
}

static Value exact_value(const Call *call) {
    Value whole = number_convert(call->rt, call->self, call->result);

    if (compare(call->rt, call->self, big_parse(call->rt, T_BIG_INTEGER, value_to_string(call->rt, whole))))
        throw_error(call->rt, T_ARITHMETIC_ERROR, "Rounding necessary");
    return whole;
}

static Value to_plain_string(const Call *call) {
    return big_to_text(call->rt, big_of(call->self), true);
}

static Value to_string(Runtime *rt, Value value) {
    return big_to_text(rt, big_of(value), false);
}

static bool equals(Runtime *rt, Value a, Value b) {
    return big_of(a).scale == big_of(b).scale && compare(rt, a, b) == 0;
}

/* Over the 32-bit words of the magnitude, highest first. */
static int32_t hash(Runtime *rt, Value value) {
    Big big = big_of(value);
    int size = (BN_num_bytes(big.unscaled) + 3) / 4 * 4;
    uint8_t *bytes = allocate(rt, (size_t)size);
    uint32_t sum = 0;

    BN_bn2binpad(big.unscaled, bytes, size);
    for (int i = 0; i < size; i++)
        sum = (i % 4 ? sum : sum * 31) + ((uint32_t)bytes[i] << (24 - i % 4 * 8));
    sum *= (uint32_t)big_sign(big);
    return (int32_t)(value.type == T_BIG_INTEGER ? sum : sum * 31 + (uint32_t)big.scale);
}

static Value new_context(const Call *call) {
    if (call->args[0].whole < 0)
        throw_error(call->rt, T_ARGUMENT_ERROR, "Digits < 0");
    return whole_value(T_MATH_CONTEXT, CONTEXT(call->args[0].whole, whole_or(call, 1, ROUND_HALF_UP)));
}

static const Member BOTH[] = {
    {"static self ONE", from_text, 1},
    {"static self TEN", from_text, 10},
    {"static self ZERO", from_text, 0},
    {"self new(String)", from_text, 0},
    {"self abs()", change_sign, -1},
    {"self add(self)", add, 1},
    {"int intValueExact()", exact_value, 0},
    {"long longValueExact()", exact_value, 0},
    {"self max(self)", extreme, 1},
    {"self min(self)", extreme, -1},
    {"self multiply(self)", multiply, 0},
    {"self negate()", change_sign, 0},
    {"self pow(int)", power, 0},
    {"self remainder(self)", remainder_of, false},
    {"int signum()", sign_of, 0},
    {"self subtract(self)", add, -1},
    {0},
};

static const Member BIG_INTEGER[] = {
    {"static self valueOf(long)", from_text, 0},
    {"self divide(self)", divide_whole, 0},
    {"self mod(self)", remainder_of, true},
    {0},
};

static const Member BIG_DECIMAL[] = {
    {"self new(String, MathContext)", from_text, 0},
    {"static self valueOf(double)", from_text, 0},
    {"self add(self, MathContext)", add, 1},
    {"self divide(self)", divide, 0},
    {"self divide(self, MathContext)", divide, 0},
    {"self divideToIntegralValue(self)", divide_whole, 0},
    {"self movePointLeft(int)", move_point, 1},
    {"self movePointRight(int)", move_point, -1},
    {"self multiply(self, MathContext)", multiply, 0},
    {"int precision()", precision_of, 0},
    {"self round(MathContext)", rounded, 0},
    {"int scale()", scale_of, 0},
    {"self setScale(int)", set_scale, ROUND_UNNECESSARY},
    {"self setScale(int, RoundingMode)", set_scale, 0},
    {"self stripTrailingZeros()", strip_zeroes, 0},
    {"self subtract(self, MathContext)", add, -1},
    {"BigInteger toBigInteger()", set_scale, ROUND_DOWN},
    {"String toPlainString()", to_plain_string, 0},
    {0},
};

static const Member MATH_CONTEXT[] = {
    {"static self DECIMAL32", return_variant, CONTEXT(7, ROUND_HALF_EVEN)},
    {"static self DECIMAL64", return_variant, CONTEXT(16, ROUND_HALF_EVEN)},
    {"static self DECIMAL128", return_variant, CONTEXT(34, ROUND_HALF_EVEN)},
    {"static self UNLIMITED", return_variant, CONTEXT(0, ROUND_HALF_UP)},
    {"self new(int)", new_context, 0},
    {"self new(int, RoundingMode)", new_context, 0},
    {0},
};

static const Behaviour NUMBER = {
    .immutable = true, .equals = equals, .hash = hash, .compare = compare, .to_string = to_string};
static const Behaviour IMMUTABLE = {.immutable = true};
static const Behaviour ROUNDING = {.constants = ROUNDINGS};

const Class BIG_NUMBER_CLASSES[] = {
    {T_BIG_INTEGER, T_BIG_DECIMAL, BOTH, &NUMBER},
    {T_BIG_INTEGER, T_BIG_INTEGER, BIG_INTEGER, NULL},
    {T_BIG_DECIMAL, T_BIG_DECIMAL, BIG_DECIMAL, NULL},
    {T_MATH_CONTEXT, T_MATH_CONTEXT, MATH_CONTEXT, &IMMUTABLE},
    {T_ROUNDING_MODE, T_ROUNDING_MODE, NULL, &ROUNDING},
    {0},
};
