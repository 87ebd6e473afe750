/* Whatever is read as a price gives a JSON number, and naming the decimal separator never changes it. */
#include "fuzz.h"

#include "document/scan.h"
#include "price.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Currencies currencies = {.preferred = {"USD", 3}};
    if (!currencies_has_code(&currencies, currencies.preferred))
        currencies_load_codes(&currencies);
    RxText text = rx_text_at((const char *)data, size);
    Price price;
    if (price_read(text, 0, &currencies, &price))
        return 0;

    Slice amount = {price.amount, price.amount_size};
    Scanner scanner = scanner_of(amount, NULL);
    scan_value(&scanner, &(Slice){0});
    if (scan_end(&scanner) < 0 || !currencies_has_code(&currencies, price.currency))
        abort();
    for (const char *decimal = ".,"; *decimal; decimal++) {
        Price told;
        if (!price_read(text, *decimal, &currencies, &told) &&
            !slice_equal(amount, (Slice){told.amount, told.amount_size}))
            abort();
    }
    return 0;
}
