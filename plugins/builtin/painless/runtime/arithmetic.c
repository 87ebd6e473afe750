/* Java's operators and conversions. */
#include "runtime/arithmetic.h"

#include <math.h>

#include "library/big_number.h"
#include "runtime/object.h"
#include "runtime/text.h"

static int64_t saturate(double real, int64_t lowest, int64_t highest) {
    if (isnan(real))
        return 0;
    return real <= (double)lowest ? lowest : real >= (double)highest ? highest : (int64_t)real;
}

Value number_convert(Runtime *rt, Value number, Type to) {
    if (number.type == to)
        return number;
    if (!type_is_numeric(number.type))
        number = big_to_primitive(rt, number, to);

    bool is_whole = type_is_whole(number.type);
    if (to == T_DOUBLE)
        return double_value(is_whole ? (double)number.whole : number.real);
    if (to == T_FLOAT)
        return float_value(is_whole ? (float)number.whole : number.real);
    if (to == T_LONG)
        return long_value(is_whole ? number.whole : saturate(number.real, INT64_MIN, INT64_MAX));

    int64_t whole = is_whole ? number.whole : saturate(number.real, INT32_MIN, INT32_MAX);
    if (to == T_BYTE)
        return whole_value(to, (int8_t)whole);
    if (to == T_SHORT)
        return whole_value(to, (int16_t)whole);
    return to == T_CHAR ? whole_value(to, (uint16_t)whole) : int_value(whole);
}

/* Painless computes with a BigInteger or a BigDecimal as with its intValue(). */
static Type promoted(Value number) {
    return number.type >= T_LONG && number.type <= T_DOUBLE ? number.type : T_INT;
}

/* For whole and real numbers alike. */
#define COMPARE(operation, a, b)                                                                             \
    ((operation) == OP_LESS       ? (a) < (b)                                                                \
     : (operation) == OP_AT_MOST  ? (a) <= (b)                                                               \
     : (operation) == OP_GREATER  ? (a) > (b)                                                                \
     : (operation) == OP_AT_LEAST ? (a) >= (b)                                                               \
                                  : ((a) == (b)) == ((operation) == OP_EQUAL))

static Value apply_whole(Runtime *rt, Operation operation, Type type, int64_t a, int64_t b) {
    unsigned distance = (unsigned)b & (type == T_INT ? 31 : 63);
    uint64_t result;

    if (b == 0 && (operation == OP_DIVIDE || operation == OP_REMAINDER))
        throw_error(rt, T_ARITHMETIC_ERROR, "/ by zero");
    // clang-format off
    switch (operation) {
    case OP_ADD: result = (uint64_t)a + (uint64_t)b; break;
    case OP_SUBTRACT: result = (uint64_t)a - (uint64_t)b; break;
    case OP_MULTIPLY: result = (uint64_t)a * (uint64_t)b; break;
    case OP_DIVIDE: result = b == -1 ? -(uint64_t)a : (uint64_t)(a / b); break;
    case OP_REMAINDER: result = b == -1 ? 0 : (uint64_t)(a % b); break;
    case OP_AND: result = (uint64_t)(a & b); break;
    case OP_OR: result = (uint64_t)(a | b); break;
    case OP_XOR: result = (uint64_t)(a ^ b); break;
    case OP_SHIFT_LEFT: result = (uint64_t)a << distance; break;
    case OP_SHIFT_RIGHT: result = (uint64_t)(a >> distance); break;
    case OP_SHIFT_UNSIGNED: result = (type == T_INT ? (uint32_t)a : (uint64_t)a) >> distance; break;
    default: return boolean_value(COMPARE(operation, a, b));
    }
    // clang-format on
    return type == T_INT ? int_value((int64_t)result) : whole_value(type, (int64_t)result);
}

/* Rounding a double result to float gives what float arithmetic gives, for each of these operations. */
static Value apply_real(Operation operation, Type type, double a, double b) {
    double result;

    // clang-format off
    switch (operation) {
    case OP_ADD: result = a + b; break;
    case OP_SUBTRACT: result = a - b; break;
    case OP_MULTIPLY: result = a * b; break;
    case OP_DIVIDE: result = a / b; break;
    case OP_REMAINDER: result = fmod(a, b); break;
    default: return boolean_value(COMPARE(operation, a, b));
    }
    // clang-format on
    return type == T_FLOAT ? float_value(result) : double_value(result);
}

