/* The input is a script. It is compiled and, if that succeeds, run on a document, which must stay JSON. */
#include "fuzz.h"

#include "host/context.h"
#include "host/prepare.h"

static const char PARAMS[] =
    "{\"fields\":[\"name\",\"qty\"],\"countries\":{\"U.S.\":\"US\"},\"rate\":1.5,\"step\":4}";
static const char SOURCE[] =
    "{\"price\":\"19.99 USD\",\"name\":\"Zo\\u00eb \\ud83d\\ude00 "
    "\\ud800\",\"qty\":3,\"unit\":2.5,\"country\":null,"
    "\"tags\":[\"red\",\"blue\"],\"date\":\"2021-03-14T01:59:26.535Z\",\"day\":\"14/03/"
    "2021\",\"phone\":\"555\","
    "\"millis\":1615687166535,\"big\":99926275868403174266,\"user\":{\"first\":\"Ada\",\"email\":\"a@b.c\"},"
    "\"items\":[{\"sku\":\"a\",\"n\":2,\"cost\":9.5}]}";

static void run(const RxPlugin *plugin, const void *shared, void *scratch, uint32_t traits) {
    Hit hit = {.from = {.index = slice_of("source"), .id = slice_of("1")},
               .source = slice_of(SOURCE),
               .version = VERSION_NONE};
    Context context;
    RxCtx *ctx = &context.public;

    context_init(&context, false);
    context_load(&context, &hit);
    context.traits = traits;
    if (plugin->transform(ctx, shared, scratch) != RX_FAILED && !rx_failed(ctx)) {
        RxText json = rx_json(ctx, rx_source(ctx));
        if (json.data && !rx_parse_json(ctx, json))
            abort();
    }
    /* The host says so if the script changed an id or an index without having declared it. */
    if (context.fault.fatal || context.fault.malformed)
        abort();
    context_done(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const RxPlugin *plugin = reindexd_plugin();
    Preparation preparation = {0};
    Context context;
    RxCtx *ctx = &context.public;

    context_init(&context, true);
    context.preparation = &preparation;
    RxValue *parameters = rx_new_object(ctx);
    rx_put(ctx, parameters, RX_TEXT("source"), rx_new_string(ctx, rx_text_at((const char *)data, size)));
    rx_put(ctx, parameters, RX_TEXT("params"), rx_new_json(ctx, rx_text_of(PARAMS)));
    const void *shared = rx_failed(ctx) ? NULL : plugin->prepare(ctx, parameters);
    if (!rx_failed(ctx))
        run(plugin, shared, plugin->start_thread(ctx, shared), context.traits);
    context_done(&context);
    return 0;
}
