/* Letter case: ASCII here, the rest through ICU. */
#include <stdlib.h>
#include <unicode/ucasemap.h>

#include "base/macro.h"
#include "host/table.h"

static RxText change_unicode(RxCtx *ctx, RxText text, RxCase to) {
    __typeof__(ucasemap_utf8ToLower) *change = to == RX_LOWER   ? ucasemap_utf8ToLower
                                               : to == RX_UPPER ? ucasemap_utf8ToUpper
                                                                : ucasemap_utf8FoldCase;
    /* No mapping makes a character more than three times as long. */
    size_t capacity = MIN(3 * text.size, INT32_MAX);
    char *changed = rx_alloc(ctx, capacity);
    UErrorCode status = U_ZERO_ERROR;
    UCaseMap *map = ucasemap_open("", 0, &status);
    if (!map)
        abort(); /* out of memory */
    int32_t size = change(map, changed, (int32_t)capacity, text.data, (int32_t)text.size, &status);
    ucasemap_close(map);
    if (U_FAILURE(status)) {
        rx_fail(ctx, "could not change the case of a text: %s", u_errorName(status));
        return (RxText){0};
    }
    return rx_text_at(changed, (size_t)size);
}

static RxText change_case(RxCtx *ctx, RxText text, RxCase to) {
    if (!text.data)
        return text;
    char *changed = rx_alloc(ctx, text.size);
    unsigned first = to == RX_UPPER ? 'a' : 'A';
    for (size_t i = 0; i < text.size; i++) {
        unsigned byte = (unsigned char)text.data[i];
        if (byte >= 0x80)
            return change_unicode(ctx, text, to);
        changed[i] = (char)(byte - first < 26 ? byte ^ 0x20 : byte);
    }
    return rx_text_at(changed, text.size);
}

void table_add_letter_case(RxHost *host) {
    host->change_case = change_case;
}
