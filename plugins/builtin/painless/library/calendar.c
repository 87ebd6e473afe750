/* The fields of a moment, and the enums that go with them. */
#include "library/moment.h"

const char *const MONTH_NAMES[] = {"JANUARY", "FEBRUARY",  "MARCH",   "APRIL",    "MAY",      "JUNE", "JULY",
                                   "AUGUST",  "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER", NULL};
const char *const DAY_NAMES[] = {"MONDAY", "TUESDAY",  "WEDNESDAY", "THURSDAY",
                                 "FRIDAY", "SATURDAY", "SUNDAY",    NULL};

static const char *const FIELD_NAMES[] = {
    "NANO_OF_SECOND",
    "MICRO_OF_SECOND",
    "MILLI_OF_SECOND",
    "SECOND_OF_MINUTE",
    "SECOND_OF_DAY",
    "MINUTE_OF_HOUR",
    "MINUTE_OF_DAY",
    "HOUR_OF_DAY",
    "DAY_OF_WEEK",
    "DAY_OF_MONTH",
    "DAY_OF_YEAR",
    "EPOCH_DAY",
    "MONTH_OF_YEAR",
    "YEAR",
    "INSTANT_SECONDS",
    "OFFSET_SECONDS",
    NULL,
};

/* A field of the time of day counts `unit`s: of nanoseconds within a second, and otherwise of seconds. */
static const struct {
    const char *label;
    unsigned needs;
    int64_t lowest;
    int64_t highest;
    int64_t unit;
} FIELDS[] = {
    {"NanoOfSecond", HAS_TIME | HAS_INSTANT, 0, 999999999, 1},
    {"MicroOfSecond", HAS_TIME | HAS_INSTANT, 0, 999999, 1000},
    {"MilliOfSecond", HAS_TIME | HAS_INSTANT, 0, 999, 1000000},
    {"SecondOfMinute", HAS_TIME, 0, 59, 1},
    {"SecondOfDay", HAS_TIME, 0, 86399, 1},
    {"MinuteOfHour", HAS_TIME, 0, 59, 60},
    {"MinuteOfDay", HAS_TIME, 0, 1439, 60},
    {"HourOfDay", HAS_TIME, 0, 23, 3600},
    {"DayOfWeek", HAS_DATE, 1, 7, RX_SECONDS_PER_DAY},
    {"DayOfMonth", HAS_DATE, 1, 31, 0},
    {"DayOfYear", HAS_DATE, 1, 366, 0},
    {"EpochDay", HAS_DATE, -365243219162, 365241780471, RX_SECONDS_PER_DAY},
    {"MonthOfYear", HAS_DATE, 1, 12, 0},
    {"Year", HAS_DATE, -MAX_YEAR, MAX_YEAR, 0},
    {"InstantSeconds", HAS_INSTANT, INT64_MIN, INT64_MAX, 1},
    {"OffsetSeconds", HAS_OFFSET, -64800, 64800, 0},
};

int64_t check_field(Runtime *rt, Field field, int64_t value) {
    if (value < FIELDS[field].lowest || value > FIELDS[field].highest)
        throw_error(rt, T_DATE_TIME_ERROR, "Invalid value for %s (valid values %ld - %s%ld): %ld",
                    FIELDS[field].label, (long)FIELDS[field].lowest,
                    field == DAY_OF_MONTH  ? "28/"
                    : field == DAY_OF_YEAR ? "365/"
                                           : "",
                    (long)FIELDS[field].highest, (long)value);
    return value;
}

int64_t checked_days(Runtime *rt, RxDay date) {
    check_field(rt, YEAR, date.year);
    check_field(rt, MONTH_OF_YEAR, date.month);
    if (check_field(rt, DAY_OF_MONTH, date.day) <= rx_month_length(date))
        return rx_count_days(date);
    if (date.day == 29)
        throw_error(rt, T_DATE_TIME_ERROR, "Invalid date 'February 29' as '%ld' is not a leap year",
                    (long)date.year);
    throw_error(rt, T_DATE_TIME_ERROR, "Invalid date '%s %ld'", MONTH_NAMES[date.month - 1], (long)date.day);
}

