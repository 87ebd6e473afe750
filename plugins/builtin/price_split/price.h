/* Reading a price as people write it. Functions that give a text give NULL, or why it is no price. */
#pragma once

#include <reindexd/plugin.h>

#define PRICE_SIZE_MAX 200

typedef struct Symbol {
    RxText name; /* folded, without spaces */
    RxText currency;
} Symbol;

typedef struct Currencies {
    bool is_code[26 * 26 * 26];
    const Symbol *symbols; /* the job's own */
    size_t symbol_count;
    RxText preferred; /* default_currency, or absent */
} Currencies;

typedef struct Price {
    char amount[PRICE_SIZE_MAX + 3]; /* a JSON number */
    size_t amount_size;
    RxText currency;
    char code[3]; /* room for the currency */
} Price;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c);
}

/* `decimal` is '.', ',' or 0 if the job does not say. */
const char *price_read(RxText text, char decimal, const Currencies *currencies, Price *ret_price);

/* Writes text with ASCII in place of other digits, spaces, minus signs and full-width forms, and with ASCII
 * letters in upper case. It never grows. Returns the size. */
size_t price_fold(RxText text, char *folded);

/* Appends a run of digits and separators to the price's amount. */
const char *amount_read(RxText number, char decimal, Price *price);

void currencies_load_codes(Currencies *currencies);

/* Whether a folded text is an ISO 4217 code. */
static inline bool currencies_has_code(const Currencies *currencies, RxText text) {
    if (text.size != 3)
        return false;
    unsigned a = (unsigned)text.data[0] - 'A';
    unsigned b = (unsigned)text.data[1] - 'A';
    unsigned c = (unsigned)text.data[2] - 'A';
    return a < 26 && b < 26 && c < 26 && currencies->is_code[(a * 26 + b) * 26 + c];
}

bool currencies_has_symbol(const Currencies *currencies, RxText name);

/* Finds the currency that the words before and after the amount name; either may be empty. */
const char *currencies_resolve(const Currencies *currencies, RxText before, RxText after, Price *price);
