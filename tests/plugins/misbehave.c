/* Marks each document as `seen`, and then does what its `fault` field asks for. */
#include <math.h>
#include <reindexd/plugin.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool is(RxText fault, const char *name) {
    return rx_text_equal(fault, rx_text_of(name));
}

static RxValue *bad_value(RxCtx *ctx, RxText fault) {
    if (is(fault, "invalid_json"))
        return rx_new_json(ctx, RX_TEXT("1}\n{\"delete\":{\"_id\":\"0\"}}\n{\"a\":1"));
    if (is(fault, "invalid_utf8"))
        return rx_new_string(ctx, RX_TEXT("caf\xe9"));
    if (is(fault, "infinity"))
        return rx_new_double(ctx, INFINITY);
    return is(fault, "cycle") ? rx_source(ctx) : NULL;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)shared;
    (void)scratch;
    RxValue *source = rx_source(ctx);
    rx_put(ctx, source, RX_TEXT("seen"), rx_new_boolean(ctx, true));
    RxText fault = rx_text(ctx, rx_get(ctx, source, RX_TEXT("fault")));
    if (!fault.data)
        return RX_CHANGED;

    if (is(fault, "crash"))
        (void)raise(SIGSEGV);
    else if (is(fault, "exit"))
        _exit(EXIT_SUCCESS);
    else if (is(fault, "hang"))
        for (;;)
            pause();
    else if (is(fault, "fail")) {
        rx_set_meta(ctx, RX_META_ROUTING, rx_new_string(ctx, RX_TEXT("half-done")));
        rx_fail(ctx, "it was asked to fail");
        RxText json = rx_json(ctx, source);
        return rx_detail(ctx, "by %.*s", RX_TEXT_ARGS(json));
    } else if (is(fault, "abort")) {
        rx_fail(ctx, "it was asked to abort");
        return RX_ABORT;
    } else if (is(fault, "undeclared_id"))
        rx_set_meta(ctx, RX_META_ID, rx_new_string(ctx, RX_TEXT("other")));
    else if (is(fault, "invalid_key"))
        rx_put(ctx, source, RX_TEXT("\xff"), rx_new_null(ctx));
    else
        rx_put(ctx, source, RX_TEXT("result"), bad_value(ctx, fault));
    return RX_CHANGED;
}

REINDEXD_PLUGIN(.version = "1", .summary = "Misbehaves on request", .transform = transform)
