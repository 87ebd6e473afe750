/* A script's value: sixteen bytes, passed in registers. A primitive and its box are the same value. */
#pragma once

#include "runtime/types.h"

typedef struct Value {
    Type type;
    bool ascii;      /* of a String: its bytes are its UTF-16 units */
    uint32_t length; /* of a String, its bytes; of a double read from the document, see document.c */
    union {
        int64_t whole;    /* boolean to long, and an enum's ordinal */
        double real;      /* float and double */
        const char *text; /* WTF-8, with no closing NUL */
        void *object;
    };
} Value;

#define NULL_VALUE ((Value){.type = T_NULL})

static inline Value whole_value(Type type, int64_t whole) {
    return (Value){.type = type, .whole = whole};
}

static inline Value boolean_value(bool truth) {
    return whole_value(T_BOOLEAN, truth);
}

/* Wraps round, as Java's int does. */
static inline Value int_value(int64_t whole) {
    return whole_value(T_INT, (int32_t)whole);
}

static inline Value long_value(int64_t whole) {
    return whole_value(T_LONG, whole);
}

static inline Value float_value(double real) {
    return (Value){.type = T_FLOAT, .real = (float)real};
}

static inline Value double_value(double real) {
    return (Value){.type = T_DOUBLE, .real = real};
}

static inline Value object_value(Type type, const void *object) {
    return (Value){.type = type, .object = (void *)object};
}

static inline bool is_null(Value value) {
    return value.type == T_NULL;
}

static inline bool is_instance(Value value, Type type) {
    return value.type == type || type_extends(type_boxed(value.type), type_boxed(type));
}

static inline bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(int c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
