/* Takes its worker down before any document is at hand, for as long as the file FRAGILE_MARKER names exists.
 */
#include <reindexd/plugin.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    (void)parameters;
    const char *marker = getenv("FRAGILE_MARKER");
    if (marker && access(marker, F_OK) == 0)
        (void)raise(SIGKILL);
    return rx_alloc(ctx, 1);
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)ctx;
    (void)shared;
    (void)scratch;
    return RX_MISSED;
}

REINDEXD_PLUGIN(.version = "1", .summary = "Dies while it prepares, on request", .prepare = prepare,
                .transform = transform)