static _Noreturn void throw_operands(Runtime *rt, Value a, Value b) {
    if (is_null(a) || is_null(b))
        throw_null(rt);
    throw_error(rt, T_CAST_ERROR, "Cannot apply the operation to types [%s] and [%s].", type_name(a.type),
                type_name(b.type));
}

static Value apply_to_numbers(Runtime *rt, Operation operation, Value a, Value b) {
    Type type = promoted(a) > promoted(b) ? promoted(a) : promoted(b);

    if (type > T_LONG && operation >= OP_AND && operation <= OP_SHIFT_UNSIGNED)
        throw_operands(rt, a, b);
    if (operation_shifts(operation))
        type = promoted(a);
    a = number_convert(rt, a, type);
    b = number_convert(rt, b, type);
    if (type <= T_LONG)
        return apply_whole(rt, operation, type, a.whole, b.whole);
    return apply_real(operation, type, a.real, b.real);
}

/* Whether two equal strings or boxes are one object is the JVM's secret, but for the boxes that it caches. */
static bool is_same(Runtime *rt, Value a, Value b) {
    if (a.type != b.type)
        return false;
    if (a.type != T_STRING && !type_is_numeric(a.type))
        return a.whole == b.whole;
    if (!value_equals(rt, a, b))
        return false;
    if (!type_is_whole(a.type) || a.whole < -128 || a.whole > 127)
        refuse(rt, "=== and !== are not supported on equal strings or numbers; use == or !=");
    return true;
}

Value apply_binary(Runtime *rt, Operation operation, Value a, Value b) {
    if (operation >= OP_SAME)
        return boolean_value(is_same(rt, a, b) == (operation == OP_SAME));
    if (a.type == T_INT && b.type == T_INT)
        return apply_whole(rt, operation, T_INT, a.whole, b.whole);
    if (is_number(a) && is_number(b))
        return apply_to_numbers(rt, operation, a, b);
    if (operation >= OP_EQUAL &&
        !(type_is_primitive(a.type) && type_is_primitive(b.type) && a.type != b.type))
        return boolean_value(value_equals(rt, a, b) == (operation == OP_EQUAL));
    if (operation == OP_ADD && (a.type == T_STRING || b.type == T_STRING))
        return value_concat(rt, a, b);
    if (a.type != T_BOOLEAN || b.type != T_BOOLEAN || operation < OP_AND || operation > OP_XOR)
        throw_operands(rt, a, b);
    return apply_whole(rt, operation, T_BOOLEAN, a.whole, b.whole);
}

Value apply_unary(Runtime *rt, Operation operation, Value value) {
    if (!type_is_numeric(value.type))
        throw_operands(rt, value, value);
    if (operation == OP_SUBTRACT && !type_is_whole(value.type))
        return (Value){.type = value.type, .real = -value.real};
    if (operation == OP_ADD)
        return number_convert(rt, value, promoted(value));
    return apply_to_numbers(rt, operation == OP_XOR ? OP_XOR : OP_MULTIPLY, value, int_value(-1));
}

static bool cast_to_primitive(Runtime *rt, Value *value, Type to, bool explicit_cast) {
    if (explicit_cast && to == T_CHAR && value->type == T_STRING && string_length(rt, *value) == 1)
        *value = whole_value(T_CHAR, string_unit(rt, *value, 0));
    if (!type_widens(value->type, to) &&
        !(explicit_cast && type_is_numeric(value->type) && type_is_numeric(to)))
        return false;
    *value = number_convert(rt, *value, to);
    return true;
}

Value cast_value(Runtime *rt, Value value, Type to, bool explicit_cast) {
    if (is_null(value)) {
        if (type_is_primitive(to))
            throw_null(rt);
        return value;
    }
    if (type_is_primitive(type_unboxed(to))) {
        if (cast_to_primitive(rt, &value, type_unboxed(to), explicit_cast))
            return value;
    } else if (is_instance(value, to)) {
        return value;
    } else if (explicit_cast && to == T_STRING && value.type == T_CHAR) {
        return value_to_string(rt, value);
    }
    throw_error(rt, T_CAST_ERROR, "cannot %scast def [%s%s] to %s%s", explicit_cast ? "" : "implicitly ",
                type_name(value.type), type_is_array(value.type) ? "[]" : "", type_name(to),
                type_is_array(to) ? "[]" : "");
}
