/* Collectors. A collector is the call that made it, kept until a list of items is given to it. */
#include "library/library.h"

typedef enum Kind {
    TO_LIST,
    TO_SET,
    TO_COLLECTION,
    TO_MAP,
    JOINING,
    COUNTING,
    GROUPING,
    PARTITIONING,
    MAPPING,
    AND_THEN,
    MAX_BY,
    MIN_BY,
    SUMMING,
    AVERAGING,
} Kind;

/* A variant is a Kind, with the type of the numbers above it. */
#define OF(kind, type) ((kind) | (type) << 8)

typedef struct Collector {
    Kind kind;
    Type number_type;
    unsigned count;
    Value args[4];
} Collector;

static Value new_collector(const Call *call) {
    Collector *collector = NEW(call->rt, Collector, .kind = (Kind)(call->variant & 0xFF),
                               .number_type = (Type)(call->variant >> 8), .count = call->count);

    for (unsigned i = 0; i < call->count; i++)
        collector->args[i] = call->args[i];
    return object_value(T_COLLECTOR, collector);
}

static Value supplied(Runtime *rt, Value supplier, Type type) {
    return not_null(rt, coerce(rt, call_function(rt, supplier, NULL, 0), type));
}

static Value mapped(Runtime *rt, Value items, Value function, Type type) {
    Value results = list_new(rt, T_ARRAY_LIST);

    FOR_EACH (rt, item, items)
        list_add(rt, results, coerce(rt, call1(rt, function, item), type));
    return results;
}

/* Without a function to merge with, Java puts; with one it merges, which orders a bucket differently. */
static Value to_map(Runtime *rt, const Collector *self, Value items) {
    Value map = self->count == 4 ? supplied(rt, self->args[3], T_MAP) : map_new(rt, T_HASH_MAP);
    const Method *merge = find_method(T_MAP, "merge", 3);

    FOR_EACH (rt, item, items) {
        Value key = call1(rt, self->args[0], item);
        Value value = not_null(rt, call1(rt, self->args[1], item));
        if (self->count > 2)
            invoke(rt, merge, map, (Value[]){key, value, self->args[2]});
        else if (!is_null(map_put(rt, map.object, key, value)))
            throw_error(rt, T_STATE_ERROR, "Duplicate key %.*s", TEXT_ARGS(value_to_string(rt, key)));
    }
    return map;
}

static Value group(Runtime *rt, const Collector *self, Value items) {
    bool partitions = self->kind == PARTITIONING;
    Value groups = self->count == 3 ? supplied(rt, self->args[1], T_MAP) : map_new(rt, T_HASH_MAP);
    Map *map = groups.object;

    for (int side = 0; partitions && side < 2; side++)
        map_put(rt, map, boolean_value(side), list_new(rt, T_ARRAY_LIST));
    FOR_EACH (rt, item, items) {
        Value key = not_null(rt, coerce(rt, call1(rt, self->args[0], item), partitions ? T_BOOLEAN : T_DEF));
        map_before_compute(rt, map);
        if (is_null(map_get(rt, map, key))) {
            map_remove(rt, map, key);
            map_add_computed(rt, map, key, list_new(rt, T_ARRAY_LIST));
        }
        list_add(rt, coerce(rt, map_get(rt, map, key), T_LIST), item);
    }
    if (self->count > 1) {
        FOR_EACH (rt, item, object_value(T_ENTRY_SET, map)) {
            Entry *entry = item.object;
            entry_set(rt, entry, collect(rt, self->args[self->count - 1], entry->value));
        }
    }
    return groups;
}

static Value join(Runtime *rt, const Collector *self, Value items) {
    FOR_EACH (rt, item, items)
        coerce(rt, item, T_CHAR_SEQUENCE);

    Value text = value_join(rt, items, self->count ? self->args[0] : string_of(""));
    return self->count < 3 ? text : string_concat(rt, string_concat(rt, self->args[1], text), self->args[2]);
}

