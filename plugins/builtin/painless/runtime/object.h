/* What every Java object can do: equals, hashCode, compareTo and toString. */
#pragma once

#include "runtime/text.h"

/* These take null, as those of java.util.Objects do. */
bool value_equals(Runtime *rt, Value a, Value b);
int32_t value_hash(Runtime *rt, Value value);
Value value_to_string(Runtime *rt, Value value);

/* The natural order. Throws unless both are of one Comparable class. */
int32_t value_compare(Runtime *rt, Value a, Value b);

/* By a Comparator, or if that is null in the natural order. */
int32_t value_compare_by(Runtime *rt, Value comparator, Value a, Value b);

Value value_concat(Runtime *rt, Value a, Value b);

/* Joins the strings of what a collection or an array holds. */
Value value_join(Runtime *rt, Value items, Value separator);

/* Double.doubleToLongBits or Float.floatToIntBits. */
int64_t real_bits(Value real);

static inline int32_t long_hash(int64_t whole) {
    return (int32_t)(whole ^ (int64_t)((uint64_t)whole >> 32));
}
