/* The host functions that only `prepare` may call. */
#include "host/prepare.h"

#include <xxhash.h>

#include "host/path.h"
#include "host/table.h"
#include "job/config.h"

/* One of these stands before each name in `written`. */
#define MARK_WRITTEN '+'
#define MARK_MOVED '-'

void preparation_add_to_fingerprint(Preparation *preparation, Slice bytes) {
    preparation->fingerprint = XXH3_64bits_withSeed(bytes.data, bytes.size, preparation->fingerprint);
}

void preparation_note_written(Context *context, const RxPath *path, bool moved) {
    Preparation *preparation = context->preparation;
    const char *field;
    json_t *type;
    void *next;
    json_object_foreach_safe (preparation->traits->suggested_types, next, field, type)
        if (rx_relation(&context->public, path, rx_text_of(field)) >= RX_SAME)
            json_object_del(preparation->traits->suggested_types, field);
    buffer_append_char(&preparation->written, moved ? MARK_MOVED : MARK_WRITTEN);
    buffer_append(&preparation->written, path->name);
    buffer_append_char(&preparation->written, '\0');
}

void preparation_start_clock(Preparation *preparation) {
    vigil_begin(&preparation->vigil, preparation->plugin, "in prepare");
}

Preparation *preparation_of(RxCtx *ctx, const char *function) {
    Context *context = context_of(ctx);
    if (!context->preparation) {
        rx_fail(ctx, "the plugin called %s outside prepare", function);
        context->fault.fatal = true;
    }
    return context->preparation;
}

static const char *terminated(RxCtx *ctx, RxText text) {
    return text.data ? arena_copy(&context_of(ctx)->arena, slice_of_text(text)).data : "";
}

static void fail_with_error(RxCtx *ctx, Preparation *preparation, const Error *error) {
    preparation->error = *error;
    rx_fail(ctx, "%s", error->message);
    context_of(ctx)->fault.fatal = true;
}

static RxValue *value_of_jansson(RxCtx *ctx, const json_t *json) {
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append_json(&text, json);
    return rx_parse_json(ctx, text_of_slice(buffer_slice(&text)));
}

static void declare(RxCtx *ctx, uint32_t traits) {
    if (preparation_of(ctx, "rx_declare"))
        context_of(ctx)->traits |= traits;
}

static RxText key(RxCtx *ctx, RxText name) {
    Preparation *preparation = preparation_of(ctx, "rx_key");
    if (!preparation)
        return (RxText){0};
    const ConfigKey *found = config_key(preparation->options->config, terminated(ctx, name));
    if (!found) {
        /* The name is left out, since users mistake this parameter for the secret itself. */
        rx_fail(ctx, "the configuration has no key of that name");
        rx_hint(ctx, "a job names a key; the secret itself goes under \"keys\" in the configuration");
        return (RxText){0};
    }

    /* The fingerprint is stored with the job, so what goes into it must not lead back to the secret. */
    RxText secret = text_of_slice(found->secret);
    preparation_add_to_fingerprint(
        preparation, slice_of_text(rx_hmac(ctx, "sha256", secret, RX_TEXT("reindexd fingerprint"))));
    return secret;
}

static RxValue *stored_script(RxCtx *ctx, RxText id) {
    Preparation *preparation = preparation_of(ctx, "rx_stored_script");
    if (!preparation)
        return NULL;
    const ChainOptions *options = preparation->options;
    if (!options->stored_script) {
        rx_fail(ctx, "there is no cluster to fetch stored script \"%.*s\" from", RX_TEXT_ARGS(id));
        rx_hint(ctx, "give the script's \"source\" in place of its \"id\"");
        return NULL;
    }

    json_auto_t *json = NULL;
    Error error = {0};
    vigil_end(&preparation->vigil);
    int r = options->stored_script(options->context, terminated(ctx, id), &json, &error);
    preparation_start_clock(preparation);
    if (r < 0) {
        fail_with_error(ctx, preparation, &error);
        return NULL;
    }
    RxValue *script = value_of_jansson(ctx, json);
    preparation_add_to_fingerprint(preparation, slice_of_text(rx_json(ctx, script)));
    return script;
}

static RxValue *source_mappings(RxCtx *ctx) {
    Preparation *preparation = preparation_of(ctx, "rx_source_mappings");
    const json_t *mappings = preparation ? preparation->options->source_mappings : NULL;
    return mappings ? value_of_jansson(ctx, mappings) : NULL;
}

typedef struct Visitor {
    Preparation *preparation;
    Context document;
    RxVisit visit;
    void *argument;
} Visitor;

static int visit_hit(void *argument, const Hit *hit) {
    Visitor *visitor = argument;
    if (hit->outcome != OUTCOME_PENDING || !hit->source.data)
        return 0;
    context_load(&visitor->document, hit);
    preparation_start_clock(visitor->preparation);
    bool go_on = visitor->visit(&visitor->document.public, visitor->argument);
    vigil_end(&visitor->preparation->vigil);
    return !go_on;
}

static bool each_document(RxCtx *ctx, RxVisit visit, void *argument) {
    Preparation *preparation = preparation_of(ctx, "rx_each_document");
    if (!preparation || !preparation->options->each_document)
        return false;

    Visitor visitor = {.preparation = preparation, .visit = visit, .argument = argument};
    context_init(&visitor.document, false);
    visitor.document.versioned = context_of(ctx)->versioned;
    visitor.document.traits = context_of(ctx)->traits;
    Error error = {0};
    vigil_end(&preparation->vigil);
    int r = preparation->options->each_document(preparation->options->context, visit_hit, &visitor, &error);
    preparation_start_clock(preparation);
    context_done(&visitor.document);
    if (r < 0)
        fail_with_error(ctx, preparation, &error);
    return r >= 0;
}

static bool noted_earlier(RxCtx *ctx, const Preparation *preparation, const RxPath *path, char mark) {
    for (size_t offset = 0; preparation && offset < preparation->written_before;) {
        RxText name = rx_text_of(preparation->written.data + offset + 1);
        /* By a leading wildcard any field could lie above a match, which would excuse every typo. */
        RxRelation relation =
            preparation->written.data[offset] == mark ? rx_relation(ctx, path, name) : RX_UNRELATED;
        if (relation >= RX_SAME || (relation == RX_ABOVE && path->name.data[0] != '*'))
            return true;
        offset += name.size + 2;
    }
    return false;
}

static bool written_earlier(RxCtx *ctx, const RxPath *path) {
    return noted_earlier(ctx, preparation_of(ctx, "rx_written_earlier"), path, MARK_WRITTEN);
}

static bool moved_earlier(RxCtx *ctx, const RxPath *path) {
    return noted_earlier(ctx, preparation_of(ctx, "rx_moved_earlier"), path, MARK_MOVED);
}

static int source_version(RxCtx *ctx, RxText index) {
    Preparation *preparation = preparation_of(ctx, "rx_source_version");
    const json_t *versions = preparation ? preparation->options->source_versions : NULL;
    return (int)json_integer_value(json_object_get(versions, terminated(ctx, index)));
}

void table_add_prepare(RxHost *host) {
    host->declare = declare;
    host->key = key;
    host->stored_script = stored_script;
    host->source_mappings = source_mappings;
    host->each_document = each_document;
    host->written_earlier = written_earlier;
    host->moved_earlier = moved_earlier;
    host->source_version = source_version;
}
