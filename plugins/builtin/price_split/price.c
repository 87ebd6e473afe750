/* Takes a price apart into its sign, its number and the words around that. */
#include "price.h"

static const char too_long[] = "it is too long for a price";
static const char no_amount[] = "it has no amount";
static const char unclear_sign[] = "its signs or brackets do not say clearly whether it is negative";
static const char unclear_point[] = "the dot before its digits could end the currency or start the decimals";

/* What stands on one side of the number. */
typedef struct Side {
    char word[PRICE_SIZE_MAX];
    size_t size;
    int minuses;
    int pluses;
    int brackets;
} Side;

/* The ASCII character that means the same, -1 for one to drop, or 0 for one to keep. */
static int ascii_for(unsigned point) {
    static const struct {
        unsigned first;
        unsigned last;
        int ascii;
        bool counts_up;
    } ranges[] = {
        {0x00a0, 0x00a0, ' ', false},  {0x02bc, 0x02bc, '\'', false}, {0x061c, 0x061c, -1, false},
        {0x0660, 0x0669, '0', true},   {0x066b, 0x066b, '.', false},  {0x066c, 0x066c, '\'', false},
        {0x06f0, 0x06f9, '0', true},   {0x0966, 0x096f, '0', true},   {0x09e6, 0x09ef, '0', true},
        {0x2002, 0x200a, ' ', false},  {0x200b, 0x200f, -1, false},   {0x2010, 0x2014, '-', false},
        {0x2018, 0x2019, '\'', false}, {0x202a, 0x202e, -1, false},   {0x202f, 0x202f, ' ', false},
        {0x2066, 0x2069, -1, false},   {0x2212, 0x2212, '-', false},  {0x3000, 0x3000, ' ', false},
        {0xfeff, 0xfeff, -1, false},   {0xff01, 0xff5e, '!', true},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && ranges[i].first <= point; i++)
        if (point <= ranges[i].last)
            return ranges[i].ascii + (ranges[i].counts_up ? (int)(point - ranges[i].first) : 0);
    return 0;
}

size_t price_fold(RxText text, char *folded) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t size = 0;
    for (size_t at = 0, length = 0; at < text.size; at += length) {
        int ascii = bytes[at];
        length = 1;
        if (ascii >= 0xc0 && ascii < 0xf0 && at + (ascii < 0xe0 ? 2 : 3) <= text.size) {
            length = ascii < 0xe0 ? 2 : 3;
            unsigned point = (bytes[at] & 0x1fU) << 6 | (bytes[at + 1] & 0x3fU);
            ascii = ascii_for(length == 2 ? point : point << 6 | (bytes[at + 2] & 0x3fU));
        }
        if (ascii == 0) {
            memcpy(folded + size, bytes + at, length);
            size += length;
        } else if (ascii >= '\t' && ascii <= '\r') {
            folded[size++] = ' ';
        } else if (ascii > 0) {
            folded[size++] = (char)(ascii >= 'a' && ascii <= 'z' ? ascii - 'a' + 'A' : ascii);
        }
    }
    return size;
}

static void read_side(const char *at, const char *end, char bracket, Side *side) {
    side->size = 0;
    side->minuses = side->pluses = side->brackets = 0;
    for (; at < end; at++) {
        if (*at == '-')
            side->minuses++;
        else if (*at == '+')
            side->pluses++;
        else if (*at == bracket)
            side->brackets++;
        else if (*at != ' ')
            side->word[side->size++] = *at;
    }
}

/* In .50 and $.50 the dot starts the decimals; in Rs.50 it ends the currency. Moves *first to a decimal one.
 */
static const char *find_leading_point(const char *text, const char **first, const Currencies *currencies) {
    if (*first == text || ((*first)[-1] != '.' && (*first)[-1] != ','))
        return NULL;
    const char *point = *first - 1;
    Side side;
    read_side(text, *first, '(', &side);
    if (point > text && point[-1] != ' ' &&
        currencies_has_symbol(currencies, rx_text_at(side.word, side.size)))
        return NULL;
    if (point > text && point[-1] >= 'A' && point[-1] <= 'Z')
        return unclear_point;
    *first = point;
    return NULL;
}

/* 5,- and 5.-- and 5:- are whole amounts, not negative ones. */
static const char *skip_dash_for_cents(const char *at, const char *end) {
    if (end - at < 2 || !is_one_of(at[0], ".,:") || at[1] != '-')
        return at;
    return at + (end - at > 2 && at[2] == '-' ? 3 : 2);
}

static const char *read_any(RxText text, char decimal, const Currencies *currencies, Price *price) {
    const char *end = text.data + text.size;
    const char *first = text.data;
    while (first < end && !is_digit(*first))
        first++;
    if (first == end)
        return no_amount;
    const char *last = end;
    while (!is_digit(last[-1]))
        last--;
    const char *problem = find_leading_point(text.data, &first, currencies);
    if (problem)
        return problem;

    Side before;
    Side after;
    const char *rest = skip_dash_for_cents(last, end);
    read_side(text.data, first, '(', &before);
    read_side(rest, end, ')', &after);
    int negatives = before.minuses + after.minuses + before.brackets;
    if (negatives + before.pluses > 1 || after.pluses > 0 || before.brackets != after.brackets)
        return unclear_sign;
    price->amount[0] = '-';
    price->amount_size = (size_t)negatives;

    /* The mark before such a dash is the decimal separator, which settles 1.234,- too. */
    if (rest > last && *last != ':' && !decimal)
        decimal = *last;
    problem = amount_read(rx_text_at(first, (size_t)(last - first)), decimal, price);
    if (problem)
        return problem;
    /* Ledgers write 5.00- for a negative amount, but shops write 5- for five. */
    bool has_decimals = memchr(price->amount, '.', price->amount_size);
    if (has_decimals ? rest > last : after.minuses > 0)
        return unclear_sign;
    return currencies_resolve(currencies, rx_text_at(before.word, before.size),
                              rx_text_at(after.word, after.size), price);
}

/* The usual form, 19.99 USD, needs no folding and has one reading. */
static bool read_usual(RxText text, char decimal, const Currencies *currencies, Price *price) {
    if (text.size < 8 || decimal == ',')
        return false;
    size_t size = text.size - 4;
    const char *amount = text.data;
    if (amount[size] != ' ' || amount[size - 3] != '.' || (amount[0] == '0' && size > 4))
        return false;
    for (size_t i = 0; i < size; i++) {
        if (!is_digit(amount[i]) && i != size - 3)
            return false;
        price->amount[i] = amount[i];
    }
    price->amount_size = size;
    price->currency = rx_text_at(amount + size + 1, 3);
    return currencies_has_code(currencies, price->currency) &&
           (currencies->symbol_count == 0 || !currencies_has_symbol(currencies, price->currency));
}

const char *price_read(RxText text, char decimal, const Currencies *currencies, Price *ret_price) {
    if (text.size > PRICE_SIZE_MAX)
        return too_long;
    if (read_usual(text, decimal, currencies, ret_price))
        return NULL;
    char folded[PRICE_SIZE_MAX];
    return read_any(rx_text_at(folded, price_fold(text, folded)), decimal, currencies, ret_price);
}
