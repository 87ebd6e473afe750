/* Optional and its primitive kinds. The object is the value, which is null in an empty one. */
#include "library/library.h"

Value optional_new(Runtime *rt, Type type, Value value) {
    return object_value(type, COPY(rt, value));
}

static Value content(Value optional) {
    return *(Value *)optional.object;
}

/* The variant says whether null is refused. */
static Value of(const Call *call) {
    Value value = argument_or(call, 0, NULL_VALUE);

    return optional_new(call->rt, T_OPTIONAL, call->variant ? not_null(call->rt, value) : value);
}

static Value get(const Call *call) {
    if (is_null(content(call->self)))
        throw_error(call->rt, T_NO_ELEMENT_ERROR, "No value present");
    return content(call->self);
}

static Value is_present(const Call *call) {
    return boolean_value(!is_null(content(call->self)));
}

static Value applied(const Call *call) {
    return is_null(content(call->self)) ? NULL_VALUE : call1(call->rt, call->args[0], content(call->self));
}

static Value if_present(const Call *call) {
    applied(call);
    return NULL_VALUE;
}

static Value map(const Call *call) {
    return optional_new(call->rt, T_OPTIONAL, applied(call));
}

static Value flat_map(const Call *call) {
    if (is_null(content(call->self)))
        return call->self;
    return not_null(call->rt, coerce(call->rt, applied(call), T_OPTIONAL));
}

static Value filter(const Call *call) {
    if (is_null(content(call->self)) || is_true(call->rt, applied(call)))
        return call->self;
    return optional_new(call->rt, T_OPTIONAL, NULL_VALUE);
}

static Value or_else(const Call *call) {
    return is_null(content(call->self)) ? call->args[0] : content(call->self);
}

/* The variant says whether what is supplied is thrown. */
static Value or_else_call(const Call *call) {
    if (!is_null(content(call->self)))
        return content(call->self);

    Value supplied = call_function(call->rt, call->args[0], NULL, 0);
    if (call->variant)
        throw_value(call->rt, not_null(call->rt, coerce(call->rt, supplied, T_EXCEPTION)));
    return supplied;
}

static bool optional_equals(Runtime *rt, Value a, Value b) {
    descend(rt, HERE);
    bool equal = value_equals(rt, content(a), content(b));
    ascend(rt);
    return equal;
}

static Value optional_to_string(Runtime *rt, Value optional) {
    Value name = string_of(type_name(optional.type));

    if (is_null(content(optional)))
        return string_concat(rt, name, string_of(".empty"));
    descend(rt, HERE);
    Value opened = value_concat(rt, string_concat(rt, name, string_of("[")), content(optional));
    ascend(rt);
    return string_concat(rt, opened, string_of("]"));
}

static const Member EVERY_OPTIONAL[] = {
    {"void ifPresent(Consumer)", if_present, 0},
    {"boolean isPresent()", is_present, 0},
    {0},
};

static const Member OPTIONAL[] = {
    {"static Optional empty()", of, false},
    {"static Optional of(def)", of, true},
    {"static Optional ofNullable(def)", of, false},
    {"Optional filter(Predicate)", filter, 0},
    {"Optional flatMap(Function)", flat_map, 0},
    {"def get()", get, 0},
    {"Optional map(Function)", map, 0},
    {"def orElse(def)", or_else, 0},
    {"def orElseGet(Supplier)", or_else_call, false},
    {"def orElseThrow(Supplier)", or_else_call, true},
    {0},
};

static const Member OF_INT[] = {{"int getAsInt()", get, 0}, {"int orElse(int)", or_else, 0}, {0}};
static const Member OF_LONG[] = {{"long getAsLong()", get, 0}, {"long orElse(long)", or_else, 0}, {0}};
static const Member OF_DOUBLE[] = {
    {"double getAsDouble()", get, 0}, {"double orElse(double)", or_else, 0}, {0}};

static const Behaviour BEHAVIOUR = {.equals = optional_equals, .to_string = optional_to_string};

const Class OPTIONAL_CLASSES[] = {
    {T_OPTIONAL, T_OPTIONAL_DOUBLE, EVERY_OPTIONAL, &BEHAVIOUR},
    {T_OPTIONAL, T_OPTIONAL, OPTIONAL, NULL},
    {T_OPTIONAL_INT, T_OPTIONAL_INT, OF_INT, NULL},
    {T_OPTIONAL_LONG, T_OPTIONAL_LONG, OF_LONG, NULL},
    {T_OPTIONAL_DOUBLE, T_OPTIONAL_DOUBLE, OF_DOUBLE, NULL},
    {0},
};
