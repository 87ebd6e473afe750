/* Making, converting and comparing Instant, LocalDate, LocalTime, LocalDateTime, OffsetDateTime and
 * ZonedDateTime. */
#include "library/date_pattern.h"

static const unsigned PARTS[] = {
    [T_INSTANT] = HAS_INSTANT,
    [T_LOCAL_DATE] = HAS_DATE,
    [T_LOCAL_TIME] = HAS_TIME,
    [T_LOCAL_DATE_TIME] = HAS_DATE | HAS_TIME,
    [T_OFFSET_DATE_TIME] = HAS_DATE | HAS_TIME | HAS_OFFSET | HAS_INSTANT,
    [T_ZONED_DATE_TIME] = HAS_DATE | HAS_TIME | HAS_OFFSET | HAS_INSTANT | HAS_ZONE,
};

Moment instant_at(int64_t seconds, int64_t nano) {
    return (Moment){.local = seconds, .nano = (int32_t)nano, .parts = HAS_INSTANT};
}

Moment instant_at_milli(int64_t milli) {
    return instant_at(rx_floor_divide(milli, 1000), rx_floor_modulo(milli, 1000) * NANOS_PER_MILLI);
}

int64_t epoch_milli(Runtime *rt, Moment moment) {
    return exact_long(rt, (Nanos)epoch_second(moment) * 1000 + moment.nano / NANOS_PER_MILLI).whole;
}

Moment moment_in_zone(Runtime *rt, Moment moment, const Zone *zone) {
    int32_t offset = zone_offset(rt, zone, epoch_second(moment));

    return (Moment){epoch_second(moment) + offset, moment.nano, offset, zone, PARTS[T_ZONED_DATE_TIME]};
}

Moment moment_resolve(Runtime *rt, Moment moment) {
    if (!moment.zone)
        return moment;
    if (!(moment.parts & HAS_OFFSET) || zone_offset(rt, moment.zone, epoch_second(moment)) != moment.offset)
        moment.offset = moment.zone->rules ? rx_zone_offset(rt->host, moment.zone->rules, moment.local, true)
                                           : moment.zone->offset;
    /* This moves a time that the clocks skip past the gap. */
    return moment_in_zone(rt, moment, moment.zone);
}

Value moment_value(Runtime *rt, Type type, Moment moment) {
    if (type == T_ZONED_DATE_TIME && (moment.parts & HAS_INSTANT) && (moment.parts & (HAS_OFFSET | HAS_ZONE)))
        moment = moment_in_zone(rt, moment,
                                moment.parts & HAS_ZONE ? moment.zone : zone_of_offset(rt, moment.offset));
    if ((moment.parts & PARTS[type]) != PARTS[type])
        throw_error(rt, T_DATE_TIME_ERROR, "Unable to obtain %s from TemporalAccessor", type_name(type));

    Moment kept = {moment.local, moment.nano, 0, NULL, PARTS[type]};
    if (type == T_INSTANT)
        kept.local = epoch_second(moment);
    else if (type == T_LOCAL_TIME)
        kept.local = second_of_day(moment);
    else if (type == T_LOCAL_DATE)
        kept = (Moment){.local = moment.local - second_of_day(moment), .parts = HAS_DATE};
    else if (type != T_LOCAL_DATE_TIME)
        kept.offset = moment.offset;
    kept.zone = type == T_ZONED_DATE_TIME ? moment.zone : NULL;
    check_field(rt, EPOCH_DAY, epoch_day(kept));
    return object_value(type, COPY(rt, kept));
}

static Value convert(const Call *call) {
    return moment_value(call->rt, call->result, moment_of(operand(call, 0)));
}

/* Reads hour, minute, second and nanosecond, as far as they go, from these numbers. */
static void add_time(Runtime *rt, Moment *moment, const Value *numbers, unsigned count) {
    static const Field fields[] = {HOUR_OF_DAY, MINUTE_OF_HOUR, SECOND_OF_MINUTE};
    int64_t seconds = 0;

    for (unsigned i = 0; i < COUNT_OF(fields); i++)
        seconds = seconds * 60 + (i < count ? check_field(rt, fields[i], numbers[i].whole) : 0);
    moment->local += seconds;
    moment->nano = count > 3 ? (int32_t)check_field(rt, NANO_OF_SECOND, numbers[3].whole) : 0;
}

/* Puts a moment together from the receiver and the arguments: numbers, a date, a time, a zone. */
static Value compose(const Call *call) {
    Runtime *rt = call->rt;
    Moment moment = is_null(call->self) ? (Moment){0} : moment_of(call->self);
    const Value *args = call->args;
    unsigned count = call->count;
    const Zone *zone = count && is_instance(args[count - 1], T_ZONE_ID) ? args[--count].object : NULL;

    if (count && args->type == T_INT && is_null(call->self) && call->result != T_LOCAL_TIME) {
        moment.local =
            checked_days(rt, (RxDay){args[0].whole, args[1].whole, args[2].whole}) * RX_SECONDS_PER_DAY;
        args += 3;
        count -= 3;
    }
    if (count && args->type == T_INT)
        add_time(rt, &moment, args, count);
    for (unsigned i = 0; i < count && args->type != T_INT; i++) {
        moment.local += moment_of(args[i]).local;
        moment.nano += moment_of(args[i]).nano;
    }
    moment.parts = (moment.parts & HAS_OFFSET) | HAS_DATE | HAS_TIME | (zone ? HAS_ZONE : 0);
    moment.zone = zone;
    moment = moment_resolve(rt, moment);
    return call->result == T_LONG ? long_value(epoch_second(moment)) : moment_value(rt, call->result, moment);
}

