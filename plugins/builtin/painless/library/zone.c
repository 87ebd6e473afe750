/* ZoneId, ZoneOffset and TimeZone. The host knows the regions. */
#include "library/moment.h"

enum {
    MAX_OFFSET = 18 * 3600
};

const Zone UTC_OFFSET = {.id = {.type = T_STRING, .ascii = true, .length = 1, .text = "Z"},
                         .is_offset = true};

const Zone *zone_of_offset(Runtime *rt, int64_t seconds) {
    int64_t size = seconds < 0 ? -seconds : seconds;
    Builder id = {0};

    if (size > MAX_OFFSET)
        throw_error(rt, T_DATE_TIME_ERROR, "Zone offset not in valid range: -18:00 to +18:00");
    if (size == 0)
        return &UTC_OFFSET;
    builder_printf(rt, &id, "%c%02d:%02d", seconds < 0 ? '-' : '+', (int)size / 3600, (int)size / 60 % 60);
    if (size % 60)
        builder_printf(rt, &id, ":%02d", (int)size % 60);
    return NEW(rt, Zone, .id = builder_string(&id), .offset = (int32_t)seconds, .is_offset = true);
}

static bool starts_with_sign(Value text, uint32_t at) {
    return text.length > at && (text.text[at] == '+' || text.text[at] == '-');
}

/* Reads Z, +h, +hh, +hhmm, +hh:mm, +hhmmss or +hh:mm:ss. */
static const Zone *read_offset(Runtime *rt, Value text) {
    static const char *const shapes[] = {"9", "99", "9999", "99:99", "999999", "99:99:99"};

    if (string_is(text, "Z"))
        return &UTC_OFFSET;
    for (size_t i = 0; starts_with_sign(text, 0) && i < COUNT_OF(shapes); i++) {
        int64_t parts[3] = {0};
        bool fits = strlen(shapes[i]) == text.length - 1;
        for (uint32_t at = 1, digits = 0; fits && at < text.length; at++) {
            fits = shapes[i][at - 1] == ':' ? text.text[at] == ':' : is_digit(text.text[at]);
            if (is_digit(text.text[at])) {
                parts[digits / 2] = parts[digits / 2] * 10 + text.text[at] - '0';
                digits++;
            }
        }
        int64_t size = parts[0] * 3600 + parts[1] * 60 + parts[2];
        if (fits && parts[1] < 60 && parts[2] < 60 && size <= MAX_OFFSET)
            return zone_of_offset(rt, text.text[0] == '-' ? -size : size);
    }
    return NULL;
}

const Zone *zone_named(Runtime *rt, Value name) {
    static const char *const prefixes[] = {"UTC", "GMT", "UT"};

    if (name.length <= 1 || starts_with_sign(name, 0))
        return read_offset(rt, name);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        Value prefix = string_of(prefixes[i]);
        if (string_equals(name, prefix))
            return NEW(rt, Zone, .id = name);
        if (!starts_with_sign(name, prefix.length) || memcmp(name.text, prefix.text, prefix.length) != 0)
            continue;
        const Zone *fixed = read_offset(rt, string_bytes(name, prefix.length, name.length));
        return fixed ? NEW(rt, Zone, .id = fixed->offset ? string_concat(rt, prefix, fixed->id) : prefix,
                           .offset = fixed->offset)
                     : NULL;
    }

    const RxZone *rules = rx_zone(rt->host, string_to_host(name));
    rx_recover(rt->host);
    spend(rt, 100);
    return rules ? NEW(rt, Zone, .id = name, .rules = rules) : NULL;
}

int32_t zone_offset(Runtime *rt, const Zone *zone, int64_t epoch_seconds) {
    return zone->rules ? rx_zone_offset(rt->host, zone->rules, epoch_seconds, false) : zone->offset;
}

