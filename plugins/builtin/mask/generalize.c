/* Makes a date or a location coarser. */
#include <strings.h>

#include "mask.h"

#define MILLIONTHS INT64_C(1000000)
#define DEGREES_SIZE_MAX 12 /* -360.123456 */

static RxValue *coarser_date(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    (void)value;
    RxTime time;
    if (rx_date_parse(ctx, mask->date_input, rx_trim(ctx, text), NULL, &time))
        return rx_new_string(ctx, rx_date_print(ctx, mask->date_output, time, NULL));
    rx_fail(ctx, "a value to generalize is not a date");
    rx_hint(ctx, "give its \"format\"");
    return NULL;
}

/* Reads [-]digits[.digits] of at most 360 degrees from the start of the text. Returns its length, or 0. */
static size_t read_degrees(RxText text, int64_t *ret_millionths) {
    bool negative = text.size > 0 && text.data[0] == '-';
    size_t at = negative;
    int64_t total = 0;
    for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '9' && total <= 360 * MILLIONTHS; at++)
        total = total * 10 + (text.data[at] - '0') * MILLIONTHS;
    if (at == negative || total > 360 * MILLIONTHS)
        return 0;
    if (at < text.size && text.data[at] == '.') {
        int64_t unit = MILLIONTHS;
        for (at++; at < text.size && text.data[at] >= '0' && text.data[at] <= '9'; at++) {
            unit /= 10;
            total += (text.data[at] - '0') * unit;
        }
    }
    *ret_millionths = negative ? -total : total;
    return at;
}

/* Writes the nearest line of the grid. */
static char *put_snapped(char *out, int64_t millionths, int64_t grid) {
    int64_t size = ((millionths < 0 ? -millionths : millionths) + grid / 2) / grid * grid;
    if (millionths < 0 && size > 0)
        *out++ = '-';
    int64_t whole = size / MILLIONTHS;
    for (int64_t unit = whole >= 100 ? 100 : whole >= 10 ? 10 : 1; unit > 0; unit /= 10)
        *out++ = (char)('0' + whole / unit % 10);
    *out++ = '.';
    int64_t rest = size % MILLIONTHS;
    do {
        *out++ = (char)('0' + rest / (MILLIONTHS / 10));
        rest = rest % (MILLIONTHS / 10) * 10;
    } while (rest > 0);
    return out;
}

/* "52.5", "52.5,13.4" or "POINT (13.4 52.5)". Absent for anything else, which could hide a position. */
static RxText snap_text(RxCtx *ctx, RxText text, int64_t grid) {
    enum {
        NUMBERS_MAX = 3
    };
    char *snapped = rx_alloc(ctx, text.size + (size_t)NUMBERS_MAX * DEGREES_SIZE_MAX);
    size_t at = text.size >= 5 && strncasecmp(text.data, "point", 5) == 0 ? 5 : 0;
    char *out = mempcpy(snapped, text.data, at);
    for (int numbers = 0; at < text.size;) {
        int64_t millionths = 0;
        size_t length = read_degrees(rx_text_at(text.data + at, text.size - at), &millionths);
        if (length > 0 && numbers++ < NUMBERS_MAX) {
            out = put_snapped(out, millionths, grid);
            at += length;
        } else if (text.data[at] && strchr(" ,()", text.data[at])) {
            *out++ = text.data[at++];
        } else {
            return (RxText){0};
        }
    }
    return rx_text_at(snapped, (size_t)(out - snapped));
}

static RxValue *coarser_place(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text) {
    bool number = rx_kind(ctx, value) == RX_NUMBER;
    RxText snapped = snap_text(ctx, text, mask->grid);
    if (number && !snapped.data && (text = rx_plain_number(ctx, text)).data) /* it had an exponent */
        snapped = snap_text(ctx, text, mask->grid);
    if (snapped.data)
        return number ? rx_new_json(ctx, snapped) : rx_new_string(ctx, snapped);
    rx_fail(ctx, "a value to generalize is not a point in degrees");
    return NULL;
}

void generalize_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask) {
    RxValue *precision = rx_get(ctx, parameters, RX_TEXT("precision"));
    RxText text = rx_text(ctx, precision);
    RxText degrees = rx_plain_number(ctx, text);
    bool month = rx_text_equal(text, RX_TEXT("month"));
    if (month || rx_text_equal(text, RX_TEXT("year"))) {
        RxText format = rx_get_text(ctx, parameters, "format");
        mask->method = coarser_date;
        mask->date_input =
            rx_date_format(ctx, format.data ? format : RX_TEXT("ISO8601||evident_millis"), (RxText){0});
        mask->date_output =
            rx_date_format(ctx, month ? RX_TEXT("yyyy-MM-01") : RX_TEXT("yyyy-01-01"), (RxText){0});
        RxTime unused;
        rx_date_parse(ctx, mask->date_input, RX_TEXT(""), NULL, &unused); /* fails now if it cannot be read */
    } else if (degrees.data && read_degrees(degrees, &mask->grid) > 0 && mask->grid > 0 &&
               90 * MILLIONTHS % mask->grid == 0) { /* so that no point is moved past a pole */
        mask->method = coarser_place;
    } else {
        rx_fail(ctx, "method \"generalize\" needs a \"precision\": \"month\", \"year\", or degrees that "
                     "divide 90, such as 0.1");
    }
}
