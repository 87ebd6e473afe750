/* Boolean, Number and the boxed numbers. */
#include <float.h>
#include <math.h>
#include <strings.h>

#include "library/library.h"
#include "runtime/number_text.h"

static Value convert(const Call *call) {
    return number_convert(call->rt, call->self, call->result);
}

static Value first_operand(const Call *call) {
    return operand(call, 0);
}

static Value compare(const Call *call) {
    return int_value(value_compare(call->rt, call->args[0], call->args[1]));
}

static Value parse_boolean(const Call *call) {
    Value text = call->args[0];

    return boolean_value(!is_null(text) && text.length == 4 && strncasecmp(text.text, "true", 4) == 0);
}

static Value parse(const Call *call) {
    Type type = type_unboxed(call->owner);

    if (type_is_whole(type))
        return parse_whole(call->rt, type, call->args[0], whole_or(call, 1, 10));
    return parse_real(call->rt, type, call->args[0]);
}

/* The variant is 1 for MAX_VALUE and 0 for MIN_VALUE. */
static Value limit(const Call *call) {
    static const int64_t highest[] = {
        [T_BYTE] = INT8_MAX, [T_SHORT] = INT16_MAX, [T_INT] = INT32_MAX, [T_LONG] = INT64_MAX};

    if (call->result == T_FLOAT)
        return float_value(call->variant ? FLT_MAX : FLT_TRUE_MIN);
    if (call->result == T_DOUBLE)
        return double_value(call->variant ? DBL_MAX : DBL_TRUE_MIN);
    return whole_value(call->result, call->variant ? highest[call->result] : -highest[call->result] - 1);
}

/* The variant is the sign of the infinity, or 0 for NaN. */
static Value non_finite(const Call *call) {
    return (Value){.type = call->result, .real = call->variant ? call->variant * (double)INFINITY : NAN};
}

static Value is_of_class(const Call *call) {
    double real = operand(call, 0).real;

    return boolean_value(call->variant == FP_NORMAL ? isfinite(real) : fpclassify(real) == call->variant);
}

static Value extreme(const Call *call) {
    Value a = call->args[0];
    Value b = call->args[1];

    if (!type_is_whole(a.type) && (isnan(a.real) || isnan(b.real)))
        return isnan(a.real) ? a : b;
    return value_compare(call->rt, a, b) * call->variant >= 0 ? a : b;
}

static Value sum(const Call *call) {
    return apply_binary(call->rt, OP_ADD, call->args[0], call->args[1]);
}

static uint64_t unsigned_bits(Value whole) {
    return whole.type == T_INT ? (uint32_t)whole.whole : (uint64_t)whole.whole;
}

static Value to_unsigned_string(const Call *call) {
    return unsigned_to_string(call->rt, unsigned_bits(call->args[0]), (unsigned)call->variant);
}

static Value to_string_in_radix(const Call *call) {
    int64_t radix = call->args[1].whole;

    return whole_to_string(call->rt, call->args[0].whole, radix < 2 || radix > 36 ? 10 : (unsigned)radix);
}

static Value to_unsigned_long(const Call *call) {
    return long_value((int64_t)unsigned_bits(call->args[0]));
}

static Value bit_count(const Call *call) {
    return int_value(__builtin_popcountll(unsigned_bits(call->args[0])));
}

static Value signum(const Call *call) {
    return int_value(ORDER_OF(call->args[0].whole, 0));
}

static Value to_bits(const Call *call) {
    return whole_value(call->result, real_bits(call->args[0]));
}

static const Member NUMBER[] = {
    {"byte byteValue()", convert, 0},
    {"short shortValue()", convert, 0},
    {"int intValue()", convert, 0},
    {"long longValue()", convert, 0},
    {"float floatValue()", convert, 0},
    {"double doubleValue()", convert, 0},
    {0},
};

static const Member EVERY_BOX[] = {
    {"static int compare(primitive, primitive)", compare, 0},
    {"static self valueOf(primitive)", first_operand, 0},
    {0},
};

static const Member BOOLEAN[] = {
    {"static Boolean FALSE", return_variant, false},
    {"static Boolean TRUE", return_variant, true},
    {"static boolean parseBoolean(String?)", parse_boolean, 0},
    {"boolean booleanValue()", return_self, 0},
    {0},
};