static Value of_name(const Call *call) {
    Value name = call->args[0];
    const Zone *zone =
        call->owner == T_ZONE_OFFSET ? read_offset(call->rt, name) : zone_named(call->rt, name);

    if (!zone && (call->owner == T_ZONE_OFFSET || name.length <= 1 || starts_with_sign(name, 0)))
        throw_error(call->rt, T_DATE_TIME_ERROR, "Invalid ID for ZoneOffset, invalid format: %.*s",
                    TEXT_ARGS(name));
    if (!zone)
        throw_error(call->rt, T_ZONE_ERROR, "Unknown time-zone ID: %.*s", TEXT_ARGS(name));
    return zone_value(zone);
}

/* The variant is the seconds in each of the first argument. Minutes may follow. */
static Value of_number(const Call *call) {
    int64_t first = whole_or(call, 0, 0);
    int64_t minutes = whole_or(call, 1, 0);

    if (first * minutes < 0 || minutes < -59 || minutes > 59)
        throw_error(call->rt, T_DATE_TIME_ERROR, "Zone offset minutes not in valid range");
    return zone_value(zone_of_offset(call->rt, first * call->variant + minutes * 60));
}

static Value default_zone(const Call *call) {
    return object_value(call->result, NEW(call->rt, Zone, .id = string_of("UTC")));
}

/* Java answers GMT for a name that it does not know, but it also knows PST and the like. */
static Value time_zone(const Call *call) {
    Value name = call->args[0];
    const Zone *zone = zone_named(call->rt, name);

    if (!zone || zone->is_offset || (zone->offset && name.text[0] != 'G'))
        refuse(call->rt, "a TimeZone must be named as UTC, GMT+02:00 or a region such as Europe/Paris");
    return object_value(T_TIME_ZONE, zone);
}

static Value to_zone_id(const Call *call) {
    return zone_value(call->self.object);
}

static Value id_of(Runtime *rt, Value zone) {
    (void)rt;
    return ((Zone *)zone.object)->id;
}

static Value get_id(const Call *call) {
    return id_of(call->rt, call->self);
}

static Value total_seconds(const Call *call) {
    return int_value(((Zone *)call->self.object)->offset);
}

static bool equals(Runtime *rt, Value a, Value b) {
    return string_equals(id_of(rt, a), id_of(rt, b));
}

static int32_t hash(Runtime *rt, Value zone) {
    return zone.type == T_ZONE_OFFSET ? ((Zone *)zone.object)->offset : string_hash(rt, id_of(rt, zone));
}

static const Member ZONE_ID[] = {
    {"static self of(String)", of_name, 0},
    {"static self systemDefault()", default_zone, 0},
    {"String getId()", get_id, 0},
    {0},
};

static const Member ZONE_OFFSET[] = {
    {"static self UTC", of_number, 0},
    {"static self of(String)", of_name, 0},
    {"static self ofHours(int)", of_number, 3600},
    {"static self ofHoursMinutes(int, int)", of_number, 3600},
    {"static self ofTotalSeconds(int)", of_number, 1},
    {"int getTotalSeconds()", total_seconds, 0},
    {0},
};

static const Member TIME_ZONE[] = {
    {"static self getDefault()", default_zone, 0},
    {"static self getTimeZone(String)", time_zone, 0},
    {"String getID()", get_id, 0},
    {"ZoneId toZoneId()", to_zone_id, 0},
    {0},
};

static const Behaviour BEHAVIOUR = {.immutable = true, .equals = equals, .hash = hash, .to_string = id_of};
static const Behaviour TIME_ZONE_BEHAVIOUR = {.immutable = true, .equals = equals};

const Class ZONE_CLASSES[] = {
    {T_ZONE_ID, T_ZONE_ID, ZONE_ID, &BEHAVIOUR},
    {T_ZONE_OFFSET, T_ZONE_OFFSET, ZONE_OFFSET, &BEHAVIOUR},
    {T_TIME_ZONE, T_TIME_ZONE, TIME_ZONE, &TIME_ZONE_BEHAVIOUR},
    {0},
};
