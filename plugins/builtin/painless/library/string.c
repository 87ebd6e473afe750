/* String and CharSequence, with what a StringBuilder reads in the same way. */
#include <unicode/uchar.h>

#include "library/library.h"
#include "runtime/number_text.h"

static Value text_of(const Call *call) {
    return call->self.type == T_STRING ? call->self : value_to_string(call->rt, call->self);
}

static Value length(const Call *call) {
    return int_value(string_length(call->rt, text_of(call)));
}

static Value is_empty(const Call *call) {
    return boolean_value(call->self.length == 0);
}

static Value char_at(const Call *call) {
    return whole_value(T_CHAR, string_unit(call->rt, text_of(call), call->args[0].whole));
}

static Value code_point_at(const Call *call) {
    Value text = text_of(call);
    int64_t index = call->args[0].whole;
    uint32_t unit = string_unit(call->rt, text, index);
    uint32_t next = index + 1 < string_length(call->rt, text) ? string_unit(call->rt, text, index + 1) : 0;

    return int_value(U16_IS_LEAD(unit) && U16_IS_TRAIL(next) ? U16_GET_SUPPLEMENTARY(unit, next) : unit);
}

static Value substring(const Call *call) {
    Value text = text_of(call);

    return string_slice(call->rt, text, call->args[0].whole,
                        whole_or(call, 1, string_length(call->rt, text)));
}

static Value code_points_of(Runtime *rt, Value text) {
    Value items = list_new(rt, T_ARRAY_LIST);

    for (uint32_t offset = 0; offset < text.length;)
        list_add(rt, items, int_value(next_code_point(text, &offset)));
    return items;
}

static Value units_of(Runtime *rt, Value text, Type type) {
    Value items = array_new(rt, type + ARRAY_OF, string_length(rt, text));
    List *array = items.object;

    for (uint32_t i = 0; i < array->count; i++)
        array->items[i].whole = string_unit(rt, text, i);
    return items;
}

static Value code_point_count(const Call *call) {
    return int_value(collection_size(call->rt, code_points_of(call->rt, substring(call))));
}

static Value code_points(const Call *call) {
    return stream_over(call->rt, T_INT_STREAM, code_points_of(call->rt, text_of(call)));
}

static Value chars(const Call *call) {
    return stream_over(call->rt, T_INT_STREAM, units_of(call->rt, text_of(call), T_INT));
}

static Value to_char_array(const Call *call) {
    return units_of(call->rt, call->self, T_CHAR);
}

static Value copy_value_of(const Call *call) {
    return call->count ? value_join(call->rt, call->args[0], string_of("")) : string_of("");
}

static Value index_of(const Call *call) {
    return int_value(string_find(call->rt, text_of(call), call->args[0], whole_or(call, 1, 0)));
}

static Value last_index_of(const Call *call) {
    return int_value(string_find_last(call->rt, text_of(call), call->args[0], whole_or(call, 1, INT32_MAX)));
}

static Value contains(const Call *call) {
    return boolean_value(index_of(call).whole >= 0);
}

static bool has_at(Runtime *rt, Value text, Value part, int64_t from) {
    int64_t to = from + string_length(rt, part);

    return from >= 0 && to <= string_length(rt, text) &&
           value_equals(rt, string_slice(rt, text, from, to), part);
}

static Value starts_with(const Call *call) {
    return boolean_value(has_at(call->rt, call->self, call->args[0], whole_or(call, 1, 0)));
}

static Value ends_with(const Call *call) {
    int64_t from = (int64_t)string_length(call->rt, call->self) - string_length(call->rt, call->args[0]);

    return boolean_value(has_at(call->rt, call->self, call->args[0], from));
}

static Value content_equals(const Call *call) {
    return boolean_value(value_equals(call->rt, call->self, call->args[0]));
}

static int32_t folded(Value text, uint32_t *offset) {
    return u_tolower(u_toupper((UChar32)next_code_point(text, offset)));
}

static Value compare_ignoring_case(const Call *call) {
    Value a = call->self;
    Value b = call->args[0];

    for (uint32_t i = 0, j = 0; i < a.length && j < b.length;) {
        int32_t difference = folded(a, &i) - folded(b, &j);
        spend(call->rt, 1);
        if (difference)
            return int_value(difference);
    }
    return int_value(string_length(call->rt, a) - string_length(call->rt, b));
}

static Value equals_ignoring_case(const Call *call) {
    return boolean_value(!is_null(call->args[0]) && compare_ignoring_case(call).whole == 0);
}

static Value concat(const Call *call) {
    return string_concat(call->rt, call->self, call->args[0]);
}

