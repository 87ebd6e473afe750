/* The types that a script can name, and how they extend one another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* X(id, name, package, parents...). A type without a package is built in or, from KEY_SET on, unnameable. */
// clang-format off
#define TYPE_LIST(X) \
    X(NULL, "null", "", 0) \
    X(VOID, "void", "", 0) \
    X(BOOLEAN, "boolean", "", 0) \
    X(BYTE, "byte", "", 0) \
    X(SHORT, "short", "", 0) \
    X(CHAR, "char", "", 0) \
    X(INT, "int", "", 0) \
    X(LONG, "long", "", 0) \
    X(FLOAT, "float", "", 0) \
    X(DOUBLE, "double", "", 0) \
    X(BOXED_BOOLEAN, "Boolean", "java.lang", T_COMPARABLE) \
    X(BOXED_BYTE, "Byte", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(BOXED_SHORT, "Short", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(BOXED_CHAR, "Character", "java.lang", T_COMPARABLE) \
    X(BOXED_INT, "Integer", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(BOXED_LONG, "Long", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(BOXED_FLOAT, "Float", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(BOXED_DOUBLE, "Double", "java.lang", T_NUMBER, T_COMPARABLE) \
    X(DEF, "def", "", 0) \
    X(OBJECT, "Object", "java.lang", 0) \
    X(NUMBER, "Number", "java.lang", 0) \
    X(COMPARABLE, "Comparable", "java.lang", 0) \
    X(CHAR_SEQUENCE, "CharSequence", "java.lang", 0) \
    X(STRING, "String", "java.lang", T_CHAR_SEQUENCE, T_COMPARABLE) \
    X(STRING_BUILDER, "StringBuilder", "java.lang", T_CHAR_SEQUENCE) \
    X(STRING_BUFFER, "StringBuffer", "java.lang", T_CHAR_SEQUENCE) \
    X(STRING_JOINER, "StringJoiner", "java.util", 0) \
    X(STRING_TOKENIZER, "StringTokenizer", "java.util", 0) \
    X(MATH, "Math", "java.lang", 0) \
    X(SYSTEM, "System", "java.lang", 0) \
    X(OBJECTS, "Objects", "java.util", 0) \
    X(LOCALE, "Locale", "java.util", 0) \
    X(NORMALIZER, "Normalizer", "java.text", 0) \
    X(UUID, "UUID", "java.util", 0) \
    X(BASE64, "Base64", "java.util", 0) \
    X(BASE64_ENCODER, "Base64.Encoder", "java.util", 0) \
    X(BASE64_DECODER, "Base64.Decoder", "java.util", 0) \
    X(PATTERN, "Pattern", "java.util.regex", 0) \
    X(MATCHER, "Matcher", "java.util.regex", 0) \
    X(BIG_INTEGER, "BigInteger", "java.math", T_NUMBER, T_COMPARABLE) \
    X(BIG_DECIMAL, "BigDecimal", "java.math", T_NUMBER, T_COMPARABLE) \
    X(MATH_CONTEXT, "MathContext", "java.math", 0) \
    X(ITERABLE, "Iterable", "java.lang", 0) \
    X(COLLECTION, "Collection", "java.util", T_ITERABLE) \
    X(LIST, "List", "java.util", T_COLLECTION) \
    X(ARRAY_LIST, "ArrayList", "java.util", T_LIST) \
    X(LINKED_LIST, "LinkedList", "java.util", T_LIST) \
    X(SET, "Set", "java.util", T_COLLECTION) \
    X(HASH_SET, "HashSet", "java.util", T_SET) \
    X(LINKED_HASH_SET, "LinkedHashSet", "java.util", T_HASH_SET) \
    X(TREE_SET, "TreeSet", "java.util", T_SET) \
    X(MAP, "Map", "java.util", 0) \
    X(HASH_MAP, "HashMap", "java.util", T_MAP) \
    X(LINKED_HASH_MAP, "LinkedHashMap", "java.util", T_HASH_MAP) \
    X(TREE_MAP, "TreeMap", "java.util", T_MAP) \
    X(ENTRY, "Map.Entry", "java.util", 0) \
    X(ITERATOR, "Iterator", "java.util", 0) \
    X(LIST_ITERATOR, "ListIterator", "java.util", T_ITERATOR) \
    X(COLLECTIONS, "Collections", "java.util", 0) \
    X(ARRAYS, "Arrays", "java.util", 0) \
    X(OPTIONAL, "Optional", "java.util", 0) \
    X(OPTIONAL_INT, "OptionalInt", "java.util", 0) \
    X(OPTIONAL_LONG, "OptionalLong", "java.util", 0) \
    X(OPTIONAL_DOUBLE, "OptionalDouble", "java.util", 0) \
    X(STREAM, "Stream", "java.util.stream", 0) \
    X(INT_STREAM, "IntStream", "java.util.stream", 0) \
    X(LONG_STREAM, "LongStream", "java.util.stream", 0) \
    X(DOUBLE_STREAM, "DoubleStream", "java.util.stream", 0) \
    X(COLLECTOR, "Collector", "java.util.stream", 0) \
    X(COLLECTORS, "Collectors", "java.util.stream", 0) \
    X(SUPPLIER, "Supplier", "java.util.function", 0) \
    X(FUNCTION, "Function", "java.util.function", 0) \
    X(UNARY_OPERATOR, "UnaryOperator", "java.util.function", T_FUNCTION) \
    X(PREDICATE, "Predicate", "java.util.function", 0) \
    X(CONSUMER, "Consumer", "java.util.function", 0) \
    X(BI_FUNCTION, "BiFunction", "java.util.function", 0) \
    X(BINARY_OPERATOR, "BinaryOperator", "java.util.function", T_BI_FUNCTION) \
    X(BI_PREDICATE, "BiPredicate", "java.util.function", 0) \
    X(BI_CONSUMER, "BiConsumer", "java.util.function", 0) \
    X(COMPARATOR, "Comparator", "java.util", 0) \
    X(ENUM, "Enum", "java.lang", T_COMPARABLE) \
    X(ROUNDING_MODE, "RoundingMode", "java.math", T_ENUM) \
    X(NORMAL_FORM, "Normalizer.Form", "java.text", T_ENUM) \
    X(DAY_OF_WEEK, "DayOfWeek", "java.time", T_ENUM) \
    X(MONTH, "Month", "java.time", T_ENUM) \
    X(CHRONO_UNIT, "ChronoUnit", "java.time.temporal", T_ENUM) \
    X(CHRONO_FIELD, "ChronoField", "java.time.temporal", T_ENUM) \
    X(TEMPORAL_ACCESSOR, "TemporalAccessor", "java.time.temporal", 0) \
    X(TEMPORAL, "Temporal", "java.time.temporal", T_TEMPORAL_ACCESSOR) \
    X(INSTANT, "Instant", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(LOCAL_DATE, "LocalDate", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(LOCAL_TIME, "LocalTime", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(LOCAL_DATE_TIME, "LocalDateTime", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(OFFSET_DATE_TIME, "OffsetDateTime", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(ZONED_DATE_TIME, "ZonedDateTime", "java.time", T_TEMPORAL, T_COMPARABLE) \
    X(TEMPORAL_AMOUNT, "TemporalAmount", "java.time.temporal", 0) \
    X(DURATION, "Duration", "java.time", T_TEMPORAL_AMOUNT, T_COMPARABLE) \
    X(PERIOD, "Period", "java.time", T_TEMPORAL_AMOUNT) \
    X(ZONE_ID, "ZoneId", "java.time", 0) \
    X(ZONE_OFFSET, "ZoneOffset", "java.time", T_ZONE_ID) \
    X(DATE_TIME_FORMATTER, "DateTimeFormatter", "java.time.format", 0) \
    X(DATE, "Date", "java.util", T_COMPARABLE) \
    X(TIME_ZONE, "TimeZone", "java.util", 0) \
    X(DATE_FORMAT, "DateFormat", "java.text", 0) \
    X(SIMPLE_DATE_FORMAT, "SimpleDateFormat", "java.text", T_DATE_FORMAT) \
    X(EXCEPTION, "Exception", "java.lang", 0) \
    X(PARSE_ERROR, "ParseException", "java.text", T_EXCEPTION) \
    X(RUNTIME_ERROR, "RuntimeException", "java.lang", T_EXCEPTION) \
    X(ARITHMETIC_ERROR, "ArithmeticException", "java.lang", T_RUNTIME_ERROR) \
    X(CAST_ERROR, "ClassCastException", "java.lang", T_RUNTIME_ERROR) \
    X(NULL_ERROR, "NullPointerException", "java.lang", T_RUNTIME_ERROR) \
    X(STATE_ERROR, "IllegalStateException", "java.lang", T_RUNTIME_ERROR) \
    X(ARGUMENT_ERROR, "IllegalArgumentException", "java.lang", T_RUNTIME_ERROR) \
    X(NUMBER_FORMAT_ERROR, "NumberFormatException", "java.lang", T_ARGUMENT_ERROR) \
    X(FORMAT_ERROR, "IllegalFormatException", "java.util", T_ARGUMENT_ERROR) \
    X(INDEX_ERROR, "IndexOutOfBoundsException", "java.lang", T_RUNTIME_ERROR) \
    X(ARRAY_INDEX_ERROR, "ArrayIndexOutOfBoundsException", "java.lang", T_INDEX_ERROR) \
    X(STRING_INDEX_ERROR, "StringIndexOutOfBoundsException", "java.lang", T_INDEX_ERROR) \
    X(ARRAY_SIZE_ERROR, "NegativeArraySizeException", "java.lang", T_RUNTIME_ERROR) \
    X(OPERATION_ERROR, "UnsupportedOperationException", "java.lang", T_RUNTIME_ERROR) \
    X(MODIFICATION_ERROR, "ConcurrentModificationException", "java.util", T_RUNTIME_ERROR) \
    X(NO_ELEMENT_ERROR, "NoSuchElementException", "java.util", T_RUNTIME_ERROR) \
    X(DATE_TIME_ERROR, "DateTimeException", "java.time", T_RUNTIME_ERROR) \
    X(DATE_PARSE_ERROR, "DateTimeParseException", "java.time.format", T_DATE_TIME_ERROR) \
    X(TEMPORAL_TYPE_ERROR, "UnsupportedTemporalTypeException", "java.time.temporal", T_DATE_TIME_ERROR) \
    X(ZONE_ERROR, "ZoneRulesException", "java.time.zone", T_DATE_TIME_ERROR) \
    X(KEY_SET, "KeySet", "", T_SET) \
    X(ENTRY_SET, "EntrySet", "", T_SET) \
    X(VALUES, "Values", "", T_COLLECTION) \
    X(LAMBDA, "lambda", "", 0)

/* One of these, plus ARRAY_OF for each dimension. */
typedef uint16_t Type;
enum {
#define X(id, ...) T_##id,
    TYPE_LIST(X)
#undef X
};
// clang-format on

enum {
    ARRAY_OF = 256
};
#define TYPE_COUNT ((Type)(T_LAMBDA + 1))

static inline bool type_is_array(Type type) {
    return type >= ARRAY_OF;
}

static inline bool type_is_primitive(Type type) {
    return type >= T_BOOLEAN && type <= T_DOUBLE;
}

static inline bool type_is_numeric(Type type) {
    return type >= T_BYTE && type <= T_DOUBLE;
}

static inline bool type_is_whole(Type type) {
    return type >= T_BYTE && type <= T_LONG;
}

static inline bool type_is_list(Type type) {
    return type >= T_LIST && type <= T_LINKED_LIST;
}

static inline bool type_is_map(Type type) {
    return type >= T_MAP && type <= T_TREE_MAP;
}

static inline bool type_is_functional(Type type) {
    return type >= T_SUPPLIER && type <= T_COMPARATOR;
}

static inline Type type_boxed(Type type) {
    return type_is_primitive(type) ? type + (T_BOXED_BOOLEAN - T_BOOLEAN) : type;
}

static inline Type type_unboxed(Type type) {
    return type >= T_BOXED_BOOLEAN && type <= T_BOXED_DOUBLE ? type - (T_BOXED_BOOLEAN - T_BOOLEAN) : type;
}

/* Whether a primitive becomes another without a cast. */
static inline bool type_widens(Type from, Type to) {
    return from == to || (type_is_numeric(from) && type_is_numeric(to) && from < to && to != T_CHAR);
}

/* Takes a simple or a qualified name. Gives T_NULL for one that is unknown. */
Type type_find(const char *name, size_t length);

/* Of an array, the name of what it finally holds. */
const char *type_name(Type type);
const char *type_package(Type type);

/* Up to two parents, most specific first, ended by T_NULL. Object is left out. */
const Type *type_parents(Type type);
bool type_extends(Type type, Type ancestor);

/* How many arguments a functional interface takes. */
unsigned type_arity(Type functional);
