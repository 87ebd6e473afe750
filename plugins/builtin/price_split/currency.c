/* Currency codes and symbols. */
#include "price.h"

/* ISO 4217, with the withdrawn currencies that old data still holds. */
static const char codes[] =
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD BTN BWP BYN "
    "BZD CAD CDF CHE CHF CHW CLF CLP CNH CNY COP COU CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR "
    "FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS "
    "KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN "
    "MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR "
    "SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD USN "
    "UYI UYU UYW UZS VED VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF XPT YER ZAR ZMW ZWG "
    "ATS AZM BEF BYR CSD CYP DEM EEK ESP FIM FRF GHC GRD HRK IEP ITL LTL LUF LVL MRO MTL MZM NLG PTE ROL "
    "RUR SDD SIT SKK SLL STD TMM TRL VEB VEF ZMK ZWD ZWL ";

#define DOLLARS                                                                                              \
    "USD CAD AUD NZD MXN SGD HKD TWD ARS CLP COP BRL UYU DOP CUP CUC BBD BMD BND BSD BZD CVE FJD GYD JMD "   \
    "KYD LRD MOP NAD NIO SBD SRD TOP TTD WST XCD ZWD ZWL"
#define POUNDS "GBP EGP GIP FKP SHP SSP SDG SYP LBP IEP CYP ITL"
#define CROWNS "SEK NOK DKK ISK EEK"
#define RUPEES "INR PKR LKR NPR MUR SCR"
#define FRANCS "CHF FRF BEF LUF XAF XOF XPF"

typedef struct KnownSymbol {
    const char *name; /* folded */
    const char *currencies;
    bool first_is_meant; /* unless the job or the price names another of them */
} KnownSymbol;

static const KnownSymbol known_symbols[] = {
    {"€", "EUR", true},        {"$", DOLLARS, false},    {"£", POUNDS, true},
    {"¥", "JPY CNY", false},   {"US$", "USD", true},     {"$US", "USD", true},
    {"U$S", "USD", true},      {"R$", "BRL", true},      {"C$", "CAD NIO", true},
    {"CA$", "CAD", true},      {"CAN$", "CAD", true},    {"$CA", "CAD", true},
    {"A$", "AUD", true},       {"AU$", "AUD", true},     {"NZ$", "NZD", true},
    {"HK$", "HKD", true},      {"S$", "SGD", true},      {"SG$", "SGD", true},
    {"NT$", "TWD", true},      {"MX$", "MXN", true},     {"MEX$", "MXN", true},
    {"RD$", "DOP", true},      {"E£", "EGP", true},      {"￡", POUNDS, true},
    {"KR", CROWNS, false},     {"KR.", CROWNS, false},   {"RS", RUPEES, false},
    {"RS.", RUPEES, false},    {"₨", RUPEES, false},     {"₹", "INR", true},
    {"FR.", FRANCS, false},    {"FR", FRANCS, false},    {"SFR.", "CHF", true},
    {"SFR", "CHF", true},      {"￥", "JPY CNY", false}, {"JP¥", "JPY", true},
    {"CN¥", "CNY", true},      {"円", "JPY", true},      {"元", "CNY TWD HKD MOP", false},
    {"RMB", "CNY", true},      {"₩", "KRW KPW", true},   {"￦", "KRW KPW", true},
    {"원", "KRW", true},       {"₽", "RUB", true},     {"руб.", "RUB BYN", false},
    {"руб", "RUB BYN", false}, {"₴", "UAH", true},       {"грн", "UAH", true},
    {"грн.", "UAH", true},     {"лв.", "BGN", true},     {"лв", "BGN", true},
    {"Zł", "PLN", true},       {"ZŁ", "PLN", true},      {"Kč", "CZK", true},
    {"KČ", "CZK", true},       {"FT", "HUF", true},      {"LEI", "RON MDL", false},
    {"₺", "TRY", true},        {"TL", "TRY", true},      {"₪", "ILS", true},
    {"₫", "VND", true},        {"฿", "THB", true},       {"₱", "PHP", true},
    {"₦", "NGN", true},        {"₸", "KZT", true},       {"₾", "GEL", true},
    {"₼", "AZN", true},      {"₲", "PYG", true},       {"₡", "CRC", true},
    {"₵", "GHS", true},        {"৳", "BDT", true},       {"RP", "IDR", true},
    {"RP.", "IDR", true},      {"RM", "MYR", true},      {"S/", "PEN", true},
    {"S/.", "PEN", true},      {"R", "ZAR", false},      {"EURO", "EUR", true},
    {"EUROS", "EUR", true},
};

