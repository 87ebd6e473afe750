/* The host's date functions, as plugins call them. */
#include "host/date_format.h"
#include "host/table.h"

static const RxZone *zone_by_name(RxCtx *ctx, RxText name) {
    RxZone *zone = rx_alloc(ctx, sizeof *zone);
    if (zone_find((Slice){name.data, name.size}, zone))
        return zone;
    rx_fail(ctx, "unknown time zone");
    rx_detail(ctx, "\"%.*s\"", RX_TEXT_ARGS(name));
    rx_hint(ctx, "name a region such as Europe/Paris, an offset such as +02:00, or UTC");
    return NULL;
}

static int32_t zone_offset(RxCtx *ctx, const RxZone *zone, int64_t seconds, bool local) {
    (void)ctx;
    seconds = CLAMP(seconds, -DATE_SECONDS_MAX, DATE_SECONDS_MAX);
    if (!zone)
        return 0;
    return local ? zone_offset_of_local(*zone, seconds) : zone_offset_at(*zone, seconds);
}

static bool parse(RxCtx *ctx, const RxDateFormat *format, RxText text, const RxZone *zone, RxTime *ret_time) {
    for (; format && text.data; format = format->alternative) {
        if (format->unreadable) {
            rx_fail(ctx, "this date format cannot be read: %s", format->unreadable);
            return false;
        }
        if (date_parse(format, text, zone ? *zone : (RxZone){0}, ret_time))
            return true;
    }
    return false;
}

static RxText print(RxCtx *ctx, const RxDateFormat *format, RxTime time, const RxZone *zone) {
    if (!format)
        return (RxText){0};
    if (format->unwritable) {
        rx_fail(ctx, "this date format cannot be written: %s", format->unwritable);
        return (RxText){0};
    }
    time.seconds = CLAMP(time.seconds, -DATE_SECONDS_MAX, DATE_SECONDS_MAX);
    time.nanoseconds = CLAMP(time.nanoseconds, 0, 999999999);
    RxZone own = {.offset = CLAMP(time.offset, -ZONE_OFFSET_MAX, ZONE_OFFSET_MAX)};
    char *text = rx_alloc(ctx, format->longest + 1);
    return rx_text_at(text, date_print(format, time, zone ? *zone : own, text));
}

void table_add_dates(RxHost *host) {
    host->zone = zone_by_name;
    host->zone_offset = zone_offset;
    host->date_format = date_format_compile;
    host->date_parse = parse;
    host->date_print = print;
}