static const Member LIMITS[] = {
    {"static primitive MAX_VALUE", limit, 1},
    {"static primitive MIN_VALUE", limit, 0},
    {0},
};

static const Member EXTREMES[] = {
    {"static primitive max(primitive, primitive)", extreme, 1},
    {"static primitive min(primitive, primitive)", extreme, -1},
    {0},
};

static const Member MATH[] = {
    {"static double max(double, double)", extreme, 1},
    {"static double min(double, double)", extreme, -1},
    {0},
};

static const Member SUM[] = {{"static primitive sum(primitive, primitive)", sum, 0}, {0}};

static const Member WHOLE[] = {
    {"static int bitCount(primitive)", bit_count, 0},
    {"static int signum(primitive)", signum, 0},
    {"static String toBinaryString(primitive)", to_unsigned_string, 2},
    {"static String toHexString(primitive)", to_unsigned_string, 16},
    {"static String toOctalString(primitive)", to_unsigned_string, 8},
    {"static String toString(primitive, int)", to_string_in_radix, 0},
    {"static String toUnsignedString(primitive)", to_unsigned_string, 10},
    {"static self valueOf(String?, int)", parse, 0},
    {0},
};

static const Member REAL[] = {
    {"static primitive NaN", non_finite, 0},
    {"static primitive NEGATIVE_INFINITY", non_finite, -1},
    {"static primitive POSITIVE_INFINITY", non_finite, 1},
    {"static boolean isFinite(primitive)", is_of_class, FP_NORMAL},
    {"static boolean isInfinite(primitive)", is_of_class, FP_INFINITE},
    {"static boolean isNaN(primitive)", is_of_class, FP_NAN},
    {"boolean isInfinite()", is_of_class, FP_INFINITE},
    {"boolean isNaN()", is_of_class, FP_NAN},
    {0},
};

static const Member BYTE[] = {{"static byte parseByte(String?)", parse, 0}, {0}};
static const Member SHORT[] = {{"static short parseShort(String?)", parse, 0}, {0}};

static const Member INTEGER[] = {
    {"static int parseInt(String?)", parse, 0},
    {"static int parseInt(String?, int)", parse, 0},
    {"static long toUnsignedLong(int)", to_unsigned_long, 0},
    {0},
};

static const Member LONG[] = {
    {"static long parseLong(String?)", parse, 0},
    {"static long parseLong(String?, int)", parse, 0},
    {0},
};

static const Member FLOAT[] = {
    {"static int floatToIntBits(float)", to_bits, 0},
    {"static float parseFloat(String)", parse, 0},
    {0},
};

static const Member DOUBLE[] = {
    {"static long doubleToLongBits(double)", to_bits, 0},
    {"static double parseDouble(String)", parse, 0},
    {0},
};

const Class BOX_CLASSES[] = {
    {T_NUMBER, T_NUMBER, NUMBER, NULL},
    {T_BOXED_BOOLEAN, T_BOXED_DOUBLE, EVERY_BOX, NULL},
    {T_BOXED_BOOLEAN, T_BOXED_BOOLEAN, BOOLEAN, NULL},
    {T_BOXED_BYTE, T_BOXED_SHORT, LIMITS, NULL},
    {T_BOXED_INT, T_BOXED_DOUBLE, LIMITS, NULL},
    {T_BOXED_INT, T_BOXED_DOUBLE, EXTREMES, NULL},
    {T_BOXED_LONG, T_BOXED_DOUBLE, SUM, NULL},
    {T_BOXED_INT, T_BOXED_LONG, WHOLE, NULL},
    {T_BOXED_FLOAT, T_BOXED_DOUBLE, REAL, NULL},
    {T_BOXED_BYTE, T_BOXED_BYTE, BYTE, NULL},
    {T_BOXED_SHORT, T_BOXED_SHORT, SHORT, NULL},
    {T_BOXED_INT, T_BOXED_INT, INTEGER, NULL},
    {T_BOXED_LONG, T_BOXED_LONG, LONG, NULL},
    {T_BOXED_FLOAT, T_BOXED_FLOAT, FLOAT, NULL},
    {T_BOXED_DOUBLE, T_BOXED_DOUBLE, DOUBLE, NULL},
    {T_MATH, T_MATH, MATH, NULL},
    {0},
};