static Value in_zone(const Call *call) {
    return moment_value(call->rt, call->result,
                        moment_in_zone(call->rt, moment_of(operand(call, 0)), operand(call, 1).object));
}

/* The variant is the Unit of the first argument. Nanoseconds and an offset may follow. */
static Value from_epoch(const Call *call) {
    Runtime *rt = call->rt;
    Moment moment = moment_in_zone(rt, instant_at(0, 0), &UTC_OFFSET);

    moment = moment_plus(rt, moment, whole_or(call, 0, 0), (Unit)call->variant);
    if (call->count == 3)
        check_field(rt, NANO_OF_SECOND, call->args[1].whole);
    moment = moment_plus(rt, moment, whole_or(call, 1, 0), NANOS);
    return moment_value(rt, call->result,
                        call->count == 3 ? moment_in_zone(rt, moment, call->args[2].object) : moment);
}

static Value to_epoch_milli(const Call *call) {
    return long_value(epoch_milli(call->rt, moment_of(call->self)));
}

static Value get_zone(const Call *call) {
    Moment moment = moment_of(call->self);

    return zone_value(call->result == T_ZONE_ID ? moment.zone : zone_of_offset(call->rt, moment.offset));
}

static int32_t order_in_time(Moment a, Moment b) {
    return epoch_second(a) != epoch_second(b) ? ORDER_OF(epoch_second(a), epoch_second(b))
                                              : ORDER_OF(a.nano, b.nano);
}

static Value is_in_order(const Call *call) {
    return boolean_value(order_in_time(moment_of(call->self), moment_of(call->args[0])) == call->variant);
}

/* Java returns the difference of the first field that differs. */
static int32_t compare_local(Moment a, Moment b) {
    RxDay x = rx_day_at(epoch_day(a));
    RxDay y = rx_day_at(epoch_day(b));

    if (epoch_day(a) == epoch_day(b))
        return a.local != b.local ? ORDER_OF(a.local, b.local) : ORDER_OF(a.nano, b.nano);
    return (int32_t)(x.year != y.year     ? x.year - y.year
                     : x.month != y.month ? x.month - y.month
                                          : x.day - y.day);
}

static int32_t compare(Runtime *rt, Value first, Value second) {
    Moment a = moment_of(first);
    Moment b = moment_of(second);

    if (first.type != T_INSTANT && first.type != T_ZONED_DATE_TIME && a.offset == b.offset)
        return compare_local(a, b);
    if (epoch_second(a) != epoch_second(b))
        return order_in_time(a, b);
    if (a.nano != b.nano)
        return a.nano - b.nano;
    if (a.local != b.local)
        return compare_local(a, b);
    return a.zone ? string_compare(rt, a.zone->id, b.zone->id) : 0;
}

static bool equals(Runtime *rt, Value a, Value b) {
    return compare(rt, a, b) == 0;
}

static int32_t hash(Runtime *rt, Value value) {
    Moment moment = moment_of(value);
    RxDay date = rx_day_at(epoch_day(moment));
    uint32_t year = (uint32_t)date.year;
    uint32_t zone = moment.zone ? (uint32_t)value_hash(rt, zone_value(moment.zone)) : 0;
    uint32_t bits = (uint32_t)moment.offset ^ (zone << 3 | zone >> 29);

    if (value.type == T_INSTANT)
        return (int32_t)((uint32_t)long_hash(moment.local) + 51 * (uint32_t)moment.nano);
    if (moment.parts & HAS_DATE)
        bits ^= (year & 0xFFFFF800) ^ ((year << 11) + (uint32_t)(date.month << 6) + (uint32_t)date.day);
    return (int32_t)bits ^ long_hash(second_of_day(moment) * NANOS_PER_SECOND + moment.nano);
}

static const Member EVERY_TEMPORAL[] = {
    {"static self from(TemporalAccessor)", convert, 0},
    {"boolean isAfter(self)", is_in_order, 1},
    {"boolean isBefore(self)", is_in_order, -1},
    {0},
};

static const Member EQUAL_IN_TIME[] = {{"boolean isEqual(self)", is_in_order, 0}, {0}};

static const Member INSTANT[] = {
    {"static self EPOCH", from_epoch, SECONDS},
    {"static self ofEpochMilli(long)", from_epoch, MILLIS},
    {"static self ofEpochSecond(long)", from_epoch, SECONDS},
    {"static self ofEpochSecond(long, long)", from_epoch, SECONDS},
    {"OffsetDateTime atOffset(ZoneOffset)", in_zone, 0},
    {"ZonedDateTime atZone(ZoneId)", in_zone, 0},
    {"long toEpochMilli()", to_epoch_milli, 0},
    {0},
};

