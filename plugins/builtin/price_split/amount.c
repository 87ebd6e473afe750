/* Tells a decimal separator from a thousands separator, or says that it cannot. */
#include "price.h"

static const char ambiguous[] =
    "its separator could mark thousands or decimals; set \"decimal\" to \".\" or \",\"";
static const char malformed[] =
    "its digits are not one number with a decimal separator and groups of thousands";
static const char contradicts[] = "its separators do not fit \"decimal\"";

/* Digits alone, or one separator throughout in groups such as 1,234,567 or India's 12,34,567. */
static bool is_whole_number(RxText whole, char decimal) {
    size_t first = 0;
    while (first < whole.size && is_digit(whole.data[first]))
        first++;
    if (first == whole.size)
        return true;
    char separator = whole.data[first];
    if (separator == decimal || !is_one_of(separator, ".,' ") || first == 0 || first > 3 ||
        whole.data[0] == '0')
        return false;

    bool western = true;
    bool indian = first <= 2;
    for (size_t at = first; at < whole.size;) {
        if (whole.data[at++] != separator)
            return false;
        size_t digits = 0;
        for (; at < whole.size && is_digit(whole.data[at]); at++)
            digits++;
        western &= digits == 3;
        indian &= digits == (at == whole.size ? 3 : 2);
    }
    return western || indian;
}

/* Where the decimal separator stands if it is `decimal`; the size if there is none; -1 if it cannot be. */
static ptrdiff_t find_point(RxText number, char decimal) {
    size_t point = number.size;
    while (point > 0 && is_digit(number.data[point - 1]))
        point--;
    point = point > 0 && number.data[point - 1] == decimal ? point - 1 : number.size;
    return is_whole_number(rx_text_at(number.data, point), decimal) ? (ptrdiff_t)point : -1;
}

const char *amount_read(RxText number, char decimal, Price *price) {
    ptrdiff_t with_dot = find_point(number, '.');
    ptrdiff_t with_comma = find_point(number, ',');
    if (with_dot < 0 && with_comma < 0)
        return malformed;
    if (!decimal && with_dot >= 0 && with_comma >= 0 && with_dot != with_comma)
        return ambiguous;
    ptrdiff_t point = decimal == '.' || (!decimal && with_dot >= 0) ? with_dot : with_comma;
    if (point < 0)
        return contradicts;

    char *start = price->amount + price->amount_size;
    char *out = start;
    for (ptrdiff_t i = 0; i < point; i++)
        if (is_digit(number.data[i]) && (out > start || number.data[i] != '0'))
            *out++ = number.data[i];
    if (out == start)
        *out++ = '0';
    for (size_t i = (size_t)point; i < number.size; i++)
        *out++ = (char)(i == (size_t)point ? '.' : number.data[i]);
    price->amount_size = (size_t)(out - price->amount);
    return NULL;
}
