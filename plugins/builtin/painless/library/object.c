/* Object, Comparable, Objects, enums, exceptions, Locale and System. */
#include <time.h>

#include "library/library.h"

static Value equals(const Call *call) {
    return boolean_value(value_equals(call->rt, operand(call, 0), operand(call, 1)));
}

static Value hash_code(const Call *call) {
    return int_value(value_hash(call->rt, operand(call, 0)));
}

static Value to_string(const Call *call) {
    if (call->count == 2 && is_null(call->args[0]))
        return call->args[1];
    return value_to_string(call->rt, operand(call, 0));
}

static Value compare_to(const Call *call) {
    return int_value(value_compare(call->rt, call->self, call->args[0]));
}

static Value hash_all(const Call *call) {
    return int_value(value_hash(call->rt, collection_copy(call->rt, T_ARRAY_LIST, call->args[0])));
}

static Value test_null(const Call *call) {
    return boolean_value(is_null(call->args[0]) == call->variant);
}

static Value require_non_null(const Call *call) {
    if (is_null(call->args[0]))
        throw_value(call->rt, exception_new(call->rt, T_NULL_ERROR, argument_or(call, 1, NULL_VALUE)));
    return call->args[0];
}

static Value ordinal(const Call *call) {
    return int_value(call->self.whole);
}

static Value enum_value_of(const Call *call) {
    const char *const *constants = behaviour_of(call->owner)->constants;

    for (int i = 0; constants[i]; i++)
        if (string_is(call->args[0], constants[i]))
            return whole_value(call->owner, i);
    throw_error(call->rt, T_ARGUMENT_ERROR, "No enum constant %s.%s.%.*s", type_package(call->owner),
                type_name(call->owner), TEXT_ARGS(call->args[0]));
}

static Value enum_name(const Call *call) {
    return string_of(behaviour_of(call->self.type)->constants[call->self.whole]);
}

static Value new_exception(const Call *call) {
    return exception_new(call->rt, call->owner, argument_or(call, 0, NULL_VALUE));
}

static Value get_message(const Call *call) {
    return exception_message(call->self);
}

static Value exception_to_string(Runtime *rt, Value exception) {
    Builder text = {0};

    builder_printf(rt, &text, "%s.%s", type_package(exception.type), type_name(exception.type));
    if (!is_null(exception_message(exception))) {
        builder_add_text(rt, &text, ": ");
        builder_add(rt, &text, exception_message(exception));
    }
    return builder_string(&text);
}

static Value locale_to_string(Runtime *rt, Value locale) {
    static const char *const names[] = {"", "en", "en_US"};

    (void)rt;
    return string_of(names[locale.whole]);
}

static Value read_clock(const Call *call) {
    struct timespec now;

    clock_gettime(call->variant, &now);
    int64_t nanoseconds = now.tv_sec * 1000000000 + now.tv_nsec;
    return long_value(call->variant == CLOCK_REALTIME ? nanoseconds / 1000000 : nanoseconds);
}

static const Member OBJECT[] = {
    {"boolean equals(Object)", equals, 0},
    {"int hashCode()", hash_code, 0},
    {"String toString()", to_string, 0},
    {0},
};

static const Member COMPARABLE[] = {{"int compareTo(def)", compare_to, 0}, {0}};

static const Member OBJECTS[] = {
    {"static boolean equals(Object, Object)", equals, 0},
    {"static int hash(Object[])", hash_all, 0},
    {"static int hashCode(Object)", hash_code, 0},
    {"static boolean isNull(Object)", test_null, true},
    {"static boolean nonNull(Object)", test_null, false},
    {"static def requireNonNull(def)", require_non_null, 0},
    {"static def requireNonNull(def, String?)", require_non_null, 0},
    {"static String toString(Object)", to_string, 0},
    {"static String toString(Object, String?)", to_string, 0},
    {0},
};

static const Member BOX[] = {
    {"static int hashCode(primitive)", hash_code, 0},
    {"static String toString(primitive)", to_string, 0},
    {"int compareTo(self)", compare_to, 0},
    {0},
};

static const Member STRING[] = {
    {"static String valueOf(def)", to_string, 0},
    {"int compareTo(String)", compare_to, 0},
    {0},
};

static const Member ENUM[] = {{"String name()", enum_name, 0}, {"int ordinal()", ordinal, 0}, {0}};
static const Member EACH_ENUM[] = {{"static self valueOf(String)", enum_value_of, 0}, {0}};

static const Member EXCEPTION[] = {
    {"String getLocalizedMessage()", get_message, 0},
    {"String getMessage()", get_message, 0},
    {0},
};

static const Member THROWABLE[] = {
    {"self new()", new_exception, 0},
    {"self new(String?)", new_exception, 0},
    {0},
};

/* Only the locales in which letter case, numbers and dates are those of English. */
static const Member LOCALE[] = {
    {"static Locale ROOT", return_variant, LOCALE_ROOT},
    {"static Locale ENGLISH", return_variant, LOCALE_ENGLISH},
    {"static Locale US", return_variant, LOCALE_US},
    {"static Locale getDefault()", return_variant, LOCALE_ENGLISH},
    {0},
};

static const Member SYSTEM[] = {
    {"varying static long currentTimeMillis()", read_clock, CLOCK_REALTIME},
    {"varying static long nanoTime()", read_clock, CLOCK_MONOTONIC},
    {0},
};

static const Behaviour EXCEPTION_BEHAVIOUR = {.to_string = exception_to_string};
static const Behaviour LOCALE_BEHAVIOUR = {
    .immutable = true, .to_string = locale_to_string, .to_json = locale_to_string};

const Class OBJECT_CLASSES[] = {
    {T_OBJECT, T_OBJECT, OBJECT, NULL},
    {T_COMPARABLE, T_COMPARABLE, COMPARABLE, NULL},
    {T_OBJECTS, T_OBJECTS, OBJECTS, NULL},
    {T_BOXED_BOOLEAN, T_BOXED_DOUBLE, BOX, NULL},
    {T_STRING, T_STRING, STRING, NULL},
    {T_ENUM, T_ENUM, ENUM, NULL},
    {T_ROUNDING_MODE, T_CHRONO_FIELD, EACH_ENUM, NULL},
    {T_EXCEPTION, T_EXCEPTION, EXCEPTION, NULL},
    {T_EXCEPTION, T_EXCEPTION, THROWABLE, NULL},
    {T_RUNTIME_ERROR, T_NUMBER_FORMAT_ERROR, THROWABLE, NULL},
    {T_INDEX_ERROR, T_NO_ELEMENT_ERROR, THROWABLE, NULL},
    {T_EXCEPTION, T_ZONE_ERROR, NULL, &EXCEPTION_BEHAVIOUR},
    {T_LOCALE, T_LOCALE, LOCALE, &LOCALE_BEHAVIOUR},
    {T_SYSTEM, T_SYSTEM, SYSTEM, NULL},
    {0},
};
