/* Math. Its max and min are with those of the boxed numbers. */
#include <math.h>
#include <openssl/rand.h>

#include "library/library.h"

static double signum(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static double to_degrees(double x) {
    return x * (180 / M_PI);
}

static double to_radians(double x) {
    return x * (M_PI / 180);
}

/* C makes 1 of any power of 1, and of -1 to an infinite one. */
static double power(double x, double y) {
    return isnan(y) || (fabs(x) == 1 && isinf(y)) ? NAN : pow(x, y);
}

/* In long double, so that the result is the rounded true one, as Java's nearly always is. */
static double cube_root(double x) {
    return (double)cbrtl(x);
}

static double decimal_logarithm(double x) {
    return (double)log10l(x);
}

// clang-format off
#define UNARY(X) \
    X(abs, fabs) X(acos, acos) X(asin, asin) X(atan, atan) X(cbrt, cube_root) X(ceil, ceil) X(cos, cos) \
    X(cosh, cosh) X(exp, exp) X(expm1, expm1) X(floor, floor) X(log, log) X(log10, decimal_logarithm) \
    X(log1p, log1p) X(rint, rint) X(signum, signum) X(sin, sin) X(sinh, sinh) X(sqrt, sqrt) X(tan, tan) \
    X(tanh, tanh) X(toDegrees, to_degrees) X(toRadians, to_radians)
#define BINARY(X) X(atan2, atan2) X(copySign, copysign) X(hypot, hypot) X(IEEEremainder, remainder) X(pow, power)

#define INDEX(name, function) INDEX_##name,
#define POINTER(name, function) function,
#define UNARY_MEMBER(name, function) {"static double " #name "(double)", apply_one, INDEX_##name},
#define BINARY_MEMBER(name, function) {"static double " #name "(double, double)", apply_two, INDEX_##name},

enum { UNARY(INDEX) };
enum { BINARY(INDEX) };
// clang-format on

static Value apply_one(const Call *call) {
    static double (*const functions[])(double) = {UNARY(POINTER)};

    return double_value(functions[call->variant](call->args[0].real));
}

static Value apply_two(const Call *call) {
    static double (*const functions[])(double, double) = {BINARY(POINTER)};

    return double_value(functions[call->variant](call->args[0].real, call->args[1].real));
}

static Value constant(const Call *call) {
    return double_value(call->variant ? M_PI : M_E);
}

static Value round_half_up(const Call *call) {
    double below = floor(call->args[0].real);

    return number_convert(call->rt, double_value(below + (call->args[0].real - below >= 0.5)), T_LONG);
}

void random_bytes(Runtime *rt, void *bytes, size_t count) {
    if (RAND_bytes(bytes, (int)count) != 1)
        refuse(rt, "no random numbers are to be had");
}

static Value random_fraction(const Call *call) {
    uint64_t bits;

    random_bytes(call->rt, &bits, sizeof(bits));
    return double_value((double)(bits >> 11) * 0x1p-53);
}

static const Member MATH[] = {
    {"static double E", constant, 0},
    {"static double PI", constant, 1},
    {"varying static double random()", random_fraction, 0},
    {"static long round(double)", round_half_up, 0},
    UNARY(UNARY_MEMBER) BINARY(BINARY_MEMBER){0},
};

const Class MATH_CLASSES[] = {{T_MATH, T_MATH, MATH, NULL}, {0}};
