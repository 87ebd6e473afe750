/* The sources and the stages of streams. */
#include "library/stream.h"

typedef enum Stage {
    SOURCE,
    RANGE,
    MAP,
    PEEK,
    SORTED,
    LIMIT,
    SKIP,
    FILTER, /* from here on, the count is not known in advance */
    DISTINCT,
    FLAT_MAP,
} Stage;

struct Stream {
    Stage stage;
    Type item_type;
    bool claimed;
    Stream *before;
    Value argument;
    int64_t position;
    Iterator items; /* of a source or a sort, once it is open */
    Stream *inner;  /* of a flatMap */
};

Type stream_item_type(Type stream) {
    static const Type types[] = {T_DEF, T_INT, T_LONG, T_DOUBLE};

    return types[stream - T_STREAM];
}

static Value stage_new(Runtime *rt, Type type, Stage stage, Stream *before, Value argument) {
    return object_value(type, NEW(rt, Stream, .stage = stage, .item_type = stream_item_type(type),
                                  .before = before, .argument = argument));
}

Value stream_over(Runtime *rt, Type type, Value items) {
    return stage_new(rt, type, SOURCE, NULL, items);
}

Stream *stream_claim(Runtime *rt, Value stream) {
    Stream *self = stream.object;

    if (self->claimed)
        throw_error(rt, T_STATE_ERROR, "stream has already been operated upon or closed");
    self->claimed = true;
    return self;
}

static bool next_flattened(Runtime *rt, Stream *stream, Value *ret_item) {
    while (!stream->inner || !stream_next(rt, stream->inner, ret_item)) {
        if (!stream_next(rt, stream->before, ret_item))
            return false;
        Value inner = is_null(stream->argument) ? *ret_item : call1(rt, stream->argument, *ret_item);
        stream->inner = is_null(inner) ? NULL : stream_claim(rt, coerce(rt, inner, T_STREAM));
    }
    return true;
}

static bool next_stored(Runtime *rt, Stream *stream, Value *ret_item) {
    if (!stream->items.open) {
        Value items = stream->stage == SORTED ? stream_drain(rt, stream->before) : stream->argument;
        if (stream->stage == SORTED)
            list_sort(rt, items, stream->argument);
        stream->items = iterator_start(rt, items);
    }
    iterator_check(rt, &stream->items);
    return iterator_step(rt, &stream->items, ret_item);
}

/* Returns whether the item goes on. */
static bool pass(Runtime *rt, Stream *stream, Value *item) {
    switch (stream->stage) {
    case MAP:
        *item = is_null(stream->argument) ? *item : call1(rt, stream->argument, *item);
        *item = coerce(rt, *item, stream->item_type);
        return true;
    case PEEK:
        call1(rt, stream->argument, *item);
        return true;
    case SKIP:
        return stream->position++ >= stream->argument.whole;
    case FILTER:
        return is_true(rt, call1(rt, stream->argument, *item));
    default:
        return collection_add(rt, stream->argument, *item);
    }
}

static bool next_by_stage(Runtime *rt, Stream *stream, Value *ret_item) {
    switch (stream->stage) {
    case SOURCE:
    case SORTED:
        return next_stored(rt, stream, ret_item);
    case RANGE:
        *ret_item = int_value(stream->position);
        return stream->position++ < stream->argument.whole;
    case LIMIT:
        return stream->position++ < stream->argument.whole && stream_next(rt, stream->before, ret_item);
    case FLAT_MAP:
        return next_flattened(rt, stream, ret_item);
    default:
        while (stream_next(rt, stream->before, ret_item))
            if (pass(rt, stream, ret_item))
                return true;
        return false;
    }
}

bool stream_next(Runtime *rt, Stream *stream, Value *ret_item) {
    descend(rt, HERE);
    bool found = next_by_stage(rt, stream, ret_item);
    ascend(rt);
    return found;
}

Value stream_drain(Runtime *rt, Stream *stream) {
    Value items = list_new(rt, T_ARRAY_LIST);

    for (Value item; stream_next(rt, stream, &item);)
        list_add(rt, items, item);
    return items;
}