int64_t field_of(Runtime *rt, Moment moment, Field field) {
    if (!(moment.parts & FIELDS[field].needs))
        throw_error(rt, T_TEMPORAL_TYPE_ERROR, "Unsupported field: %s", FIELDS[field].label);
    if (field <= MILLI_OF_SECOND)
        return moment.nano / FIELDS[field].unit;
    if (field <= HOUR_OF_DAY)
        return second_of_day(moment) / FIELDS[field].unit % (FIELDS[field].highest + 1);
    if (field >= INSTANT_SECONDS)
        return field == INSTANT_SECONDS ? epoch_second(moment) : moment.offset;

    int64_t days = epoch_day(moment);
    if (field == DAY_OF_WEEK || field == EPOCH_DAY)
        return field == EPOCH_DAY ? days : rx_weekday(days);
    if (field == DAY_OF_YEAR)
        return rx_day_of_year(days);
    RxDay date = rx_day_at(days);
    return field == YEAR ? date.year : field == MONTH_OF_YEAR ? date.month : date.day;
}

static Field field_in(const Call *call, unsigned field_arguments) {
    return (Field)(call->count == field_arguments ? call->args[0].whole : call->variant);
}

static Value get(const Call *call) {
    Field field = field_in(call, 1);
    int64_t value = field_of(call->rt, moment_of(call->self), field);

    if (call->result == T_INT && (field == EPOCH_DAY || field == INSTANT_SECONDS))
        throw_error(call->rt, T_TEMPORAL_TYPE_ERROR,
                    "Invalid field '%s' for get() method, use getLong() instead", FIELDS[field].label);
    return whole_value(call->result, type_is_whole(call->result) ? value : value - 1);
}

/* A new month or year keeps the day if it can. */
static int64_t days_with(Runtime *rt, RxDay date, Field field, int64_t value) {
    if (field == DAY_OF_YEAR && value == 366 && rx_month_length((RxDay){date.year, 2, 1}) == 28)
        throw_error(rt, T_DATE_TIME_ERROR, "Invalid date 'DayOfYear 366' as '%ld' is not a leap year",
                    (long)date.year);
    if (field == DAY_OF_YEAR)
        return rx_count_days((RxDay){date.year, 1, value});
    *(field == YEAR ? &date.year : field == MONTH_OF_YEAR ? &date.month : &date.day) = value;
    if (field != DAY_OF_MONTH && date.day > rx_month_length(date))
        date.day = rx_month_length(date);
    return checked_days(rt, date);
}

static Value with(const Call *call) {
    Runtime *rt = call->rt;
    Moment moment = moment_of(call->self);
    Field field = field_in(call, 2);
    int64_t old = field_of(rt, moment, field);
    int64_t value = check_field(rt, field, call->args[call->count - 1].whole);

    if (field >= INSTANT_SECONDS)
        refuse(rt, "with(ChronoField.%s) is not supported", FIELD_NAMES[field]);
    if (field <= MILLI_OF_SECOND)
        moment.nano = (int32_t)(value * FIELDS[field].unit);
    else if (FIELDS[field].unit)
        moment.local += (value - old) * FIELDS[field].unit;
    else
        moment.local = days_with(rt, rx_day_at(epoch_day(moment)), field, value) * RX_SECONDS_PER_DAY +
                       second_of_day(moment);
    return moment_value(rt, call->self.type, moment_resolve(rt, moment));
}

static Value is_supported(const Call *call) {
    return boolean_value(moment_of(call->self).parts & FIELDS[call->args[0].whole].needs);
}

/* The variant is MONTH_OF_YEAR or YEAR. */
static Value length_of(const Call *call) {
    RxDay date = rx_day_at(epoch_day(moment_of(call->self)));
    int64_t february = rx_month_length((RxDay){date.year, 2, 1});

    if (call->result == T_BOOLEAN)
        return boolean_value(february == 29);
    return int_value(call->variant == YEAR ? 337 + february : rx_month_length(date));
}

static Value number_of(const Call *call) {
    return int_value(call->self.whole + 1);
}

static Value of_number(const Call *call) {
    Field field = call->owner == T_MONTH ? MONTH_OF_YEAR : DAY_OF_WEEK;

    return whole_value(call->owner, check_field(call->rt, field, call->args[0].whole) - 1);
}

static Value field_to_string(Runtime *rt, Value field) {
    (void)rt;
    return string_of(FIELDS[field.whole].label);
}

static const Member ANY_MOMENT[] = {
    {"int get(ChronoField)", get, 0},
    {"long getLong(ChronoField)", get, 0},
    {"boolean isSupported(ChronoField)", is_supported, 0},
    {0},
};

static const Member EVERY_TEMPORAL[] = {{"self with(ChronoField, long)", with, 0}, {0}};