static Value trim(const Call *call) {
    spend(call->rt, call->self.length / BYTES_PER_STEP);
    return trim_controls(call->self);
}

static Value change_case(const Call *call) {
    return string_from_host(
        call->rt, rx_change_case(call->rt->host, string_to_host(call->self), (RxCase)call->variant));
}

/* Cuts at most `cuts` times. An empty separator lies before each unit and at the end. */
static Value split(Runtime *rt, Value text, Value separator, int64_t cuts) {
    Value parts = list_new(rt, T_STRING + ARRAY_OF);
    int32_t size = string_length(rt, separator);
    int32_t total = string_length(rt, text);
    int32_t from = 0;

    for (int32_t search = 0, found; cuts > 0 && search <= total; cuts--, search = from + (size == 0)) {
        found = string_find(rt, text, separator, search);
        if (found < 0)
            break;
        list_add(rt, parts, string_slice(rt, text, from, found));
        from = found + size;
    }
    list_add(rt, parts, string_slice(rt, text, from, total));
    return parts;
}

static Value replace(const Call *call) {
    return value_join(call->rt, split(call->rt, call->self, call->args[0], INT64_MAX), call->args[1]);
}

static Value split_on_token(const Call *call) {
    int64_t limit = whole_or(call, 1, 0);

    if (is_null(call->args[0]) || call->args[0].length == 0)
        return split(call->rt, call->self, call->self, 0);
    return split(call->rt, call->self, call->args[0], limit > 0 ? limit - 1 : INT64_MAX);
}

static Value join(const Call *call) {
    FOR_EACH (call->rt, item, call->args[1])
        coerce(call->rt, item, T_CHAR_SEQUENCE);
    return value_join(call->rt, call->args[1], call->args[0]);
}

static Value digest(const Call *call) {

    Runtime *rt = call->rt;
    RxText bytes = rx_digest(rt->host, call->variant == 1 ? "sha1" : "sha256", string_encode(rt, call->self));
    return string_from_host(rt, rx_hex(rt->host, bytes));
}

static const Member CHAR_SEQUENCE[] = {
    {"char charAt(int)", char_at, 0},
    {"IntStream chars()", chars, 0},
    {"IntStream codePoints()", code_points, 0},
    {"int length()", length, 0},
    {"CharSequence subSequence(int, int)", substring, 0},
    {0},
};

static const Member STRING_OR_BUILDER[] = {
    {"int codePointAt(int)", code_point_at, 0},
    {"int codePointCount(int, int)", code_point_count, 0},
    {"int indexOf(String)", index_of, 0},
    {"int indexOf(String, int)", index_of, 0},
    {"int lastIndexOf(String)", last_index_of, 0},
    {"int lastIndexOf(String, int)", last_index_of, 0},
    {"String substring(int)", substring, 0},
    {"String substring(int, int)", substring, 0},
    {0},
};

static const Member STRING[] = {
    {"self new()", copy_value_of, 0},
    {"static String copyValueOf(char[])", copy_value_of, 0},
    {"static String join(CharSequence, Iterable)", join, 0},
    {"int compareToIgnoreCase(String)", compare_ignoring_case, 0},
    {"String concat(String)", concat, 0},
    {"boolean contains(CharSequence)", contains, 0},
    {"boolean contentEquals(CharSequence)", content_equals, 0},
    {"boolean endsWith(String)", ends_with, 0},
    {"boolean equalsIgnoreCase(String?)", equals_ignoring_case, 0},
    {"boolean isEmpty()", is_empty, 0},
    {"String replace(CharSequence, CharSequence)", replace, 0},
    {"String sha1()", digest, 1},
    {"String sha256()", digest, 256},
    {"String[] splitOnToken(String?)", split_on_token, 0},
    {"String[] splitOnToken(String?, int)", split_on_token, 0},
    {"boolean startsWith(String)", starts_with, 0},
    {"boolean startsWith(String, int)", starts_with, 0},
    {"char[] toCharArray()", to_char_array, 0},
    {"String toLowerCase()", change_case, RX_LOWER},
    {"String toLowerCase(Locale)", change_case, RX_LOWER},
    {"String toUpperCase()", change_case, RX_UPPER},
    {"String toUpperCase(Locale)", change_case, RX_UPPER},
    {"String trim()", trim, 0},
    {0},
};

const Class STRING_CLASSES[] = {
    {T_CHAR_SEQUENCE, T_CHAR_SEQUENCE, CHAR_SEQUENCE, NULL},
    {T_STRING, T_STRING_BUFFER, STRING_OR_BUILDER, NULL},
    {T_STRING, T_STRING, STRING, NULL},
    {0},
};
