/* Reads the classes' tables once, and finds and calls their members. */
#include "library/library.h"

#include <assert.h>
#include <pthread.h>

enum {
    MAX_METHODS = 2048
};

static const Class *const FILES[] = {
    OBJECT_CLASSES,         BOX_CLASSES,        CHARACTER_CLASSES, MATH_CLASSES,          STRING_CLASSES,
    STRING_BUILDER_CLASSES, FORMAT_CLASSES,     BASE64_CLASSES,    UUID_CLASSES,          REGEX_CLASSES,
    BIG_NUMBER_CLASSES,     COLLECTION_CLASSES, LIST_CLASSES,      MAP_CLASSES,           COLLECTIONS_CLASSES,
    FUNCTION_CLASSES,       OPTIONAL_CLASSES,   STREAM_CLASSES,    STREAM_RESULT_CLASSES, NORMALIZER_CLASSES,
    COLLECTOR_CLASSES,      TEMPORAL_CLASSES,   CALENDAR_CLASSES,  TEMPORAL_MATH_CLASSES, DURATION_CLASSES,
    ZONE_CLASSES,           FORMATTER_CLASSES,  DATE_CLASSES,
};

/* Methods lie in the order of their owners; those of type t start at first[t]. */
static struct {
    Method methods[MAX_METHODS];
    size_t count;
    size_t first[TYPE_COUNT + 1];
    const Behaviour *behaviours[TYPE_COUNT];
} library;

static bool skip_word(const char **text, const char *word) {
    bool present = strncmp(*text, word, strlen(word)) == 0;

    *text += present ? strlen(word) : 0;
    return present;
}

static Type read_type(const char **text, Type owner) {
    Type type = owner;

    if (skip_word(text, "primitive")) {
        type = type_unboxed(owner);
    } else if (!skip_word(text, "self")) {
        size_t length = strcspn(*text, " ,)[?");
        type = type_find(*text, length);
        *text += length;
    }
    assert(type != T_NULL);
    return skip_word(text, "[]") ? type + ARRAY_OF : type;
}

static Method *add_method(Type owner, const char *name, size_t length) {
    assert(library.count < MAX_METHODS && length < sizeof(library.methods[0].name));
    Method *method = &library.methods[library.count++];

    method->owner = owner;
    memcpy(method->name, name, length);
    return method;
}

static void add_member(Type owner, const Member *member) {
    const char *text = member->signature;
    bool varying = skip_word(&text, "varying ");
    bool patterned = skip_word(&text, "patterned ");
    bool is_static = skip_word(&text, "static ");
    Type result = read_type(&text, owner);
    size_t length = strcspn(++text, "(");
    Method *method = add_method(owner, text, length);

    text += length;
    method->run = member->run;
    method->variant = member->variant;
    method->result = result;
    method->varying = varying;
    method->patterned = patterned;
    method->is_static = is_static || strcmp(method->name, "new") == 0;
    method->is_constant = !skip_word(&text, "(");
    while (*text && *text != ')') {
        Type type = read_type(&text, owner);
        if (skip_word(&text, "?") || type == T_DEF || type == T_OBJECT)
            method->nullable |= 1U << method->count;
        method->parameters[method->count++] = type;
        skip_word(&text, ", ");
    }
}

static void add_class(Type type, const Class *class) {
    for (const Member *member = class->members; member && member->signature; member++)
        add_member(type, member);
    if (!class->behaviour)
        return;
    library.behaviours[type] = class->behaviour;

    const char *const *constants = class->behaviour->constants;
    for (int i = 0; constants && constants[i]; i++) {
        Method *method = add_method(type, constants[i], strlen(constants[i]));
        method->run = return_variant;
        method->variant = i;
        method->result = type;
        method->is_static = method->is_constant = true;
    }
}

static void load(void) {
    for (Type type = 0; type < TYPE_COUNT; type++) {
        for (size_t i = 0; i < COUNT_OF(FILES); i++)
            for (const Class *class = FILES[i]; class->first; class ++)
                if (type >= class->first && type <= class->last)
                    add_class(type, class);
        library.first[type + 1] = library.count;
    }
}

void library_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
}

const Method *library_methods(size_t *ret_count) {
    *ret_count = library.count;
    return library.methods;
}

const Behaviour *behaviour_of(Type type) {
    static const Behaviour none = {0};

    return type < TYPE_COUNT && library.behaviours[type] ? library.behaviours[type] : &none;
}

static const Method *find_own(Type type, const char *name, unsigned count, bool is_static, bool is_constant) {
    if (type_is_array(type))
        return NULL;
    for (size_t i = library.first[type]; i < library.first[type + 1]; i++) {
        const Method *method = &library.methods[i];
        if (method->name[0] == name[0] && method->count == count && method->is_static == is_static &&
            method->is_constant == is_constant && strcmp(method->name, name) == 0)
            return method;
    }
    return NULL;
}

static const Method *find_inherited(Type type, const char *name, unsigned count) {
    const Method *method = find_own(type, name, count, false, false);

    for (const Type *parent = type_parents(type); *parent && !method; parent++)
        method = find_inherited(*parent, name, count);
    for (Type interface = T_SUPPLIER; type == T_LAMBDA && type_is_functional(interface) && !method;
         interface++)
        method = find_own(interface, name, count, false, false);
    return method;
}

const Method *find_method(Type type, const char *name, unsigned count) {
    const Method *method = find_inherited(type_boxed(type), name, count);

    return method ? method : find_own(T_OBJECT, name, count, false, false);
}

const Method *find_static(Type type, const char *name, unsigned count) {
    return find_own(type, name, count, true, false);
}

const Method *find_constant(Type type, const char *name) {
    return find_own(type, name, 0, true, true);
}

Value invoke(Runtime *rt, const Method *method, Value self, Value *args) {
    for (unsigned i = 0; i < method->count; i++) {
        Type type = method->parameters[i];
        if (args[i].type == type || type == T_DEF || (type == T_CHAR_SEQUENCE && args[i].type == T_STRING))
            continue;
        if (is_null(args[i]) && !(method->nullable & (1U << i)))
            throw_null(rt);
        args[i] = cast_value(rt, args[i], type, false);
        if (type == T_CHAR_SEQUENCE)
            args[i] = value_to_string(rt, args[i]);
    }
    spend(rt, 1);
    return method->run(
        &(Call){rt, self, args, method->count, method->variant, method->owner, method->result});
}

Value return_self(const Call *call) {
    return call->self;
}

Value return_variant(const Call *call) {
    return whole_value(type_unboxed(call->result), call->variant);
}
