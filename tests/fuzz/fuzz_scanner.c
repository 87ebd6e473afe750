/* Feeds arbitrary bytes to the scanner, the tree and the hit parser. */
#include "fuzz.h"

#include "../unit/scanner_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_scanner((Slice){(const char *)data, size});
    return 0;
}
