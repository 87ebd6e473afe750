/* The names of months, weekdays and half days, from ICU. */
#include <stdio.h>
#include <unicode/udat.h>
#include <unicode/ustring.h>

#include "host/date_format.h"

#define NAME_UNITS_MAX 64
#define NAMES_MAX (4 * 13)

static size_t add_names(RxCtx *ctx, const UDateFormat *symbols, UDateFormatSymbolType type, DateField field,
                        DateName *names) {
    size_t count = 0;
    for (int32_t i = 0; i < MIN(udat_countSymbols(symbols, type), 13); i++) {
        UChar wide[NAME_UNITS_MAX];
        char *text = rx_alloc(ctx, DATE_NAME_SIZE_MAX);
        int32_t size = 0;
        UErrorCode status = U_ZERO_ERROR;
        int32_t length = udat_getSymbols(symbols, type, i, wide, NAME_UNITS_MAX, &status);
        u_strToUTF8(text, DATE_NAME_SIZE_MAX, &size, wide, length, &status);
        /* ICU counts weekdays from Sunday at index 1. */
        int value = field == FIELD_WEEKDAY ? (i + 5) % 7 + 1 : i + 1;
        if (U_SUCCESS(status) && size > 0)
            names[count++] = (DateName){{text, (size_t)size}, value};
    }
    return count;
}

bool date_names_load(RxCtx *ctx, DateToken *token, RxText locale) {
    static const UDateFormatSymbolType months[] = {UDAT_SHORT_MONTHS, UDAT_MONTHS,
                                                   UDAT_STANDALONE_SHORT_MONTHS, UDAT_STANDALONE_MONTHS};
    static const UDateFormatSymbolType weekdays[] = {
        UDAT_SHORT_WEEKDAYS, UDAT_WEEKDAYS, UDAT_STANDALONE_SHORT_WEEKDAYS, UDAT_STANDALONE_WEEKDAYS};
    UErrorCode status = U_ZERO_ERROR;
    char name[ULOC_FULLNAME_CAPACITY];
    char gregorian[ULOC_FULLNAME_CAPACITY + 32];
    char given[ULOC_FULLNAME_CAPACITY] = "en";
    if (locale.data && !rx_text_equal(locale, RX_TEXT("ENGLISH")) && !rx_text_equal(locale, RX_TEXT("ROOT")))
        (void)snprintf(given, sizeof given, "%.*s", RX_TEXT_ARGS(locale));
    uloc_getBaseName(given, name, sizeof name - 1, &status);
    if (status != U_ZERO_ERROR || !*uloc_getISO3Language(name))
        return false;
    stpcpy(stpcpy(gregorian, name), "@calendar=gregorian");
    UDateFormat *symbols = udat_open(UDAT_PATTERN, UDAT_PATTERN, gregorian, u"UTC", -1, u"y", -1, &status);
    if (U_FAILURE(status))
        return false;

    DateName *names = rx_alloc(ctx, NAMES_MAX * sizeof *names);
    size_t count = 0;
    if (token->field == FIELD_HALF_DAY) {
        count = add_names(ctx, symbols, UDAT_AM_PMS, token->field, names);
    } else {
        const UDateFormatSymbolType *types = token->field == FIELD_MONTH ? months : weekdays;
        size_t in_full = token->width >= 4;
        for (size_t i = 0; i < ELEMENTSOF(months); i++)
            count += add_names(ctx, symbols, types[i ^ in_full], token->field, names + count);
    }
    udat_close(symbols);
    token->names = names;
    token->name_count = count;
    return true;
}
