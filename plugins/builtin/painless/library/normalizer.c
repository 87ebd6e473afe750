/* java.text.Normalizer, by ICU. Scripts use it to strip accents. */
#include <unicode/unorm2.h>

#include "library/library.h"

static const char *const FORMS[] = {"NFD", "NFC", "NFKD", "NFKC", NULL};

static Value normalize(const Call *call) {
    Runtime *rt = call->rt;
    Value text = call->args[0];
    int64_t form = call->args[1].whole;

    if (text.ascii)
        return text;

    int32_t count = string_length(rt, text);
    UChar *units = allocate(rt, (size_t)count * sizeof(UChar));
    for (int32_t i = 0; i < count; i++)
        units[i] = string_unit(rt, text, i);

    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *normalizer = unorm2_getInstance(
        NULL, form < 2 ? "nfc" : "nfkc", form % 2 ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, &status);
    int32_t needed = unorm2_normalize(normalizer, units, count, NULL, 0, &status);
    UChar *normal = allocate(rt, (size_t)needed * sizeof(UChar));
    if (status == U_BUFFER_OVERFLOW_ERROR)
        status = U_ZERO_ERROR;
    unorm2_normalize(normalizer, units, count, normal, needed, &status);
    if (U_FAILURE(status))
        refuse(rt, "could not normalize text: %s", u_errorName(status));

    Builder result = {0};
    for (int32_t i = 0; i < needed;) {
        UChar32 code_point;
        U16_NEXT(normal, i, needed, code_point);
        builder_add_code_point(rt, &result, (uint32_t)code_point);
    }
    return builder_string(&result);
}

static const Member NORMALIZER[] = {{"static String normalize(CharSequence, Normalizer.Form)", normalize, 0},
                                    {0}};
static const Behaviour FORM = {.constants = FORMS};

const Class NORMALIZER_CLASSES[] = {
    {T_NORMALIZER, T_NORMALIZER, NORMALIZER, NULL},
    {T_NORMAL_FORM, T_NORMAL_FORM, NULL, &FORM},
    {0},
};