static const Member DATED[] = {
    {"int getDayOfMonth()", get, DAY_OF_MONTH},
    {"DayOfWeek getDayOfWeek()", get, DAY_OF_WEEK},
    {"int getDayOfYear()", get, DAY_OF_YEAR},
    {"Month getMonth()", get, MONTH_OF_YEAR},
    {"int getMonthValue()", get, MONTH_OF_YEAR},
    {"int getYear()", get, YEAR},
    {"self withDayOfMonth(int)", with, DAY_OF_MONTH},
    {"self withDayOfYear(int)", with, DAY_OF_YEAR},
    {"self withMonth(int)", with, MONTH_OF_YEAR},
    {"self withYear(int)", with, YEAR},
    {0},
};

static const Member TIMED[] = {
    {"int getHour()", get, HOUR_OF_DAY},
    {"int getMinute()", get, MINUTE_OF_HOUR},
    {"int getNano()", get, NANO_OF_SECOND},
    {"int getSecond()", get, SECOND_OF_MINUTE},
    {"self withHour(int)", with, HOUR_OF_DAY},
    {"self withMinute(int)", with, MINUTE_OF_HOUR},
    {"self withSecond(int)", with, SECOND_OF_MINUTE},
    {0},
};

/* Painless leaves this out of LocalDateTime. */
static const Member WITH_NANO[] = {{"self withNano(int)", with, NANO_OF_SECOND}, {0}};

static const Member INSTANT[] = {
    {"long getEpochSecond()", get, INSTANT_SECONDS},
    {"int getNano()", get, NANO_OF_SECOND},
    {0},
};

static const Member LOCAL_DATE[] = {
    {"boolean isLeapYear()", length_of, YEAR},
    {"int lengthOfMonth()", length_of, MONTH_OF_YEAR},
    {"int lengthOfYear()", length_of, YEAR},
    {"long toEpochDay()", get, EPOCH_DAY},
    {0},
};

static const Member LOCAL_TIME[] = {{"int toSecondOfDay()", get, SECOND_OF_DAY}, {0}};
static const Member WITH_OFFSET[] = {{"long toEpochSecond()", get, INSTANT_SECONDS}, {0}};
static const Member ZONED[] = {{"DayOfWeek getDayOfWeekEnum()", get, DAY_OF_WEEK}, {0}};
static const Member NUMBERED[] = {
    {"static self of(int)", of_number, 0}, {"int getValue()", number_of, 0}, {0}};

static const Behaviour DAY_BEHAVIOUR = {.constants = DAY_NAMES};
static const Behaviour MONTH_BEHAVIOUR = {.constants = MONTH_NAMES};
static const Behaviour FIELD_BEHAVIOUR = {.constants = FIELD_NAMES, .to_string = field_to_string};

const Class CALENDAR_CLASSES[] = {
    {T_TEMPORAL_ACCESSOR, T_TEMPORAL_ACCESSOR, ANY_MOMENT, NULL},
    {T_INSTANT, T_ZONED_DATE_TIME, EVERY_TEMPORAL, NULL},
    {T_LOCAL_DATE, T_LOCAL_DATE, DATED, NULL},
    {T_LOCAL_DATE_TIME, T_ZONED_DATE_TIME, DATED, NULL},
    {T_LOCAL_TIME, T_ZONED_DATE_TIME, TIMED, NULL},
    {T_LOCAL_TIME, T_LOCAL_TIME, WITH_NANO, NULL},
    {T_OFFSET_DATE_TIME, T_ZONED_DATE_TIME, WITH_NANO, NULL},
    {T_INSTANT, T_INSTANT, INSTANT, NULL},
    {T_LOCAL_DATE, T_LOCAL_DATE, LOCAL_DATE, NULL},
    {T_LOCAL_TIME, T_LOCAL_TIME, LOCAL_TIME, NULL},
    {T_OFFSET_DATE_TIME, T_ZONED_DATE_TIME, WITH_OFFSET, NULL},
    {T_ZONED_DATE_TIME, T_ZONED_DATE_TIME, ZONED, NULL},
    {T_DAY_OF_WEEK, T_DAY_OF_WEEK, NUMBERED, &DAY_BEHAVIOUR},
    {T_MONTH, T_MONTH, NUMBERED, &MONTH_BEHAVIOUR},
    {T_CHRONO_FIELD, T_CHRONO_FIELD, NULL, &FIELD_BEHAVIOUR},
    {0},
};