int64_t stream_count(Runtime *rt, Stream *stream) {
    bool known = true;
    int64_t count = 0;

    for (const Stream *stage = stream; stage->stage > RANGE; stage = stage->before)
        known &= stage->stage < FILTER;
    for (Stream *stage = stream; known && stage->stage > RANGE;) {
        if (stage->stage <= SORTED)
            *stage = *stage->before;
        else
            stage = stage->before;
    }
    for (Value item; stream_next(rt, stream, &item);)
        count++;
    return count;
}

static Value add_stage(const Call *call) {
    Value argument = argument_or(call, 0, NULL_VALUE);

    if (argument.type == T_LONG && argument.whole < 0)
        throw_error(call->rt, T_ARGUMENT_ERROR, "%ld", (long)argument.whole);
    if (call->variant == DISTINCT)
        argument = map_new(call->rt, T_HASH_SET);
    return stage_new(call->rt, call->result, (Stage)call->variant, stream_claim(call->rt, call->self),
                     argument);
}

static Value of(const Call *call) {
    return stream_over(call->rt, T_STREAM, argument_or(call, 0, list_new(call->rt, T_ARRAY_LIST)));
}

static Value concat(const Call *call) {
    Value both = list_new(call->rt, T_ARRAY_LIST);

    list_add(call->rt, both, call->args[0]);
    list_add(call->rt, both, call->args[1]);
    return stage_new(call->rt, T_STREAM, FLAT_MAP, stream_over(call->rt, T_STREAM, both).object, NULL_VALUE);
}

/* The variant says whether the end is included. */
static Value range(const Call *call) {
    Value stream =
        stage_new(call->rt, T_INT_STREAM, RANGE, NULL, long_value(call->args[1].whole + call->variant));

    ((Stream *)stream.object)->position = call->args[0].whole;
    return stream;
}

static const Member EVERY_STREAM[] = {
    {"self distinct()", add_stage, DISTINCT}, {"self filter(Predicate)", add_stage, FILTER},
    {"self limit(long)", add_stage, LIMIT},   {"self map(Function)", add_stage, MAP},
    {"self peek(Consumer)", add_stage, PEEK}, {"self skip(long)", add_stage, SKIP},
    {"self sorted()", add_stage, SORTED},     {0},
};

static const Member OF_OBJECTS[] = {
    {"static Stream concat(Stream, Stream)", concat, 0},
    {"static Stream empty()", of, 0},
    {"static Stream of(def[])", of, 0},
    {"Stream flatMap(Function)", add_stage, FLAT_MAP},
    {"Stream sorted(Comparator)", add_stage, SORTED},
    {0},
};

static const Member OF_NUMBERS[] = {
    {"Stream boxed()", add_stage, MAP},
    {"Stream mapToObj(Function)", add_stage, MAP},
    {0},
};

static const Member OF_INTS[] = {
    {"static IntStream range(int, int)", range, false},
    {"static IntStream rangeClosed(int, int)", range, true},
    {0},
};

static const Member TO_INTS[] = {{"IntStream mapToInt(Function)", add_stage, MAP}, {0}};
static const Member TO_LONGS[] = {{"LongStream mapToLong(Function)", add_stage, MAP}, {0}};
static const Member TO_DOUBLES[] = {{"DoubleStream mapToDouble(Function)", add_stage, MAP}, {0}};

const Class STREAM_CLASSES[] = {
    {T_STREAM, T_DOUBLE_STREAM, EVERY_STREAM, NULL},
    {T_STREAM, T_STREAM, OF_OBJECTS, NULL},
    {T_INT_STREAM, T_DOUBLE_STREAM, OF_NUMBERS, NULL},
    {T_INT_STREAM, T_INT_STREAM, OF_INTS, NULL},
    {T_STREAM, T_STREAM, TO_INTS, NULL},
    {T_LONG_STREAM, T_DOUBLE_STREAM, TO_INTS, NULL},
    {T_STREAM, T_INT_STREAM, TO_LONGS, NULL},
    {T_DOUBLE_STREAM, T_DOUBLE_STREAM, TO_LONGS, NULL},
    {T_STREAM, T_LONG_STREAM, TO_DOUBLES, NULL},
    {0},
};
