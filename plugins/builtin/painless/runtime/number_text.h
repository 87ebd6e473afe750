/* Numbers to and from text, as Java spells them. */
#pragma once

#include "runtime/runtime.h"

/* The number 0.DIGITS times ten to the power of `point`, without its sign. Zero has no digits. */
typedef struct Digits {
    char text[24];
    int count;
    int point;
} Digits;

/* The fewest digits that read back as this finite float or double. */
Digits shortest_digits(Value real);

Value real_to_string(Runtime *rt, Value real);
Value whole_to_string(Runtime *rt, int64_t whole, unsigned radix);
Value unsigned_to_string(Runtime *rt, uint64_t whole, unsigned radix);

/* Integer.parseInt, Double.parseDouble and their kin. */
Value parse_whole(Runtime *rt, Type type, Value text, int64_t radix);
Value parse_real(Runtime *rt, Type type, Value text);

/* String.trim. */
Value trim_controls(Value text);