static const Member LOCAL_DATE[] = {
    {"static self of(int, int, int)", compose, 0},
    {"static self ofEpochDay(long)", from_epoch, DAYS},
    {"LocalDateTime atStartOfDay()", compose, 0},
    {"ZonedDateTime atStartOfDay(ZoneId)", compose, 0},
    {"LocalDateTime atTime(LocalTime)", compose, 0},
    {"LocalDateTime atTime(int, int)", compose, 0},
    {"LocalDateTime atTime(int, int, int)", compose, 0},
    {"LocalDateTime atTime(int, int, int, int)", compose, 0},
    {0},
};

static const Member LOCAL_TIME[] = {
    {"static self MIDNIGHT", compose, 0},
    {"static self of(int, int)", compose, 0},
    {"static self of(int, int, int)", compose, 0},
    {"static self of(int, int, int, int)", compose, 0},
    {"LocalDateTime atDate(LocalDate)", compose, 0},
    {0},
};

static const Member DATE_AND_TIME[] = {
    {"static self ofInstant(Instant, ZoneId)", in_zone, 0},
    {"LocalDate toLocalDate()", convert, 0},
    {"LocalTime toLocalTime()", convert, 0},
    {0},
};

static const Member LOCAL_DATE_TIME[] = {
    {"static self of(LocalDate, LocalTime)", compose, 0},
    {"static self of(int, int, int, int, int)", compose, 0},
    {"static self of(int, int, int, int, int, int)", compose, 0},
    {"static self of(int, int, int, int, int, int, int)", compose, 0},
    {"static self ofEpochSecond(long, int, ZoneOffset)", from_epoch, SECONDS},
    {"OffsetDateTime atOffset(ZoneOffset)", compose, 0},
    {"ZonedDateTime atZone(ZoneId)", compose, 0},
    {"long toEpochSecond(ZoneOffset)", compose, 0},
    {"Instant toInstant(ZoneOffset)", compose, 0},
    {0},
};

static const Member WITH_OFFSET[] = {
    {"ZoneOffset getOffset()", get_zone, 0},
    {"Instant toInstant()", convert, 0},
    {"LocalDateTime toLocalDateTime()", convert, 0},
    {0},
};

static const Member OFFSET_DATE_TIME[] = {
    {"static self of(LocalDateTime, ZoneOffset)", compose, 0},
    {"static self of(int, int, int, int, int, int, int, ZoneOffset)", compose, 0},
    {"ZonedDateTime atZoneSameInstant(ZoneId)", in_zone, 0},
    {"ZonedDateTime toZonedDateTime()", convert, 0},
    {"self withOffsetSameInstant(ZoneOffset)", in_zone, 0},
    {"self withOffsetSameLocal(ZoneOffset)", compose, 0},
    {0},
};

static const Member ZONED_DATE_TIME[] = {
    {"static self of(LocalDateTime, ZoneId)", compose, 0},
    {"static self of(LocalDate, LocalTime, ZoneId)", compose, 0},
    {"static self of(int, int, int, int, int, int, int, ZoneId)", compose, 0},
    {"ZoneId getZone()", get_zone, 0},
    {"OffsetDateTime toOffsetDateTime()", convert, 0},
    {"self withZoneSameInstant(ZoneId)", in_zone, 0},
    {"self withZoneSameLocal(ZoneId)", compose, 0},
    {0},
};

static const Behaviour BEHAVIOUR = {.immutable = true,
                                    .equals = equals,
                                    .hash = hash,
                                    .compare = compare,
                                    .to_string = moment_to_string,
                                    .to_json = moment_to_json};

const Class TEMPORAL_CLASSES[] = {
    {T_INSTANT, T_ZONED_DATE_TIME, EVERY_TEMPORAL, &BEHAVIOUR},
    {T_LOCAL_DATE, T_LOCAL_DATE, EQUAL_IN_TIME, NULL},
    {T_LOCAL_DATE_TIME, T_ZONED_DATE_TIME, EQUAL_IN_TIME, NULL},
    {T_INSTANT, T_INSTANT, INSTANT, NULL},
    {T_LOCAL_DATE, T_LOCAL_DATE, LOCAL_DATE, NULL},
    {T_LOCAL_TIME, T_LOCAL_TIME, LOCAL_TIME, NULL},
    {T_LOCAL_DATE_TIME, T_ZONED_DATE_TIME, DATE_AND_TIME, NULL},
    {T_LOCAL_DATE_TIME, T_LOCAL_DATE_TIME, LOCAL_DATE_TIME, NULL},
    {T_OFFSET_DATE_TIME, T_ZONED_DATE_TIME, WITH_OFFSET, NULL},
    {T_OFFSET_DATE_TIME, T_OFFSET_DATE_TIME, OFFSET_DATE_TIME, NULL},
    {T_ZONED_DATE_TIME, T_ZONED_DATE_TIME, ZONED_DATE_TIME, NULL},
    {0},
};
