/* Duration, which is a Moment counted from zero, and Period, which is an RxDay. */
#include "library/moment.h"

static Nanos nanos_of(Value duration) {
    return (Nanos)moment_of(duration).local * NANOS_PER_SECOND + moment_of(duration).nano;
}

static Value duration_new(Runtime *rt, Nanos nanos) {
    int64_t nano = rx_floor_modulo((int64_t)(nanos % NANOS_PER_SECOND), NANOS_PER_SECOND);
    int64_t seconds = exact_long(rt, (nanos - nano) / NANOS_PER_SECOND).whole;

    return object_value(T_DURATION, NEW(rt, Moment, .local = seconds, .nano = (int32_t)nano));
}

static Moment plus_any(Runtime *rt, Moment moment, Nanos amount, Unit unit) {
    return amount ? moment_plus(rt, moment, exact_long(rt, amount).whole, unit) : moment;
}

Moment moment_plus_amount(Runtime *rt, Moment moment, Value amount, int sign) {
    if (amount.type == T_DURATION) {
        moment = plus_any(rt, moment, (Nanos)moment_of(amount).local * sign, SECONDS);
        return plus_any(rt, moment, (Nanos)moment_of(amount).nano * sign, NANOS);
    }

    const RxDay *period = amount.object;
    moment = plus_any(rt, moment, (Nanos)(period->year * 12 + period->month) * sign, MONTHS);
    return plus_any(rt, moment, (Nanos)period->day * sign, DAYS);
}

/* The arguments are a Duration, or a number with the Unit after it or in the variant. */
static Nanos amount_of(const Call *call) {
    Unit unit = (Unit)whole_or(call, 1, call->variant);

    if (call->count && call->args[0].type == T_DURATION)
        return nanos_of(call->args[0]);
    check_unit(call->rt, HAS_INSTANT, unit);
    return (Nanos)whole_or(call, 0, 0) * nanos_in(unit);
}

static Value duration_of(const Call *call) {
    return duration_new(call->rt, amount_of(call));
}

static Value duration_between(const Call *call) {
    return duration_new(call->rt, nanos_between(call->rt, call->args[0], call->args[1]));
}

static Value duration_in(const Call *call) {
    Unit unit = (Unit)call->variant;

    if (unit >= SECONDS)
        return long_value(moment_of(call->self).local / (nanos_in(unit) / NANOS_PER_SECOND));
    return exact_long(call->rt, nanos_of(call->self) / nanos_in(unit));
}

static Value get_nano(const Call *call) {
    return int_value(moment_of(call->self).nano);
}

static Value has_sign(const Call *call) {
    return boolean_value(ORDER_OF(nanos_of(call->self), 0) == call->variant);
}

static Value plus(const Call *call) {
    return duration_new(call->rt, nanos_of(call->self) + amount_of(call));
}

static Value minus(const Call *call) {
    return duration_new(call->rt, nanos_of(call->self) - amount_of(call));
}

/* The variant says whether only a negative one is negated. */
static Value negate(const Call *call) {
    return call->variant && nanos_of(call->self) > 0 ? call->self
                                                     : duration_new(call->rt, -nanos_of(call->self));
}

static int32_t duration_compare(Runtime *rt, Value a, Value b) {
    Moment x = moment_of(a);
    Moment y = moment_of(b);

    (void)rt;
    return x.local != y.local ? ORDER_OF(x.local, y.local) : x.nano - y.nano;
}

static bool duration_equals(Runtime *rt, Value a, Value b) {
    return duration_compare(rt, a, b) == 0;
}

static void add_part(Runtime *rt, Builder *text, int64_t number, char letter) {
    if (number)
        builder_printf(rt, text, "%ld%c", (long)number, letter);
}

static Value duration_to_string(Runtime *rt, Value duration) {
    Nanos nanos = nanos_of(duration);
    int64_t rest = (int64_t)(nanos % nanos_in(MINUTES));
    int64_t size = rest < 0 ? -rest : rest;
    Builder text = {0};

    builder_add_text(rt, &text, "PT");
    add_part(rt, &text, (int64_t)(nanos / nanos_in(HOURS)), 'H');
    add_part(rt, &text, (int64_t)(nanos / nanos_in(MINUTES) % 60), 'M');
    if (rest == 0 && nanos != 0)
        return builder_string(&text);
    builder_printf(rt, &text, "%s%ld.%09ld", rest < 0 ? "-" : "", (long)(size / NANOS_PER_SECOND),
                   (long)(size % NANOS_PER_SECOND));
    while (text.text[text.length - 1] == '0')
        text.length--;
    text.length -= text.text[text.length - 1] == '.';
    builder_add_text(rt, &text, "S");
    return builder_string(&text);
}

static Value period_new(Runtime *rt, int64_t years, int64_t months, int64_t days) {
    return object_value(T_PERIOD, NEW(rt, RxDay, years, months, days));
}

