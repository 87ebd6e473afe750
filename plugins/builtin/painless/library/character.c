/* Character, by ICU's tables. */
#include <unicode/uchar.h>

#include "library/library.h"

enum {
    DIGIT,
    LETTER,
    LETTER_OR_DIGIT,
    ALPHABETIC,
    LOWER,
    UPPER,
    WHITESPACE,
    SPACE,
    CONTROL
};

static UChar32 code_point_of(const Call *call) {
    return (UChar32)call->args[0].whole;
}

static Value test(const Call *call) {
    static UBool (*const tests[])(UChar32) = {
        [DIGIT] = u_isdigit,           [LETTER] = u_isalpha,
        [LETTER_OR_DIGIT] = u_isalnum, [ALPHABETIC] = u_isUAlphabetic,
        [LOWER] = u_isULowercase,      [UPPER] = u_isUUppercase,
        [WHITESPACE] = u_isWhitespace, [SPACE] = u_isJavaSpaceChar,
        [CONTROL] = u_isISOControl,
    };

    return boolean_value(tests[call->variant](code_point_of(call)));
}

static Value change_case(const Call *call) {
    UChar32 c = code_point_of(call);

    return whole_value(T_CHAR, (uint16_t)(call->variant == UPPER ? u_toupper(c) : u_tolower(c)));
}

static Value digit(const Call *call) {
    int64_t radix = call->args[1].whole;

    return int_value(radix < 2 || radix > 36 ? -1 : u_digit(code_point_of(call), (int8_t)radix));
}

static Value numeric_value(const Call *call) {
    int32_t letter = u_digit(code_point_of(call), 36);
    double number = u_getNumericValue(code_point_of(call));

    if (letter >= 0 || number == U_NO_NUMERIC_VALUE)
        return int_value(letter);
    return int_value(number >= 0 && number <= INT32_MAX && number == (int32_t)number ? (int32_t)number : -2);
}

static const Member CHARACTER[] = {
    {"static char MAX_VALUE", return_variant, UINT16_MAX},
    {"static char MIN_VALUE", return_variant, 0},
    {"static int digit(int, int)", digit, 0},
    {"static int getNumericValue(int)", numeric_value, 0},
    {"static boolean isAlphabetic(int)", test, ALPHABETIC},
    {"static boolean isDigit(int)", test, DIGIT},
    {"static boolean isISOControl(int)", test, CONTROL},
    {"static boolean isLetter(int)", test, LETTER},
    {"static boolean isLetterOrDigit(int)", test, LETTER_OR_DIGIT},
    {"static boolean isLowerCase(int)", test, LOWER},
    {"static boolean isSpaceChar(int)", test, SPACE},
    {"static boolean isUpperCase(int)", test, UPPER},
    {"static boolean isWhitespace(int)", test, WHITESPACE},
    {"static char toLowerCase(char)", change_case, LOWER},
    {"static char toUpperCase(char)", change_case, UPPER},
    {"char charValue()", return_self, 0},
    {0},
};

const Class CHARACTER_CLASSES[] = {{T_BOXED_CHAR, T_BOXED_CHAR, CHARACTER, NULL}, {0}};
