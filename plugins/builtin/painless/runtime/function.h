/* Things to call: a script's functions and lambdas, and the comparators that the library makes. */
#pragma once

#include "runtime/arithmetic.h"

typedef struct Routine Routine;
typedef struct Function Function;

struct Function {
    Value (*run)(Runtime *rt, const Function *function, const Value *args);
    unsigned arity;
    const Function *alternative; /* for another arity: a method reference may have several */
    const Routine *routine;
    Value captured[];
};

/* The caller fills in `captured`. */
Function *function_new(Runtime *rt, Value (*run)(Runtime *, const Function *, const Value *), unsigned arity,
                       size_t captures);

Value call_function(Runtime *rt, Value function, const Value *args, unsigned count);

/* `captured` is NULL unless it is a lambda. */
Value call_routine(Runtime *rt, const Routine *routine, const Value *args, const Value *captured);

static inline Value call1(Runtime *rt, Value function, Value a) {
    return call_function(rt, function, &a, 1);
}

static inline Value call2(Runtime *rt, Value function, Value a, Value b) {
    return call_function(rt, function, (Value[]){a, b}, 2);
}

static inline bool is_true(Runtime *rt, Value value) {
    return coerce(rt, value, T_BOOLEAN).whole;
}
