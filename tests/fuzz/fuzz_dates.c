/* The input is a date pattern, a line break and a text. A date that is read must survive ISO 8601. */
#include "fuzz.h"

#include "host/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_break = memchr(data, '\n', size);
    if (!line_break)
        return 0;
    RxText pattern = rx_text_at((const char *)data, (size_t)(line_break - data));
    RxText text = rx_text_at((const char *)line_break + 1, size - pattern.size - 1);

    Context context;
    context_init(&context, false);
    RxCtx *ctx = &context.public;
    const RxDateFormat *format = rx_date_format(ctx, pattern, (RxText){0});
    const RxDateFormat *iso = rx_date_format(ctx, RX_TEXT("ISO8601"), (RxText){0});
    RxTime time = {.seconds = INT64_MIN};
    RxTime again;
    if (rx_date_parse(ctx, format, text, NULL, &time) &&
        (!rx_date_parse(ctx, iso, rx_date_print(ctx, iso, time, NULL), NULL, &again) ||
         again.seconds != time.seconds || again.nanoseconds != time.nanoseconds))
        abort();
    rx_date_print(ctx, format, time, rx_zone(ctx, text));
    context_done(&context);
    return 0;
}
