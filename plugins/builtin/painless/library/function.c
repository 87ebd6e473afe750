/* The functional interfaces, and the comparators and functions that are made from others. */
#include "library/library.h"

typedef Value Body(Runtime *rt, const Function *self, const Value *args);

static Value make(Runtime *rt, Body *body, unsigned arity, Value first, Value second, int variant) {
    Function *function = function_new(rt, body, arity, 3);

    function->captured[0] = first;
    function->captured[1] = second;
    function->captured[2] = int_value(variant);
    return object_value(T_LAMBDA, function);
}

static Value apply(const Call *call) {
    Value result = call_function(call->rt, call->self, call->args, call->count);

    return call->result == T_VOID ? NULL_VALUE : coerce(call->rt, result, call->result);
}

static Value run_identity(Runtime *rt, const Function *self, const Value *args) {
    (void)rt;
    (void)self;
    return args[0];
}

static Value identity(const Call *call) {
    return make(call->rt, run_identity, 1, NULL_VALUE, NULL_VALUE, 0);
}

static Value run_negated(Runtime *rt, const Function *self, const Value *args) {
    return boolean_value(!is_true(rt, call_function(rt, self->captured[0], args, self->arity)));
}

static Value negate(const Call *call) {
    return make(call->rt, run_negated, 1, call->self, NULL_VALUE, 0);
}

/* Captures a comparator, or null, and whether to reverse it. */
static Value run_order(Runtime *rt, const Function *self, const Value *args) {
    int64_t reversed = self->captured[2].whole;

    return int_value(value_compare_by(rt, self->captured[0], args[reversed], args[1 - reversed]));
}

static Value order(const Call *call) {
    return make(call->rt, run_order, 2, argument_or(call, 0, call->self), NULL_VALUE, call->variant);
}

/* Captures a function for the key, a comparator or null, and the key's type. */
static Value run_by_key(Runtime *rt, const Function *self, const Value *args) {
    Type type = (Type)self->captured[2].whole;
    Value a = coerce(rt, call1(rt, self->captured[0], args[0]), type);
    Value b = coerce(rt, call1(rt, self->captured[0], args[1]), type);

    return int_value(value_compare_by(rt, self->captured[1], a, b));
}

static Value comparing(const Call *call) {
    return make(call->rt, run_by_key, 2, call->args[0], argument_or(call, 1, NULL_VALUE), call->variant);
}

static Value run_entry_part(Runtime *rt, const Function *self, const Value *args) {
    const Entry *entry = not_null(rt, coerce(rt, args[0], T_ENTRY)).object;

    return self->captured[2].whole ? entry->value : entry->key;
}

static Value comparing_entries(const Call *call) {
    Value part = make(call->rt, run_entry_part, 1, NULL_VALUE, NULL_VALUE, call->variant);

    return make(call->rt, run_by_key, 2, part, argument_or(call, 0, NULL_VALUE), T_DEF);
}

static Value run_in_turn(Runtime *rt, const Function *self, const Value *args) {
    int32_t first = value_compare_by(rt, self->captured[0], args[0], args[1]);

    return int_value(first ? first : value_compare_by(rt, self->captured[1], args[0], args[1]));
}

static Value then_comparing(const Call *call) {
    return make(call->rt, run_in_turn, 2, call->self, call->variant ? comparing(call) : call->args[0], 0);
}

/* Captures a comparator, or null for all being equal, and where nulls go. */
static Value run_with_nulls(Runtime *rt, const Function *self, const Value *args) {
    if (is_null(args[0]) || is_null(args[1]))
        return int_value((is_null(args[0]) - is_null(args[1])) * self->captured[2].whole);
    return int_value(is_null(self->captured[0]) ? 0
                                                : value_compare_by(rt, self->captured[0], args[0], args[1]));
}

static Value with_nulls(const Call *call) {
    return make(call->rt, run_with_nulls, 2, call->args[0], NULL_VALUE, call->variant);
}

static const Member SUPPLIER[] = {{"def get()", apply, 0}, {0}};
static const Member FUNCTION[] = {
    {"def apply(def)", apply, 0}, {"static Function identity()", identity, 0}, {0}};
static const Member PREDICATE[] = {{"self negate()", negate, 0}, {"boolean test(def)", apply, 0}, {0}};
static const Member CONSUMER[] = {{"void accept(def)", apply, 0}, {0}};
static const Member BI_FUNCTION[] = {{"def apply(def, def)", apply, 0}, {0}};
static const Member BI_PREDICATE[] = {{"boolean test(def, def)", apply, 0}, {0}};
static const Member BI_CONSUMER[] = {{"void accept(def, def)", apply, 0}, {0}};

static const Member COMPARATOR[] = {
    {"static Comparator comparing(Function)", comparing, T_DEF},
    {"static Comparator comparing(Function, Comparator)", comparing, T_DEF},
    {"static Comparator comparingDouble(Function)", comparing, T_DOUBLE},
    {"static Comparator comparingInt(Function)", comparing, T_INT},
    {"static Comparator comparingLong(Function)", comparing, T_LONG},
    {"static Comparator naturalOrder()", order, false},
    {"static Comparator nullsFirst(Comparator?)", with_nulls, -1},
    {"static Comparator nullsLast(Comparator?)", with_nulls, 1},
    {"static Comparator reverseOrder()", order, true},
    {"int compare(def, def)", apply, 0},
    {"Comparator reversed()", order, true},
    {"Comparator thenComparing(Comparator)", then_comparing, 0},
    {"Comparator thenComparing(Function, Comparator)", then_comparing, T_DEF},
    {"Comparator thenComparingDouble(Function)", then_comparing, T_DOUBLE},
    {"Comparator thenComparingInt(Function)", then_comparing, T_INT},
    {"Comparator thenComparingLong(Function)", then_comparing, T_LONG},
    {0},
};

static const Member COLLECTIONS[] = {
    {"static Comparator reverseOrder()", order, true},
    {"static Comparator reverseOrder(Comparator?)", order, true},
    {0},
};

static const Member ENTRY[] = {
    {"static Comparator comparingByKey()", comparing_entries, false},
    {"static Comparator comparingByKey(Comparator)", comparing_entries, false},
    {"static Comparator comparingByValue()", comparing_entries, true},
    {"static Comparator comparingByValue(Comparator)", comparing_entries, true},
    {0},
};

const Class FUNCTION_CLASSES[] = {
    {T_SUPPLIER, T_SUPPLIER, SUPPLIER, NULL},
    {T_FUNCTION, T_FUNCTION, FUNCTION, NULL},
    {T_PREDICATE, T_PREDICATE, PREDICATE, NULL},
    {T_CONSUMER, T_CONSUMER, CONSUMER, NULL},
    {T_BI_FUNCTION, T_BI_FUNCTION, BI_FUNCTION, NULL},
    {T_BI_PREDICATE, T_BI_PREDICATE, BI_PREDICATE, NULL},
    {T_BI_CONSUMER, T_BI_CONSUMER, BI_CONSUMER, NULL},
    {T_COMPARATOR, T_COMPARATOR, COMPARATOR, NULL},
    {T_COLLECTIONS, T_COLLECTIONS, COLLECTIONS, NULL},
    {T_ENTRY, T_ENTRY, ENTRY, NULL},
    {0},
};
