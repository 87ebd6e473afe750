/* The classes that scripts can use. Each file lists its members in tables, by their Java signatures:
 *
 *     "String substring(int, int)"      a method
 *     "static int parseInt(String?)"    a static one; an argument may be null only if marked, def or Object
 *     "static int MAX_VALUE"            a constant
 *     "self new(String)"                a constructor; `self` is the class, `primitive` its unboxed form
 *     "varying static long nanoTime()"  its result does not follow from the document
 *     "patterned self new(String)"      a constant String argument goes through Behaviour.check_pattern */
#pragma once

#include "runtime/arithmetic.h"
#include "runtime/function.h"
#include "runtime/iterator.h"
#include "runtime/object.h"

enum {
    MAX_ARGUMENTS = 8
};

/* The arguments have the declared types, and a CharSequence has become a String. */
typedef struct Call {
    Runtime *rt;
    Value self;
    const Value *args;
    unsigned count;
    int variant;
    Type owner;
    Type result;
} Call;

typedef struct Member {
    const char *signature;
    Value (*run)(const Call *call);
    int variant; /* tells apart the members that share a function */
} Member;

/* Each part is optional. equals and compare get two values of the one type. */
typedef struct Behaviour {
    bool immutable;
    const char *const *constants; /* of an enum, ended by NULL */
    bool (*equals)(Runtime *rt, Value a, Value b);
    int32_t (*hash)(Runtime *rt, Value value);
    int32_t (*compare)(Runtime *rt, Value a, Value b);
    Value (*to_string)(Runtime *rt, Value value);
    Value (*to_json)(Runtime *rt, Value value); /* the String that a cluster would write for it */
    void (*check_pattern)(Runtime *rt, Value pattern);
} Behaviour;

/* Gives these members, ended by {0}, to each type from first to last. Either pointer may be NULL. */
typedef struct Class {
    Type first;
    Type last;
    const Member *members;
    const Behaviour *behaviour;
} Class;

/* Each is ended by {0}. */
extern const Class BASE64_CLASSES[], BIG_NUMBER_CLASSES[], BOX_CLASSES[], CHARACTER_CLASSES[],
    COLLECTION_CLASSES[], COLLECTIONS_CLASSES[], COLLECTOR_CLASSES[], DATE_CLASSES[], DURATION_CLASSES[],
    FORMAT_CLASSES[], FORMATTER_CLASSES[], FUNCTION_CLASSES[], LIST_CLASSES[], MAP_CLASSES[], MATH_CLASSES[],
    OBJECT_CLASSES[], OPTIONAL_CLASSES[], REGEX_CLASSES[], STREAM_CLASSES[], STREAM_RESULT_CLASSES[],
    NORMALIZER_CLASSES[], STRING_CLASSES[], STRING_BUILDER_CLASSES[], TEMPORAL_CLASSES[], CALENDAR_CLASSES[],
    TEMPORAL_MATH_CLASSES[], UUID_CLASSES[], ZONE_CLASSES[];

/* A Member with its signature read. */
typedef struct Method {
    char name[32];
    Value (*run)(const Call *call);
    int variant;
    Type owner;
    Type result;
    Type parameters[MAX_ARGUMENTS];
    unsigned count;
    unsigned nullable; /* a bit for each parameter */
    bool is_static;    /* a constructor is too */
    bool is_constant;
    bool varying;
    bool patterned;
} Method;

/* Call before any of the others. */
void library_load(void);

const Method *library_methods(size_t *ret_count);
const Behaviour *behaviour_of(Type type);

/* These give NULL if there is none. An instance method may be inherited. */
const Method *find_method(Type type, const char *name, unsigned count);
const Method *find_static(Type type, const char *name, unsigned count);
const Method *find_constant(Type type, const char *name);

/* Converts the arguments in place. */
Value invoke(Runtime *rt, const Method *method, Value self, Value *args);

/* ---- What one class needs of another ---- */

/* For members that give the receiver, or the variant as an int or an enum's constant. */
Value return_self(const Call *call);
Value return_variant(const Call *call);

static inline Value argument_or(const Call *call, unsigned index, Value otherwise) {
    return index < call->count ? call->args[index] : otherwise;
}

static inline int64_t whole_or(const Call *call, unsigned index, int64_t otherwise) {
    return index < call->count ? call->args[index].whole : otherwise;
}

/* The receiver and then the arguments: what a method and its static twin both take. */
static inline Value operand(const Call *call, unsigned index) {
    if (is_null(call->self))
        return call->args[index];
    return index == 0 ? call->self : call->args[index - 1];
}

/* The value of a Locale. */
enum {
    LOCALE_ROOT,
    LOCALE_ENGLISH,
    LOCALE_US
};

Value optional_new(Runtime *rt, Type type, Value value);
Value stream_over(Runtime *rt, Type type, Value items);
Value collect(Runtime *rt, Value collector, Value items);

/* Of numbers that all have this type. The average of none is null. */
Value sum_of(Runtime *rt, Value numbers, Type type);
Value average_of(Runtime *rt, Value numbers, Type type);

/* The first of the least (-1) or greatest (1) items; false if there are none. */
bool find_extreme(Runtime *rt, Value items, Value comparator, int sign, Value *ret_item);

/* Calls the last argument with an item of the receiver: for a map, with the entry's key and value. */
Value apply_to_item(const Call *call, Value item);

/* Map.getByPath and List.getByPath. */
Value get_by_path(const Call *call);

void random_bytes(Runtime *rt, void *bytes, size_t count);
RxText bytes_of_array(Runtime *rt, Value array);
Value base64_of_bytes(Runtime *rt, Value array);

/* `flags` are the letters after a regex literal. */
Value pattern_new(Runtime *rt, Value source, const char *flags);
bool pattern_test(Runtime *rt, Value pattern, Value text, bool whole);