static const char missing[] = "it names no currency; set \"default_currency\"";
static const char unknown[] =
    "what stands beside its amount is no known currency; if it is one, add it to \"symbols\"";
static const char shared[] =
    "its symbol is used by several currencies; set \"symbols\", or \"default_currency\" to one of them";
static const char conflict[] = "it names two different currencies";

void currencies_load_codes(Currencies *currencies) {
    for (const char *code = codes; *code; code += 4)
        currencies->is_code[((code[0] - 'A') * 26 + code[1] - 'A') * 26 + code[2] - 'A'] = true;
}

static const KnownSymbol *find_known(RxText name) {
    for (size_t i = 0; name.size > 0 && i < sizeof known_symbols / sizeof *known_symbols; i++)
        if (known_symbols[i].name[0] == name.data[0] &&
            rx_text_equal(rx_text_of(known_symbols[i].name), name))
            return &known_symbols[i];
    return NULL;
}

static RxText find_own(const Currencies *currencies, RxText name) {
    for (size_t i = 0; i < currencies->symbol_count; i++)
        if (rx_text_equal(currencies->symbols[i].name, name))
            return currencies->symbols[i].currency;
    return (RxText){0};
}

bool currencies_has_symbol(const Currencies *currencies, RxText name) {
    return find_own(currencies, name).data || find_known(name);
}

static bool stands_for(const KnownSymbol *symbol, RxText currency) {
    return symbol && currency.size == 3 &&
           memmem(symbol->currencies, strlen(symbol->currencies), currency.data, 3);
}

/* $5 USD and USD $5: the code decides, provided that the symbol can mean it. */
static const char *resolve_pair(const Currencies *currencies, RxText first, RxText second, Price *price) {
    bool code_first = currencies_has_code(currencies, first);
    RxText code = code_first ? first : second;
    RxText symbol = code_first ? second : first;
    if (!currencies_has_code(currencies, code) ||
        !(currencies_has_symbol(currencies, symbol) || currencies_has_code(currencies, symbol)))
        return unknown;
    price->currency = rx_text_at(memcpy(price->code, code.data, 3), 3);
    bool agree = rx_text_equal(symbol, code) || rx_text_equal(find_own(currencies, symbol), code) ||
                 stands_for(find_known(symbol), code);
    return agree ? NULL : conflict;
}

static const char *resolve_word(const Currencies *currencies, RxText word, Price *price) {
    price->currency = find_own(currencies, word);
    if (price->currency.data)
        return NULL;
    if (currencies_has_code(currencies, word)) {
        price->currency = rx_text_at(memcpy(price->code, word.data, 3), 3);
        return NULL;
    }
    const KnownSymbol *symbol = find_known(word);
    if (symbol) {
        bool preferred = stands_for(symbol, currencies->preferred);
        price->currency = preferred ? currencies->preferred : rx_text_at(symbol->currencies, 3);
        return preferred || symbol->first_is_meant ? NULL : shared;
    }
    if (word.size <= 3)
        return unknown;
    size_t cut = currencies_has_code(currencies, rx_text_at(word.data, 3)) ? 3 : word.size - 3;
    return resolve_pair(currencies, rx_text_at(word.data, cut), rx_text_at(word.data + cut, word.size - cut),
                        price);
}

const char *currencies_resolve(const Currencies *currencies, RxText before, RxText after, Price *price) {
    if (before.size > 0 && after.size > 0)
        return resolve_pair(currencies, before, after, price);
    if (before.size > 0 || after.size > 0)
        return resolve_word(currencies, before.size > 0 ? before : after, price);
    price->currency = currencies->preferred;
    return price->currency.data ? NULL : missing;
}