static Value period_of(const Call *call) {
    int64_t first = call->args[0].whole;

    if (call->variant == YEARS)
        return period_new(call->rt, first, whole_or(call, 1, 0), whole_or(call, 2, 0));
    return call->variant == MONTHS ? period_new(call->rt, 0, first, 0) : period_new(call->rt, 0, 0, first);
}

static Value period_between(const Call *call) {
    Moment from = moment_of(operand(call, 0));
    Moment to = moment_of(operand(call, 1));
    RxDay start = rx_day_at(epoch_day(from));
    RxDay end = rx_day_at(epoch_day(to));
    int64_t months = months_between(from, to);
    int64_t days = end.day - start.day;

    if (to.local > from.local && days < 0)
        days = epoch_day(to) - epoch_day(moment_plus(call->rt, from, months, MONTHS));
    else if (to.local < from.local && days > 0)
        days -= rx_month_length(end);
    return period_new(call->rt, months / 12, months % 12, days);
}

static Value period_part(const Call *call) {
    const RxDay *period = call->self.object;

    if (call->result == T_LONG)
        return long_value(period->year * 12 + period->month);
    return int_value(call->variant == YEARS    ? period->year
                     : call->variant == MONTHS ? period->month
                                               : period->day);
}

static Value period_to_string(Runtime *rt, Value value) {
    const RxDay *period = value.object;
    Builder text = {0};

    builder_add_text(rt, &text, "P");
    add_part(rt, &text, period->year, 'Y');
    add_part(rt, &text, period->month, 'M');
    add_part(rt, &text, period->day, 'D');
    return text.length == 1 ? string_of("P0D") : builder_string(&text);
}

static bool period_equals(Runtime *rt, Value a, Value b) {
    (void)rt;
    return memcmp(a.object, b.object, sizeof(RxDay)) == 0;
}

static const Member DURATION[] = {
    {"static self ZERO", duration_of, NANOS},
    {"static self between(Temporal, Temporal)", duration_between, 0},
    {"static self of(long, ChronoUnit)", duration_of, 0},
    {"static self ofDays(long)", duration_of, DAYS},
    {"static self ofHours(long)", duration_of, HOURS},
    {"static self ofMillis(long)", duration_of, MILLIS},
    {"static self ofMinutes(long)", duration_of, MINUTES},
    {"static self ofNanos(long)", duration_of, NANOS},
    {"static self ofSeconds(long)", duration_of, SECONDS},
    {"self abs()", negate, true},
    {"int getNano()", get_nano, 0},
    {"long getSeconds()", duration_in, SECONDS},
    {"boolean isNegative()", has_sign, -1},
    {"boolean isZero()", has_sign, 0},
    {"self minus(Duration)", minus, 0},
    {"self minus(long, ChronoUnit)", minus, 0},
    {"self negated()", negate, false},
    {"self plus(Duration)", plus, 0},
    {"self plus(long, ChronoUnit)", plus, 0},
    SHIFTS("Days", DAYS),
    SHIFTS("Hours", HOURS),
    SHIFTS("Minutes", MINUTES),
    SHIFTS("Seconds", SECONDS),
    SHIFTS("Millis", MILLIS),
    SHIFTS("Nanos", NANOS),
    {"long toDays()", duration_in, DAYS},
    {"long toHours()", duration_in, HOURS},
    {"long toMillis()", duration_in, MILLIS},
    {"long toMinutes()", duration_in, MINUTES},
    {"long toNanos()", duration_in, NANOS},
    {0},
};

static const Member PERIOD[] = {
    {"static self between(LocalDate, LocalDate)", period_between, 0},
    {"static self of(int, int, int)", period_of, YEARS},
    {"static self ofDays(int)", period_of, DAYS},
    {"static self ofMonths(int)", period_of, MONTHS},
    {"static self ofYears(int)", period_of, YEARS},
    {"int getDays()", period_part, DAYS},
    {"int getMonths()", period_part, MONTHS},
    {"int getYears()", period_part, YEARS},
    {"long toTotalMonths()", period_part, 0},
    {0},
};

static const Member LOCAL_DATE[] = {{"Period until(LocalDate)", period_between, 0}, {0}};

static const Behaviour DURATION_BEHAVIOUR = {.immutable = true,
                                             .equals = duration_equals,
                                             .compare = duration_compare,
                                             .to_string = duration_to_string,
                                             .to_json = duration_to_string};
static const Behaviour PERIOD_BEHAVIOUR = {
    .immutable = true, .equals = period_equals, .to_string = period_to_string, .to_json = period_to_string};

const Class DURATION_CLASSES[] = {
    {T_DURATION, T_DURATION, DURATION, &DURATION_BEHAVIOUR},
    {T_PERIOD, T_PERIOD, PERIOD, &PERIOD_BEHAVIOUR},
    {T_LOCAL_DATE, T_LOCAL_DATE, LOCAL_DATE, NULL},
    {0},
};