static Value collect_by_kind(Runtime *rt, const Collector *self, Value items) {
    Value result = NULL_VALUE;

    switch (self->kind) {
    case TO_LIST:
        return items;
    case TO_SET:
    case TO_COLLECTION:
        result = self->count ? supplied(rt, self->args[0], T_COLLECTION) : map_new(rt, T_HASH_SET);
        collection_add_all(rt, result, items);
        return result;
    case TO_MAP:
        return to_map(rt, self, items);
    case JOINING:
        return join(rt, self, items);
    case COUNTING:
        return long_value(collection_size(rt, items));
    case GROUPING:
    case PARTITIONING:
        return group(rt, self, items);
    case MAPPING:
        return collect(rt, self->args[1], mapped(rt, items, self->args[0], T_DEF));
    case AND_THEN:
        return call1(rt, self->args[1], collect(rt, self->args[0], items));
    case MAX_BY:
    case MIN_BY:
        find_extreme(rt, items, self->args[0], self->kind == MAX_BY ? 1 : -1, &result);
        return optional_new(rt, T_OPTIONAL, result);
    case SUMMING:
        return sum_of(rt, mapped(rt, items, self->args[0], self->number_type), self->number_type);
    default:
        result = average_of(rt, mapped(rt, items, self->args[0], self->number_type), self->number_type);
        return is_null(result) ? double_value(0) : result;
    }
}

Value collect(Runtime *rt, Value collector, Value items) {
    descend(rt, HERE);
    Value result = collect_by_kind(rt, collector.object, not_null(rt, coerce(rt, items, T_LIST)));
    ascend(rt);
    return result;
}

static const Member COLLECTORS[] = {
    {"static Collector averagingDouble(Function)", new_collector, OF(AVERAGING, T_DOUBLE)},
    {"static Collector averagingInt(Function)", new_collector, OF(AVERAGING, T_INT)},
    {"static Collector averagingLong(Function)", new_collector, OF(AVERAGING, T_LONG)},
    {"static Collector collectingAndThen(Collector, Function)", new_collector, AND_THEN},
    {"static Collector counting()", new_collector, COUNTING},
    {"static Collector groupingBy(Function)", new_collector, GROUPING},
    {"static Collector groupingBy(Function, Collector)", new_collector, GROUPING},
    {"static Collector groupingBy(Function, Supplier, Collector)", new_collector, GROUPING},
    {"static Collector joining()", new_collector, JOINING},
    {"static Collector joining(CharSequence)", new_collector, JOINING},
    {"static Collector joining(CharSequence, CharSequence, CharSequence)", new_collector, JOINING},
    {"static Collector mapping(Function, Collector)", new_collector, MAPPING},
    {"static Collector maxBy(Comparator)", new_collector, MAX_BY},
    {"static Collector minBy(Comparator)", new_collector, MIN_BY},
    {"static Collector partitioningBy(Predicate)", new_collector, PARTITIONING},
    {"static Collector partitioningBy(Predicate, Collector)", new_collector, PARTITIONING},
    {"static Collector summingDouble(Function)", new_collector, OF(SUMMING, T_DOUBLE)},
    {"static Collector summingInt(Function)", new_collector, OF(SUMMING, T_INT)},
    {"static Collector summingLong(Function)", new_collector, OF(SUMMING, T_LONG)},
    {"static Collector toCollection(Supplier)", new_collector, TO_COLLECTION},
    {"static Collector toList()", new_collector, TO_LIST},
    {"static Collector toMap(Function, Function)", new_collector, TO_MAP},
    {"static Collector toMap(Function, Function, BinaryOperator)", new_collector, TO_MAP},
    {"static Collector toMap(Function, Function, BinaryOperator, Supplier)", new_collector, TO_MAP},
    {"static Collector toSet()", new_collector, TO_SET},
    {0},
};

const Class COLLECTOR_CLASSES[] = {{T_COLLECTORS, T_COLLECTORS, COLLECTORS, NULL}, {0}};
