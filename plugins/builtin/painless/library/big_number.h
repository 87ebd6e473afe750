/* The arithmetic of BigDecimal, on OpenSSL's numbers. A BigInteger is one whose scale is zero. */
#pragma once

#include <openssl/bn.h>

#include "runtime/text.h"

/* Its value is `unscaled` divided by ten to the power of `scale`. */
typedef struct Big {
    const BIGNUM *unscaled;
    int64_t scale;
} Big;

/* The constants of RoundingMode. */
typedef enum Rounding {
    ROUND_UP,
    ROUND_DOWN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
    ROUND_UNNECESSARY,
} Rounding;

static inline Big big_of(Value value) {
    return *(Big *)value.object;
}

Value big_value(Runtime *rt, Type type, Big big);
Value big_parse(Runtime *rt, Type type, Value text);

/* A long or, if `to` is not whole, a float or a double. */
Value big_to_primitive(Runtime *rt, Value value, Type to);

/* Without the sign or the point. */
Value big_digits(Runtime *rt, Big big);
Value big_to_text(Runtime *rt, Big big, bool plain);

int big_sign(Big big);
Big big_negate(Runtime *rt, Big big);
Big big_add(Runtime *rt, Big a, Big b);
Big big_multiply(Runtime *rt, Big a, Big b);
Big big_divide(Runtime *rt, Big a, Big b, int64_t scale, Rounding rounding);
Big big_rescale(Runtime *rt, Big big, int64_t scale, Rounding rounding);

/* To at most this many digits; 0 means all. */
Big big_round(Runtime *rt, Big big, int64_t precision, Rounding rounding);

/* Drops trailing zeroes while the scale is above the lowest. */
Big big_strip(Runtime *rt, Big big, int64_t lowest_scale);

void big_release(Runtime *rt);
