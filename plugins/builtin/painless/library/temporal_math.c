/* Adding to moments and measuring between them, with ChronoUnit. */
#include "library/moment.h"

static const char *const UNIT_NAMES[] = {"NANOS",     "MICROS", "MILLIS", "SECONDS", "MINUTES", "HOURS",
                                         "HALF_DAYS", "DAYS",   "WEEKS",  "MONTHS",  "YEARS",   NULL};
static const char *const UNIT_LABELS[] = {"Nanos",    "Micros", "Millis", "Seconds", "Minutes", "Hours",
                                          "HalfDays", "Days",   "Weeks",  "Months",  "Years"};

int64_t nanos_in(Unit unit) {
    static const int64_t seconds[] = {
        [SECONDS] = 1, [MINUTES] = 60, [HOURS] = 3600, [HALF_DAYS] = 43200, [DAYS] = 86400, [WEEKS] = 604800};

    return unit >= SECONDS  ? seconds[unit] * NANOS_PER_SECOND
           : unit == MILLIS ? NANOS_PER_MILLI
           : unit           ? 1000
                            : 1;
}

void check_unit(Runtime *rt, unsigned parts, Unit unit) {
    bool of_instant = (parts & HAS_INSTANT) && unit <= DAYS;

    if (!of_instant && !(parts & (unit < DAYS ? HAS_TIME : HAS_DATE)))
        throw_error(rt, T_TEMPORAL_TYPE_ERROR, "Unsupported unit: %s", UNIT_LABELS[unit]);
}

static int64_t in_range(Runtime *rt, Nanos number, int64_t limit) {
    if (number > limit || number < -limit)
        throw_error(rt, T_DATE_TIME_ERROR, "the date is out of range");
    return (int64_t)number;
}

/* Days and more move the wall clock; less moves the instant. */
Moment moment_plus(Runtime *rt, Moment moment, int64_t amount, Unit unit) {
    check_unit(rt, moment.parts, unit);
    if (unit >= MONTHS) {
        RxDay date = rx_day_at(epoch_day(moment));
        date.month += in_range(rt, (Nanos)amount * (unit == YEARS ? 12 : 1), INT64_C(24) * MAX_YEAR);
        if (date.day > rx_month_length(date))
            date.day = rx_month_length(date);
        moment.local = rx_count_days(date) * RX_SECONDS_PER_DAY + second_of_day(moment);
        return moment_resolve(rt, moment);
    }

    Nanos total = (Nanos)amount * nanos_in(unit) + moment.nano;
    moment.nano = (int32_t)rx_floor_modulo((int64_t)(total % NANOS_PER_SECOND), NANOS_PER_SECOND);
    moment.local += in_range(rt, (total - moment.nano) / NANOS_PER_SECOND, INT64_MAX / 64);
    if (unit >= DAYS)
        return moment_resolve(rt, moment);
    return moment.zone ? moment_in_zone(rt, moment, moment.zone) : moment;
}

/* The end as the start would see it: of its type and in its zone. */
static Moment aligned(Runtime *rt, Value from, Value to) {
    Moment start = moment_of(from);
    Moment end = moment_of(moment_value(rt, from.type, moment_of(to)));

    if (start.parts & HAS_OFFSET)
        end = moment_in_zone(rt, end, start.zone ? start.zone : zone_of_offset(rt, start.offset));
    return end;
}

Nanos nanos_between(Runtime *rt, Value from, Value to) {
    Moment start = moment_of(from);
    Moment end = aligned(rt, from, to);

    check_unit(rt, start.parts, SECONDS);
    return (Nanos)(epoch_second(end) - epoch_second(start)) * NANOS_PER_SECOND + end.nano - start.nano;
}

int64_t months_between(Moment from, Moment to) {
    int64_t first = epoch_day(from);
    int64_t last = epoch_day(to);
    int64_t later = (second_of_day(to) - second_of_day(from)) * NANOS_PER_SECOND + to.nano - from.nano;

    /* A last day that is not over does not count. */
    last += (last < first && later > 0) - (last > first && later < 0);
    RxDay a = rx_day_at(first);
    RxDay b = rx_day_at(last);
    return (((b.year - a.year) * 12 + b.month - a.month) * 32 + b.day - a.day) / 32;
}

