/* StringBuilder, StringBuffer, StringJoiner and StringTokenizer. */
#include "library/library.h"

static Value builder_to_string(Runtime *rt, Value builder) {
    (void)rt;
    return builder_string(builder.object);
}

static Value new_builder(const Call *call) {
    Builder *builder = NEW(call->rt, Builder, .text = NULL);

    builder_add(call->rt, builder, argument_or(call, 0, string_of("")));
    return object_value(call->owner, builder);
}

static Value append(const Call *call) {
    builder_add(call->rt, call->self.object, value_to_string(call->rt, call->args[0]));
    return call->self;
}

static Value append_code_point(const Call *call) {
    if (call->args[0].whole < 0 || call->args[0].whole > 0x10FFFF)
        throw_error(call->rt, T_ARGUMENT_ERROR, "Not a valid Unicode code point: 0x%X",
                    (unsigned)call->args[0].whole);
    builder_add_code_point(call->rt, call->self.object, (uint32_t)call->args[0].whole);
    return call->self;
}

/* Builds afresh, since strings that were taken from the builder still point into its buffer. */
static Value splice(const Call *call, int64_t from, int64_t to, Value text) {
    Runtime *rt = call->rt;
    Value old = builder_string(call->self.object);
    int32_t length = string_length(rt, old);
    Builder built = {0};

    to = to > length ? length : to;
    string_slice(rt, old, from, to);
    builder_add(rt, &built, string_slice(rt, old, 0, from));
    builder_add(rt, &built, text);
    builder_add(rt, &built, string_slice(rt, old, to, length));
    *(Builder *)call->self.object = built;
    return call->self;
}

static Value replace(const Call *call) {
    return splice(call, call->args[0].whole, call->args[1].whole, argument_or(call, 2, string_of("")));
}

static Value insert(const Call *call) {
    return splice(call, call->args[0].whole, call->args[0].whole, value_to_string(call->rt, call->args[1]));
}

static Value replace_char(const Call *call) {
    int64_t index = call->args[0].whole;

    string_unit(call->rt, builder_string(call->self.object), index);
    splice(call, index, index + 1, value_to_string(call->rt, argument_or(call, 1, string_of(""))));
    return call->result == T_VOID ? NULL_VALUE : call->self;
}

static Value set_length(const Call *call) {
    int64_t missing = call->args[0].whole - string_length(call->rt, builder_string(call->self.object));

    if (missing < 0)
        splice(call, call->args[0].whole, INT32_MAX, string_of(""));
    builder_repeat(call->rt, call->self.object, '\0', missing);
    return NULL_VALUE;
}

static Value reverse(const Call *call) {
    Value old = builder_string(call->self.object);
    Builder built = {0};

    for (uint32_t end = old.length, start = end; start-- > 0;) {
        if ((old.text[start] & 0xC0) != 0x80) {
            builder_add(call->rt, &built, string_bytes(old, start, end));
            end = start;
        }
    }
    *(Builder *)call->self.object = built;
    return call->self;
}

typedef struct Joiner {
    Value separator;
    Value prefix;
    Value suffix;
    Value parts;
} Joiner;

static Value new_joiner(const Call *call) {
    return object_value(T_STRING_JOINER,
                        NEW(call->rt, Joiner, call->args[0], argument_or(call, 1, string_of("")),
                            argument_or(call, 2, string_of("")), list_new(call->rt, T_ARRAY_LIST)));
}

static Value joiner_add(const Call *call) {
    list_add(call->rt, ((Joiner *)call->self.object)->parts, call->args[0]);
    return call->self;
}

static Value joiner_to_string(Runtime *rt, Value value) {
    const Joiner *joiner = value.object;
    Value body = value_join(rt, joiner->parts, joiner->separator);

    return string_concat(rt, string_concat(rt, joiner->prefix, body), joiner->suffix);
}

static Value joiner_length(const Call *call) {
    return int_value(string_length(call->rt, joiner_to_string(call->rt, call->self)));
}

/* A tokenizer is an Iterator over its tokens. */
static Value new_tokenizer(const Call *call) {
    Runtime *rt = call->rt;
    Value text = call->args[0];
    Value delimiters = argument_or(call, 1, string_of(" \t\n\r\f"));
    Value tokens = list_new(rt, T_ARRAY_LIST);
    uint32_t start = 0;

    for (uint32_t offset = 0; offset < text.length;) {
        uint32_t before = offset;
        next_code_point(text, &offset);
        spend(rt, 1 + delimiters.length / BYTES_PER_STEP);
        if (!memmem(delimiters.text, delimiters.length, text.text + before, offset - before))
            continue;
        if (before > start)
            list_add(rt, tokens, string_bytes(text, start, before));
        if (whole_or(call, 2, false))
            list_add(rt, tokens, string_bytes(text, before, offset));
        start = offset;
    }
    if (start < text.length)
        list_add(rt, tokens, string_bytes(text, start, text.length));

    Iterator *iterator = allocate(rt, sizeof(Iterator));
    *iterator = iterator_start(rt, tokens);
    return object_value(T_STRING_TOKENIZER, iterator);
}

static Value tokens_left(const Call *call) {
    const Iterator *iterator = call->self.object;
    uint32_t left = iterator->count - iterator->index;

    return call->result == T_INT ? int_value(left) : boolean_value(left > 0);
}

static Value next_token(const Call *call) {
    return iterator_next(call->rt, call->self.object);
}

static const Member BUILDER[] = {
    {"self new()", new_builder, 0},         {"self new(CharSequence)", new_builder, 0},
    {"self append(def)", append, 0},        {"self appendCodePoint(int)", append_code_point, 0},
    {"self delete(int, int)", replace, 0},  {"self deleteCharAt(int)", replace_char, 0},
    {"self insert(int, def)", insert, 0},   {"self replace(int, int, String)", replace, 0},
    {"self reverse()", reverse, 0},         {"void setCharAt(int, char)", replace_char, 0},
    {"void setLength(int)", set_length, 0}, {0},
};

static const Member JOINER[] = {
    {"self new(CharSequence)", new_joiner, 0},
    {"self new(CharSequence, CharSequence, CharSequence)", new_joiner, 0},
    {"self add(CharSequence?)", joiner_add, 0},
    {"int length()", joiner_length, 0},
    {0},
};

static const Member TOKENIZER[] = {
    {"self new(String)", new_tokenizer, 0},
    {"self new(String, String)", new_tokenizer, 0},
    {"self new(String, String, boolean)", new_tokenizer, 0},
    {"int countTokens()", tokens_left, 0},
    {"boolean hasMoreTokens()", tokens_left, 0},
    {"String nextToken()", next_token, 0},
    {0},
};

static const Behaviour BUILDER_BEHAVIOUR = {.to_string = builder_to_string};
static const Behaviour JOINER_BEHAVIOUR = {.to_string = joiner_to_string};

const Class STRING_BUILDER_CLASSES[] = {
    {T_STRING_BUILDER, T_STRING_BUFFER, BUILDER, &BUILDER_BEHAVIOUR},
    {T_STRING_JOINER, T_STRING_JOINER, JOINER, &JOINER_BEHAVIOUR},
    {T_STRING_TOKENIZER, T_STRING_TOKENIZER, TOKENIZER, NULL},
    {0},
};
