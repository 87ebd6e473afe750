/* split_field: cuts one field into several. */
#include <reindexd/plugin.h>

typedef struct Settings {
    RxText name;
    const RxPath *field;
    const RxPath *const *targets;
    size_t count;
    RxText separator;
    bool keep;
    bool trim;
} Settings;

typedef struct Piece {
    const Settings *settings;
    size_t number;
} Piece;

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    settings->name = rx_get_text(ctx, parameters, "field");
    settings->separator = rx_get_text(ctx, parameters, "separator");
    settings->keep = rx_get_flag(ctx, parameters, "keep");
    settings->trim = rx_get_flag(ctx, parameters, "trim");
    /* Splitting _id reads it; it does not take the id away. */
    settings->keep |= rx_is_metadata(ctx, rx_path(ctx, settings->name, 0));
    settings->field = rx_path(ctx, settings->name, settings->keep ? 0 : RX_PATH_MOVE);
    settings->targets =
        rx_paths(ctx, rx_get(ctx, parameters, RX_TEXT("target_fields")), RX_PATH_WRITE, &settings->count);
    if (settings->separator.size == 0)
        rx_fail(ctx, "\"separator\" is empty");
    return settings;
}

/* Takes the next piece off `rest`, which is absent after the last. */
static RxText take_piece(RxCtx *ctx, const Settings *settings, RxText *rest, size_t number) {
    if (settings->trim)
        *rest = rx_trim(ctx, *rest);
    RxText piece = *rest;
    RxText separator = settings->separator;
    *rest = (RxText){0};
    const char *found = piece.data && number + 1 < settings->count
                            ? memmem(piece.data, piece.size, separator.data, separator.size)
                            : NULL;
    if (!found)
        return piece;
    size_t size = (size_t)(found - piece.data);
    *rest = rx_text_at(found + separator.size, piece.size - size - separator.size);
    piece.size = size;
    return settings->trim ? rx_trim(ctx, piece) : piece;
}

static RxValue *piece_of(RxCtx *ctx, RxValue *value, const void *argument) {
    const Piece *wanted = argument;
    RxText rest = rx_text(ctx, value);
    if (!rest.data) {
        rx_fail(ctx, "could not split \"%.*s\": it is an object", RX_TEXT_ARGS(wanted->settings->name));
        return NULL;
    }
    RxText piece = {0};
    for (size_t i = 0; i <= wanted->number; i++)
        piece = take_piece(ctx, wanted->settings, &rest, i);
    return piece.data ? rx_new_string(ctx, piece) : rx_new_null(ctx);
}

static bool split(RxCtx *ctx, const Settings *settings, const RxMatch *match) {
    RxText rest = rx_text(ctx, match->value);
    bool single = rest.data != NULL;
    for (size_t i = 0; i < settings->count && (rest.data || !single); i++) {
        RxValue *value = single ? rx_new_string(ctx, take_piece(ctx, settings, &rest, i))
                                : rx_map_value(ctx, match->value, piece_of, &(Piece){settings, i});
        if (value == match->value) /* an array with nothing to split */
            value = rx_copy(ctx, value);
        if (!value || !rx_assign(ctx, settings->targets[i], match, value, false))
            return false;
    }
    return true;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, settings->field, &matches);
    for (size_t i = 0; i < count; i++)
        if ((!settings->keep && !rx_remove_match(ctx, &matches[i])) || !split(ctx, settings, &matches[i]))
            return RX_FAILED;
    return count > 0 ? RX_CHANGED : RX_MISSED;
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, RX_REQUIRED, .help = "The field to cut"},
    {"separator", RX_STRING, RX_REQUIRED, .help = "The text between the pieces"},
    {"target_fields", RX_ARRAY, RX_REQUIRED, .help = "Where the pieces go; the last takes the rest"},
    {"trim", RX_BOOLEAN, .default_json = "false", .help = "Drop white space around each piece"},
    {"keep", RX_BOOLEAN, .default_json = "false", .help = "Keep the old field"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Cuts one field into several", .parameters = parameters,
                .prepare = prepare, .transform = transform)