static Value between(Runtime *rt, Value from, Value to, Unit unit) {
    Moment start = moment_of(from);
    Moment end = aligned(rt, from, to);

    check_unit(rt, start.parts, unit);
    if (unit >= MONTHS)
        return long_value(months_between(start, end) / (unit == YEARS ? 12 : 1));

    Nanos on_the_clock = (Nanos)(end.local - start.local) * NANOS_PER_SECOND + end.nano - start.nano;
    return exact_long(rt, (unit >= DAYS ? on_the_clock : nanos_between(rt, from, to)) / nanos_in(unit));
}

Value exact_long(Runtime *rt, Nanos number) {
    if (number != (int64_t)number)
        throw_error(rt, T_ARITHMETIC_ERROR, "long overflow");
    return long_value((int64_t)number);
}

static Value until(const Call *call) {
    return between(call->rt, call->self, call->args[0], (Unit)call->args[1].whole);
}

static Value unit_between(const Call *call) {
    return between(call->rt, call->args[0], call->args[1], (Unit)call->self.whole);
}

static Value shift(const Call *call, int sign) {
    Moment moment = moment_of(call->self);

    if (call->args[0].type == T_LONG)
        moment = moment_plus(call->rt, moment, exact_long(call->rt, (Nanos)call->args[0].whole * sign).whole,
                             (Unit)whole_or(call, 1, call->variant));
    else
        moment = moment_plus_amount(call->rt, moment, call->args[0], sign);
    return moment_value(call->rt, call->self.type, moment);
}

static Value plus(const Call *call) {
    return shift(call, 1);
}

static Value minus(const Call *call) {
    return shift(call, -1);
}

static Value truncated_to(const Call *call) {
    Moment moment = moment_of(call->self);
    Unit unit = (Unit)call->args[0].whole;

    if (unit > DAYS)
        throw_error(call->rt, T_TEMPORAL_TYPE_ERROR, "Unit is too large to be used for truncation");

    int64_t nanos = second_of_day(moment) * NANOS_PER_SECOND + moment.nano;
    nanos -= nanos % nanos_in(unit);
    moment.local += nanos / NANOS_PER_SECOND - second_of_day(moment);
    moment.nano = (int32_t)(nanos % NANOS_PER_SECOND);
    return moment_value(call->rt, call->self.type, moment_resolve(call->rt, moment));
}

static Value unit_to_string(Runtime *rt, Value unit) {
    (void)rt;
    return string_of(UNIT_LABELS[unit.whole]);
}

static const Member TEMPORAL[] = {{"long until(Temporal, ChronoUnit)", until, 0}, {0}};

static const Member EVERY_TEMPORAL[] = {
    {"self minus(TemporalAmount)", minus, 0},
    {"self minus(long, ChronoUnit)", minus, 0},
    {"self plus(TemporalAmount)", plus, 0},
    {"self plus(long, ChronoUnit)", plus, 0},
    {0},
};

static const Member DATED[] = {
    SHIFTS("Days", DAYS), SHIFTS("Weeks", WEEKS), SHIFTS("Months", MONTHS), SHIFTS("Years", YEARS), {0},
};

static const Member TIMED[] = {SHIFTS("Minutes", MINUTES), SHIFTS("Hours", HOURS), {0}};
static const Member INSTANT[] = {SHIFTS("Millis", MILLIS), {0}};

static const Member PRECISE[] = {
    SHIFTS("Nanos", NANOS),
    SHIFTS("Seconds", SECONDS),
    {"self truncatedTo(ChronoUnit)", truncated_to, 0},
    {0},
};

static const Member UNIT[] = {{"long between(Temporal, Temporal)", unit_between, 0}, {0}};
static const Behaviour UNIT_BEHAVIOUR = {.constants = UNIT_NAMES, .to_string = unit_to_string};

const Class TEMPORAL_MATH_CLASSES[] = {
    {T_TEMPORAL, T_TEMPORAL, TEMPORAL, NULL},
    {T_INSTANT, T_ZONED_DATE_TIME, EVERY_TEMPORAL, NULL},
    {T_LOCAL_DATE, T_LOCAL_DATE, DATED, NULL},
    {T_LOCAL_DATE_TIME, T_ZONED_DATE_TIME, DATED, NULL},
    {T_LOCAL_TIME, T_ZONED_DATE_TIME, TIMED, NULL},
    {T_LOCAL_TIME, T_ZONED_DATE_TIME, PRECISE, NULL},
    {T_INSTANT, T_INSTANT, PRECISE, NULL},
    {T_INSTANT, T_INSTANT, INSTANT, NULL},
    {T_CHRONO_UNIT, T_CHRONO_UNIT, UNIT, &UNIT_BEHAVIOUR},
    {0},
};
