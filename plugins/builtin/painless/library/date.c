/* java.util.Date, whose object is its milliseconds, and SimpleDateFormat. Their default zone is UTC. */
#include "library/date_pattern.h"

static int64_t *milli_of(Value date) {
    return date.object;
}

static Value date_new(Runtime *rt, int64_t milli) {
    return object_value(T_DATE, COPY(rt, milli));
}

static Value new_date(const Call *call) {
    if (call->count)
        return date_new(call->rt, call->args[0].whole);
    return date_new(call->rt,
                    invoke(call->rt, find_static(T_SYSTEM, "currentTimeMillis", 0), NULL_VALUE, NULL).whole);
}

static Value from_instant(const Call *call) {
    return date_new(call->rt, epoch_milli(call->rt, moment_of(call->args[0])));
}

static Value clone(const Call *call) {
    return date_new(call->rt, *milli_of(call->self));
}

static Value get_time(const Call *call) {
    return long_value(*milli_of(call->self));
}

static Value set_time(const Call *call) {
    *milli_of(call->self) = call->args[0].whole;
    return NULL_VALUE;
}

static int32_t compare(Runtime *rt, Value a, Value b) {
    (void)rt;
    return ORDER_OF(*milli_of(a), *milli_of(b));
}

static Value is_in_order(const Call *call) {
    return boolean_value(compare(call->rt, call->self, call->args[0]) == call->variant);
}

static bool equals(Runtime *rt, Value a, Value b) {
    return compare(rt, a, b) == 0;
}

static int32_t hash(Runtime *rt, Value date) {
    (void)rt;
    return long_hash(*milli_of(date));
}

static DatePattern *format_new(Runtime *rt, Value source, int64_t locale) {
    DatePattern *pattern = date_pattern_compile(rt, source, DIALECT_LEGACY, locale);

    pattern->zone = &UTC_OFFSET;
    return pattern;
}

static Value print(Runtime *rt, const DatePattern *pattern, int64_t milli) {
    check_gregorian(rt, instant_at_milli(milli));
    return date_print(rt, pattern, instant_at_milli(milli));
}

static Value to_string(Runtime *rt, Value date) {
    return print(rt, format_new(rt, string_of("EEE MMM dd HH:mm:ss 'UTC' y"), LOCALE_ENGLISH),
                 *milli_of(date));
}

static Value to_json(Runtime *rt, Value date) {
    return moment_to_json(rt, moment_value(rt, T_INSTANT, instant_at_milli(*milli_of(date))));
}

static Value new_format(const Call *call) {
    return object_value(T_SIMPLE_DATE_FORMAT,
                        format_new(call->rt, call->args[0], whole_or(call, 1, LOCALE_ENGLISH)));
}

static void check_pattern(Runtime *rt, Value source) {
    format_new(rt, source, LOCALE_ENGLISH);
}

static Value format(const Call *call) {
    Value date = call->args[0];

    if (date.type != T_DATE && !is_instance(date, T_NUMBER))
        throw_error(call->rt, T_ARGUMENT_ERROR, "Cannot format given Object as a Date");
    return print(call->rt, call->self.object,
                 date.type == T_DATE ? *milli_of(date) : number_convert(call->rt, date, T_LONG).whole);
}

static Value parse(const Call *call) {
    return date_new(call->rt, date_parse_legacy(call->rt, call->self.object, call->args[0]));
}

static Value set_lenient(const Call *call) {
    ((DatePattern *)call->self.object)->lenient = call->args[0].whole;
    return NULL_VALUE;
}

static Value set_time_zone(const Call *call) {
    ((DatePattern *)call->self.object)->zone = call->args[0].object;
    return NULL_VALUE;
}

static Value to_pattern(const Call *call) {
    return ((DatePattern *)call->self.object)->source;
}

static const Member DATE[] = {
    {"varying self new()", new_date, 0},
    {"self new(long)", new_date, 0},
    {"static Date from(Instant)", from_instant, 0},
    {"boolean after(Date)", is_in_order, 1},
    {"boolean before(Date)", is_in_order, -1},
    {"def clone()", clone, 0},
    {"long getTime()", get_time, 0},
    {"void setTime(long)", set_time, 0},
    {0},
};

static const Member DATE_FORMAT[] = {
    {"String format(Object)", format, 0},
    {"Date parse(String)", parse, 0},
    {"void setLenient(boolean)", set_lenient, 0},
    {"void setTimeZone(TimeZone)", set_time_zone, 0},
    {0},
};

static const Member SIMPLE_DATE_FORMAT[] = {
    {"patterned self new(String)", new_format, 0},
    {"patterned self new(String, Locale)", new_format, 0},
    {"String toPattern()", to_pattern, 0},
    {0},
};

static const Behaviour DATE_BEHAVIOUR = {
    .equals = equals, .hash = hash, .compare = compare, .to_string = to_string, .to_json = to_json};
static const Behaviour FORMAT_BEHAVIOUR = {.check_pattern = check_pattern};

const Class DATE_CLASSES[] = {
    {T_DATE, T_DATE, DATE, &DATE_BEHAVIOUR},
    {T_DATE_FORMAT, T_DATE_FORMAT, DATE_FORMAT, NULL},
    {T_SIMPLE_DATE_FORMAT, T_SIMPLE_DATE_FORMAT, SIMPLE_DATE_FORMAT, &FORMAT_BEHAVIOUR},
    {0},
};
