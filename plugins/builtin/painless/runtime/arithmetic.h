/* Java's operators and conversions, chosen by the types that the values have at run time. */
#pragma once

#include "runtime/runtime.h"

typedef enum Operation {
    OP_NONE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_UNSIGNED,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_SAME,
    OP_NOT_SAME,
} Operation;

static inline bool operation_shifts(Operation operation) {
    return operation >= OP_SHIFT_LEFT && operation <= OP_SHIFT_UNSIGNED;
}

/* A numeric primitive, a BigInteger or a BigDecimal. */
static inline bool is_number(Value value) {
    return type_is_numeric(value.type) || value.type == T_BIG_INTEGER || value.type == T_BIG_DECIMAL;
}

/* Java's cast from any number to a numeric primitive. */
Value number_convert(Runtime *rt, Value number, Type to);

Value apply_binary(Runtime *rt, Operation operation, Value a, Value b);

/* OP_ADD is +, OP_SUBTRACT is - and OP_XOR is ~. */
Value apply_unary(Runtime *rt, Operation operation, Value value);

/* Painless's cast from def. */
Value cast_value(Runtime *rt, Value value, Type to, bool explicit_cast);

static inline Value coerce(Runtime *rt, Value value, Type to) {
    return value.type == to || to == T_DEF ? value : cast_value(rt, value, to, false);
}
