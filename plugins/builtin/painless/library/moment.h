/* One structure for every point in time of java.time: an Instant, a LocalDate and the rest differ only in
 * which of its parts they have. */
#pragma once

#include <reindexd/calendar.h>

#include "library/library.h"

#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_MILLI INT64_C(1000000)
#define MAX_YEAR 999999999

/* A ZoneId, a ZoneOffset or a TimeZone. */
typedef struct Zone {
    Value id;
    const RxZone *rules; /* NULL if the offset is fixed */
    int32_t offset;
    bool is_offset; /* it is a ZoneOffset, with no name */
} Zone;

enum {
    HAS_DATE = 1,
    HAS_TIME = 2,
    HAS_OFFSET = 4,
    HAS_INSTANT = 8,
    HAS_ZONE = 16
};

typedef struct Moment {
    int64_t local; /* seconds on the wall clock since 1970-01-01T00:00 */
    int32_t nano;
    int32_t offset;
    const Zone *zone;
    unsigned parts;
} Moment;

/* The constants of ChronoField that are supported. */
typedef enum Field {
    NANO_OF_SECOND,
    MICRO_OF_SECOND,
    MILLI_OF_SECOND,
    SECOND_OF_MINUTE,
    SECOND_OF_DAY,
    MINUTE_OF_HOUR,
    MINUTE_OF_DAY,
    HOUR_OF_DAY,
    DAY_OF_WEEK,
    DAY_OF_MONTH,
    DAY_OF_YEAR,
    EPOCH_DAY,
    MONTH_OF_YEAR,
    YEAR,
    INSTANT_SECONDS,
    OFFSET_SECONDS,
} Field;

/* The constants of ChronoUnit that are supported. */
typedef enum Unit {
    NANOS,
    MICROS,
    MILLIS,
    SECONDS,
    MINUTES,
    HOURS,
    HALF_DAYS,
    DAYS,
    WEEKS,
    MONTHS,
    YEARS
} Unit;

static inline Moment moment_of(Value value) {
    return *(Moment *)value.object;
}

static inline int64_t epoch_second(Moment moment) {
    return moment.local - moment.offset;
}

static inline int64_t epoch_day(Moment moment) {
    return rx_floor_divide(moment.local, RX_SECONDS_PER_DAY);
}

static inline int64_t second_of_day(Moment moment) {
    return rx_floor_modulo(moment.local, RX_SECONDS_PER_DAY);
}

/* ---- calendar.c ---- */

extern const char *const MONTH_NAMES[];
extern const char *const DAY_NAMES[]; /* from Monday */

/* Throws unless the date exists. */
int64_t checked_days(Runtime *rt, RxDay date);
int64_t check_field(Runtime *rt, Field field, int64_t value);
int64_t field_of(Runtime *rt, Moment moment, Field field);

/* ---- temporal.c ---- */

/* Keeps the parts that the type has, and throws if one is missing or the year is out of range. */
Value moment_value(Runtime *rt, Type type, Moment moment);
Moment instant_at(int64_t seconds, int64_t nano);
Moment instant_at_milli(int64_t milli);
int64_t epoch_milli(Runtime *rt, Moment moment);

/* The same instant as seen in a zone. */
Moment moment_in_zone(Runtime *rt, Moment moment, const Zone *zone);

/* Finds the offset after a change to the wall clock. It keeps the present one if that is still valid. */
Moment moment_resolve(Runtime *rt, Moment moment);

/* ---- temporal_math.c ---- */

typedef __int128 Nanos;

/* The members plusNAME and minusNAME, in a file that has the functions plus and minus. */
// clang-format off
#define SHIFTS(name, unit) {"self minus" name "(long)", minus, unit}, {"self plus" name "(long)", plus, unit}
// clang-format on

/* Of a unit up to a week. */
int64_t nanos_in(Unit unit);
Value exact_long(Runtime *rt, Nanos number);

/* Throws unless a moment with these parts can count in the unit. */
void check_unit(Runtime *rt, unsigned parts, Unit unit);
Moment moment_plus(Runtime *rt, Moment moment, int64_t amount, Unit unit);

Nanos nanos_between(Runtime *rt, Value from, Value to);
int64_t months_between(Moment from, Moment to);

/* ---- duration.c ---- */

/* Adds (1) or subtracts (-1) a Duration or a Period. */
Moment moment_plus_amount(Runtime *rt, Moment moment, Value amount, int sign);

/* ---- zone.c ---- */

extern const Zone UTC_OFFSET;

const Zone *zone_of_offset(Runtime *rt, int64_t seconds);

/* As ZoneId.of does. NULL if there is none. */
const Zone *zone_named(Runtime *rt, Value name);
int32_t zone_offset(Runtime *rt, const Zone *zone, int64_t epoch_seconds);

static inline Value zone_value(const Zone *zone) {
    return object_value(zone->is_offset ? T_ZONE_OFFSET : T_ZONE_ID, zone);
}
