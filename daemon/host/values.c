/* The host functions that read and make values. */
#include "host/values.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "document/emit.h"
#include "document/utf8.h"
#include "host/table.h"

static RxKind value_kind(RxCtx *ctx, RxValue *value) {
    (void)ctx;
    return kind_of(value);
}

static RxText value_text(RxCtx *ctx, RxValue *value) {
    (void)ctx;
    if (!(kind_of(value) & (RX_STRING | RX_NUMBER | RX_BOOLEAN)))
        return (RxText){0};
    return text_of_slice(node_text(value));
}

static RxText value_json(RxCtx *ctx, RxValue *value) {
    return value ? text_of_slice(context_json(context_of(ctx), value)) : (RxText){0};
}

static bool value_is_true(RxCtx *ctx, RxValue *value) {
    (void)ctx;
    return kind_of(value) == RX_BOOLEAN && value->raw.data[0] == 't';
}

static bool value_integer(RxCtx *ctx, RxValue *value, int64_t *ret_integer) {
    (void)ctx;
    return kind_of(value) == RX_NUMBER && scan_parse_integer(value->raw, ret_integer);
}

static bool value_double(RxCtx *ctx, RxValue *value, double *ret_double) {
    if (kind_of(value) != RX_NUMBER)
        return false;
    Buffer *digits = &context_of(ctx)->scratch;
    digits->size = 0;
    buffer_append(digits, value->raw);
    *ret_double = strtod(buffer_string(digits), NULL);
    return true;
}

static RxValue *new_null(RxCtx *ctx) {
    return node_of_json(&context_of(ctx)->tree, SLICE("null"));
}

static RxValue *new_boolean(RxCtx *ctx, bool boolean) {
    return node_of_json(&context_of(ctx)->tree, boolean ? SLICE("true") : SLICE("false"));
}

static RxValue *new_object(RxCtx *ctx) {
    return node_of_json(&context_of(ctx)->tree, SLICE("{}"));
}

static RxValue *new_array(RxCtx *ctx) {
    return node_of_json(&context_of(ctx)->tree, SLICE("[]"));
}

static RxValue *new_integer(RxCtx *ctx, int64_t integer) {
    Context *context = context_of(ctx);
    return node_of_json(&context->tree,
                        emit_integer_into(arena_alloc(&context->arena, INTEGER_TEXT_SIZE), integer));
}

static RxValue *new_double(RxCtx *ctx, double number) {
    Context *context = context_of(ctx);
    if (!isfinite(number)) {
        context_fail(context, "JSON cannot hold a number that is infinite or not a number");
        return NULL;
    }
    char digits[32];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    const char *json = arena_printf(&context->arena, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
    return node_of_json(&context->tree, slice_of(json));
}

static void fail_malformed(Context *context, const char *what, const char *cause) {
    if (!context->fault.fatal)
        context->fault =
            (Fault){.reason = arena_printf(&context->arena, "the plugin produced invalid %s%s", what, cause),
                    .hint = "this is a fault in the plugin",
                    .malformed = true};
}

static bool check_size(Context *context, Slice text) {
    if (!text.data)
        return context_fail(context, "the plugin passed no text where one is needed");
    if (text.size > LIMIT_DOCUMENT_SIZE)
        return context_fail(context, "a text is larger than the limit for a document");
    return true;
}

bool value_check_text(Context *context, Slice text) {
    if (!check_size(context, text))
        return false;
    if (wtf8_valid(text))
        return true;
    fail_malformed(context, "UTF-8", "");
    return false;
}

static RxValue *new_string(RxCtx *ctx, RxText text) {
    Context *context = context_of(ctx);
    if (!value_check_text(context, slice_of_text(text)))
        return NULL;
    return node_of_text(&context->tree, arena_copy(&context->arena, slice_of_text(text)));
}

static RxValue *read_json(Context *context, Slice json, bool from_plugin) {
    if (!check_size(context, json))
        return NULL;
    Error error;
    Node *value = context_parse(context, json, &error);
    if (!value && from_plugin)
        fail_malformed(context, "JSON: ", error.message);
    else if (!value)
        context_fail(context, "the text is not JSON: %s", error.message);
    return value;
}

static RxValue *new_json(RxCtx *ctx, RxText json) {
    return read_json(context_of(ctx), slice_of_text(json), true);
}

static RxValue *parse_json(RxCtx *ctx, RxText json) {
    return read_json(context_of(ctx), slice_of_text(json), false);
}

static bool is_lasting(const Context *context) {
    return context->tree.census != NULL;
}

static RxValue *copy(RxCtx *ctx, RxValue *value) {
    Context *context = context_of(ctx);
    Slice json = value ? context_json(context, value) : (Slice){0};
    if (is_lasting(context)) /* the text may be a visited document's */
        json = arena_copy(&context->arena, json);
    return json.data ? node_of_json(&context->tree, json) : NULL;
}

Node *value_to_store(Context *context, Node *value) {
    if (!value)
        context_fail(context, "the plugin passed no value where one is needed");
    else if (!value_is_own(context, value) && (kind_is_container(value->kind) || is_lasting(context)))
        return copy(&context->public, value);
    return value;
}

static void set_tag(RxCtx *ctx, RxValue *value, void *tag) {
    if (!value_is_own(context_of(ctx), value))
        return;
    value->tag = tag;
    value->tag_step = context_of(ctx)->call;
}

static void *get_tag(RxCtx *ctx, RxValue *value) {
    return value_is_own(context_of(ctx), value) && value->tag_step == context_of(ctx)->call ? value->tag
                                                                                            : NULL;
}

void table_add_values(RxHost *host) {
    host->kind = value_kind;
    host->text = value_text;
    host->json = value_json;
    host->is_true = value_is_true;
    host->to_integer = value_integer;
    host->to_double = value_double;
    host->new_null = new_null;
    host->new_boolean = new_boolean;
    host->new_integer = new_integer;
    host->new_double = new_double;
    host->new_string = new_string;
    host->new_json = new_json;
    host->parse_json = parse_json;
    host->new_object = new_object;
    host->new_array = new_array;
    host->copy = copy;
    host->set_tag = set_tag;
    host->tag = get_tag;
}
