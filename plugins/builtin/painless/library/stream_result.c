/* The methods that end a stream. */
#include <math.h>

#include "library/stream.h"

enum {
    ANY,
    ALL,
    NONE
};

static Stream *claimed(const Call *call) {
    return stream_claim(call->rt, call->self);
}

static Value drained(const Call *call) {
    return stream_drain(call->rt, claimed(call));
}

static Value optional_of(const Call *call, bool present, Value item) {
    return optional_new(call->rt, call->result, present ? not_null(call->rt, item) : NULL_VALUE);
}

static Value quantify(const Call *call) {
    Stream *stream = claimed(call);

    for (Value item; stream_next(call->rt, stream, &item);)
        if (is_true(call->rt, call1(call->rt, call->args[0], item)) == (call->variant != ALL))
            return boolean_value(call->variant == ANY);
    return boolean_value(call->variant != ANY);
}

static Value count(const Call *call) {
    return long_value(stream_count(call->rt, claimed(call)));
}

static Value find_first(const Call *call) {
    Value item = NULL_VALUE;
    bool present = stream_next(call->rt, claimed(call), &item);

    return optional_of(call, present, item);
}

static Value for_each(const Call *call) {
    Stream *stream = claimed(call);

    for (Value item; stream_next(call->rt, stream, &item);)
        call1(call->rt, call->args[0], item);
    return NULL_VALUE;
}

static Value extreme(const Call *call) {
    Value items = drained(call);
    Value best = NULL_VALUE;
    bool present = find_extreme(call->rt, items, argument_or(call, 0, NULL_VALUE), call->variant, &best);

    if (call->owner == T_DOUBLE_STREAM && collection_contains(call->rt, items, double_value(NAN)))
        best = double_value(NAN);
    return optional_of(call, present, best);
}

static Value reduce(const Call *call) {
    Runtime *rt = call->rt;
    Stream *stream = claimed(call);
    Value total = call->args[0];
    bool present = call->count > 1 || stream_next(rt, stream, &total);

    for (Value item; present && stream_next(rt, stream, &item);)
        total =
            coerce(rt, call2(rt, call->args[call->count > 1], total, item), stream_item_type(call->owner));
    return call->count > 1 ? total : optional_of(call, present, total);
}

static Value collect_by(const Call *call) {
    if (call->count == 1)
        return collect(call->rt, call->args[0], drained(call));

    Value container = call_function(call->rt, call->args[0], NULL, 0);
    FOR_EACH (call->rt, item, drained(call))
        call2(call->rt, call->args[1], container, item);
    return container;
}

static Value to_array(const Call *call) {
    return collection_copy(call->rt, call->owner == T_STREAM ? T_OBJECT + ARRAY_OF : call->result,
                           drained(call));
}

/* Doubles are summed with Kahan's compensation, as in Java. */
Value sum_of(Runtime *rt, Value numbers, Type type) {
    uint64_t whole = 0;
    double total = 0;
    double excess = 0;
    double plain = 0;

    FOR_EACH (rt, number, numbers) {
        if (type != T_DOUBLE) {
            whole += (uint64_t)number.whole;
            continue;
        }
        double term = number.real - excess;
        double next = total + term;
        excess = (next - total) - term;
        total = next;
        plain += number.real;
    }
    if (type != T_DOUBLE)
        return number_convert(rt, long_value((int64_t)whole), type);
    return double_value(isnan(total - excess) && isinf(plain) ? plain : total - excess);
}

Value average_of(Runtime *rt, Value numbers, Type type) {
    uint32_t size = collection_size(rt, numbers);
    Value total = sum_of(rt, numbers, type == T_INT ? T_LONG : type);

    return size ? double_value(number_convert(rt, total, T_DOUBLE).real / size) : NULL_VALUE;
}

static Value sum(const Call *call) {
    return sum_of(call->rt, drained(call), call->result);
}

static Value average(const Call *call) {
    return optional_new(call->rt, call->result,
                        average_of(call->rt, drained(call), stream_item_type(call->owner)));
}

static const Member EVERY_STREAM[] = {
    {"boolean allMatch(Predicate)", quantify, ALL},
    {"boolean anyMatch(Predicate)", quantify, ANY},
    {"def collect(Supplier, BiConsumer, BiConsumer)", collect_by, 0},
    {"long count()", count, 0},
    {"void forEach(Consumer)", for_each, 0},
    {"void forEachOrdered(Consumer)", for_each, 0},
    {"boolean noneMatch(Predicate)", quantify, NONE},
    {0},
};

static const Member OF_OBJECTS[] = {
    {"def collect(Collector)", collect_by, 0},
    {"Optional findAny()", find_first, 0},
    {"Optional findFirst()", find_first, 0},
    {"Optional max(Comparator)", extreme, 1},
    {"Optional min(Comparator)", extreme, -1},
    {"Optional reduce(BinaryOperator)", reduce, 0},
    {"def reduce(def, BinaryOperator)", reduce, 0},
    {"def reduce(def, BiFunction, BinaryOperator)", reduce, 0},
    {"def[] toArray()", to_array, 0},
    {0},
};

// clang-format off
#define NUMBER_STREAM(item, optional) {                    \
    {"OptionalDouble average()", average, 0},              \
    {optional " findAny()", find_first, 0},                \
    {optional " findFirst()", find_first, 0},              \
    {optional " max()", extreme, 1},                       \
    {optional " min()", extreme, -1},                      \
    {optional " reduce(BinaryOperator)", reduce, 0},       \
    {item " reduce(" item ", BinaryOperator)", reduce, 0}, \
    {item " sum()", sum, 0},                               \
    {item "[] toArray()", to_array, 0},                    \
    {0},                                                   \
}
// clang-format on

static const Member OF_INTS[] = NUMBER_STREAM("int", "OptionalInt");
static const Member OF_LONGS[] = NUMBER_STREAM("long", "OptionalLong");
static const Member OF_DOUBLES[] = NUMBER_STREAM("double", "OptionalDouble");

const Class STREAM_RESULT_CLASSES[] = {
    {T_STREAM, T_DOUBLE_STREAM, EVERY_STREAM, NULL},      {T_STREAM, T_STREAM, OF_OBJECTS, NULL},
    {T_INT_STREAM, T_INT_STREAM, OF_INTS, NULL},          {T_LONG_STREAM, T_LONG_STREAM, OF_LONGS, NULL},
    {T_DOUBLE_STREAM, T_DOUBLE_STREAM, OF_DOUBLES, NULL}, {0},
};
