/* Time zones. A region's changes of offset are copied from ICU once, so that a look-up is a binary search. */
#include "host/zone.h"

#include <ctype.h>
#include <reindexd/calendar.h>
#include <unicode/ucal.h>
#include <unicode/ustring.h>

#include "base/lock.h"
#include "base/memory.h"

#define REGION_NAME_MAX 64

/* The calendar repeats every 400 years, so a table that ends in 2500 also answers for later times. */
#define CYCLE (RX_DAYS_PER_400_YEARS * RX_SECONDS_PER_DAY)
#define TABLE_START INT64_C(-5364662400) /* 1800 */
#define TABLE_END INT64_C(16725225600)

typedef struct Period {
    int64_t start;
    int32_t offset;
} Period;

struct ZoneRules {
    ZoneRules *next;
    char *name;
    Period *periods;
    size_t count;
};

static pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;
static ZoneRules *regions;

static ZoneRules *rules_load(Slice name) {
    UChar id[REGION_NAME_MAX];
    UChar canonical[REGION_NAME_MAX];
    int32_t length = 0;
    UBool known = false;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(id, REGION_NAME_MAX, &length, name.data, (int32_t)name.size, &status);
    ucal_getCanonicalTimeZoneID(id, length, canonical, REGION_NAME_MAX, &known, &status);
    UCalendar *calendar = known ? ucal_open(id, length, "", UCAL_GREGORIAN, &status) : NULL;
    if (!calendar)
        return NULL;

    ZoneRules *rules = xcalloc(1, sizeof *rules);
    rules->name = xstrndup(name.data, name.size);
    size_t capacity = 0;
    UDate start = (UDate)TABLE_START * 1000;
    do {
        ucal_setMillis(calendar, start, &status);
        int32_t offset =
            ucal_get(calendar, UCAL_ZONE_OFFSET, &status) + ucal_get(calendar, UCAL_DST_OFFSET, &status);
        GROW(rules->periods, capacity, rules->count + 1);
        rules->periods[rules->count++] = (Period){(int64_t)(start / 1000), offset / 1000};
    } while (ucal_getTimeZoneTransitionDate(calendar, UCAL_TZ_TRANSITION_NEXT, &start, &status) &&
             start < (UDate)TABLE_END * 1000);
    ucal_close(calendar);
    return rules;
}

static const ZoneRules *rules_find(Slice name) {
    /* ICU also knows three-letter ids that mislead: its BST is Bangladesh. */
    bool abbreviated = name.size == 3 && !memmem("CET EET MET WET PRC ROK UCT", 27, name.data, 3);
    if (name.size >= REGION_NAME_MAX || abbreviated)
        return NULL;
    LOCK_SCOPE(&regions_lock);
    for (const ZoneRules *rules = regions; rules; rules = rules->next)
        if (slice_equal(slice_of(rules->name), name))
            return rules;
    ZoneRules *rules = rules_load(name);
    if (rules) {
        rules->next = regions;
        regions = rules;
    }
    return rules;
}

static int two_digits_at(Slice text, size_t at) {
    if (at + 2 > text.size || !isdigit((unsigned char)text.data[at]) ||
        !isdigit((unsigned char)text.data[at + 1]))
        return -1;
    return (text.data[at] - '0') * 10 + text.data[at + 1] - '0';
}

size_t zone_read_offset(Slice text, int32_t *ret_offset) {
    *ret_offset = 0;
    if (text.size > 0 && text.data[0] == 'Z')
        return 1;
    int hours = two_digits_at(text, 1);
    if (hours < 0 || (text.data[0] != '+' && text.data[0] != '-'))
        return 0;
    int32_t offset = hours * 3600;
    size_t length = 3;
    size_t colon = text.size > length && text.data[length] == ':';
    for (int unit = 60; unit > 0; unit /= 60) {
        int value = two_digits_at(text, length + colon);
        if (value < 0 || value > 59 || (colon && text.data[length] != ':'))
            break;
        offset += value * unit;
        length += colon + 2;
    }
    *ret_offset = text.data[0] == '-' ? -offset : offset;
    return offset <= ZONE_OFFSET_MAX ? length : 0;
}

bool zone_find(Slice name, RxZone *ret_zone) {
    *ret_zone = (RxZone){0};
    if (name.size == 0)
        return false;
    Slice rest = name;
    if (name.size >= 3 && (memcmp(name.data, "UTC", 3) == 0 || memcmp(name.data, "GMT", 3) == 0))
        rest = (Slice){name.data + 3, name.size - 3};
    if (rest.size == 2 && (rest.data[0] == '+' || rest.data[0] == '-') &&
        isdigit((unsigned char)rest.data[1]))
        return zone_read_offset((Slice){(char[]){rest.data[0], '0', rest.data[1]}, 3}, &ret_zone->offset) > 0;
    if (zone_read_offset(rest, &ret_zone->offset) == rest.size)
        return true;
    *ret_zone = (RxZone){.rules = rules_find(name)};
    return ret_zone->rules != NULL;
}

const char *zone_region(RxZone zone) {
    return zone.rules ? zone.rules->name : NULL;
}

int32_t zone_offset_at(RxZone zone, int64_t epoch_seconds) {
    if (!zone.rules)
        return zone.offset;
    if (epoch_seconds >= TABLE_END)
        epoch_seconds = TABLE_END - CYCLE + (epoch_seconds - TABLE_END) % CYCLE;
    const Period *period = zone.rules->periods;
    for (size_t count = zone.rules->count; count > 1; count -= count / 2)
        if (period[count / 2].start <= epoch_seconds)
            period += count / 2;
    return period->offset;
}

int32_t zone_offset_of_local(RxZone zone, int64_t local_seconds) {
    int32_t before = zone_offset_at(zone, local_seconds - RX_SECONDS_PER_DAY);
    if (zone_offset_at(zone, local_seconds - before) == before)
        return before;
    int32_t after = zone_offset_at(zone, local_seconds + RX_SECONDS_PER_DAY);
    return zone_offset_at(zone, local_seconds - after) == after ? after : before;
}
