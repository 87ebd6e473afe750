/* An example plugin to start from: {"word_count": {"field": "title"}} adds the number of words in a field. */
#include <reindexd/plugin.h>

static const RxParameter parameter_table[] = {
    {.name = "field", .kinds = RX_STRING, .flags = RX_REQUIRED, .help = "The text to count the words of"},
    {.name = "target_field", .kinds = RX_STRING, .default_json = "\"words\"", .help = "Where the count goes"},
    {0},
};

typedef struct Settings {
    const RxPath *field;
    const RxPath *target;
} Settings;

/* The host has checked the parameters against the table, and fails the job if a path is wrong. */
static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    RxText field = rx_text(ctx, rx_get(ctx, parameters, RX_TEXT("field")));
    RxText target = rx_text(ctx, rx_get(ctx, parameters, RX_TEXT("target_field")));

    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->field = rx_path(ctx, field, 0);
    settings->target = rx_path(ctx, target, RX_PATH_WRITE);
    return settings;
}

static int64_t count_words(RxText text) {
    int64_t words = 0;
    bool in_word = false;
    for (size_t i = 0; i < text.size; i++) {
        bool is_letter = (unsigned char)text.data[i] > ' ';
        words += is_letter && !in_word;
        in_word = is_letter;
    }
    return words;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    const RxMatch *matches;
    size_t count = rx_find(ctx, settings->field, &matches);
    for (size_t i = 0; i < count; i++) {
        if (rx_kind(ctx, matches[i].value) != RX_STRING)
            return rx_fail(ctx, "the field is not text");
        RxValue *words = rx_new_integer(ctx, count_words(rx_text(ctx, matches[i].value)));
        rx_assign(ctx, settings->target, &matches[i], words, false);
    }
    return count > 0 ? RX_CHANGED : RX_MISSED;
}

REINDEXD_PLUGIN(.version = "1.0", .summary = "Counts the words in a field", .parameters = parameter_table,
                .prepare = prepare, .transform = transform)
