/* A ctx's life, and the host functions for memory and failure. */
#include "host/context.h"

#include <stdalign.h>
#include <stdio.h>

#include "base/memory.h"
#include "document/emit.h"
#include "document/splice.h"
#include "document/utf8.h"
#include "host/table.h"

#define LONGEST_NOTE 1024

struct Deferred {
    Deferred *earlier;
    void (*release)(void *);
    void *argument;
};

struct ThreadSlot {
    ThreadSlot *next;
    const void *key;
    void (*release)(void *);
    void *value;
};

void context_init(Context *context, bool lasting) {
    *context = (Context){.public = {host_table()}, .envelope = {.version = VERSION_NONE}};
    context->tree = (Tree){.arena = &context->arena, .census = lasting ? &context->census : NULL};
}

static void run_deferred(Context *context) {
    for (; context->deferred; context->deferred = context->deferred->earlier)
        context->deferred->release(context->deferred->argument);
}

void context_done(Context *context) {
    run_deferred(context);
    while (context->slots) {
        ThreadSlot *slot = context->slots;
        context->slots = slot->next;
        if (slot->value)
            slot->release(slot->value);
        free(slot);
    }
    buffer_done(&context->scratch);
    buffer_done(&context->census);
    arena_done(&context->arena);
}

void context_load(Context *context, const Hit *hit) {
    run_deferred(context);
    arena_reset(&context->arena);
    if (context->scratch.capacity > MIB) /* one huge document must not cost memory for the whole job */
        buffer_done(&context->scratch);

    if (hit->source.data)
        tree_load(&context->tree, hit->source, hit->outline);
    else
        tree_load(&context->tree, SLICE("{}"), NULL);
    context->envelope = (Envelope){
        .names = {[RX_META_INDEX] = hit->from.index,
                  [RX_META_TYPE] = hit->from.type,
                  [RX_META_ID] = hit->from.id,
                  [RX_META_ROUTING] = hit->from.routing,
                  [RX_META_PARENT] = hit->from.parent},
        .version = context->versioned ? hit->version : VERSION_NONE,
        .op = hit->operation == OPERATION_DELETE ? RX_OP_DELETE : RX_OP_INDEX,
    };
    context->original = &hit->from;
    context->fault = (Fault){0};
}

void **context_thread_slot(RxCtx *ctx, const void *key, void (*release)(void *)) {
    Context *context = context_of(ctx);
    for (ThreadSlot *slot = context->slots; slot; slot = slot->next)
        if (slot->key == key)
            return &slot->value;
    ThreadSlot *slot = xmalloc(sizeof *slot);
    *slot = (ThreadSlot){.next = context->slots, .key = key, .release = release};
    context->slots = slot;
    return &slot->value;
}

/* Notes end up in JSON, so bytes that are not UTF-8, as of a character cut in two, become question marks. */
static const char *format_note(Context *context, const char *format, va_list arguments) {
    char text[LONGEST_NOTE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    utf8_mend(text, strlen(text));
    return arena_copy(&context->arena, slice_of(text)).data;
}

static void note(RxCtx *ctx, RxNote kind, const char *format, va_list arguments) {
    Context *context = context_of(ctx);
    Fault *fault = &context->fault;
    const char *text = format_note(context, format, arguments);
    if (kind == RX_NOTE_DETAIL)
        fault->detail = text;
    else if (kind == RX_NOTE_HINT)
        fault->hint = text;
    else if (!fault->malformed && !fault->fatal)
        *fault = fault->reason ? (Fault){.reason = text}
                               : (Fault){.reason = text, .detail = fault->detail, .hint = fault->hint};
}

bool context_fail(Context *context, const char *format, ...) {
    if (context->fault.reason)
        return false;
    va_list arguments;
    va_start(arguments, format);
    context->fault.reason = format_note(context, format, arguments);
    va_end(arguments);
    return false;
}

Slice context_json(Context *context, const Node *value) {
    Slice json = {0};
    int r = splice_json(value, &context->scratch, &context->arena, &json);
    if (r < 0)
        context_fail(context, "%s", splice_failure(r));
    return json_on_one_line(json, &context->arena);
}

Node *context_parse(Context *context, Slice text, Error *error) {
    Scanner scanner = scanner_of(arena_copy(&context->arena, text), NULL);
    Slice json;
    scan_value(&scanner, &json);
    bool line_breaks = scanner.line_breaks;
    if (scan_end(&scanner) < 0) {
        scan_error(&scanner, error);
        return NULL;
    }
    return node_of_json(&context->tree, line_breaks ? json_on_one_line(json, &context->arena) : json);
}

static bool failed(RxCtx *ctx) {
    return context_of(ctx)->fault.reason != NULL;
}

static const char *recover(RxCtx *ctx) {
    Fault *fault = &context_of(ctx)->fault;
    const char *reason = fault->reason;
    if (!fault->malformed && !fault->fatal)
        *fault = (Fault){0};
    return reason;
}

static RxValue *fallback(RxCtx *ctx) {
    Context *context = context_of(ctx);
    if (!context->fallback)
        return NULL;
    recover(ctx);
    context->fell_back = true;
    return context->fallback;
}

static void *allocate(RxCtx *ctx, size_t size) {
    const size_t alignment = alignof(max_align_t);
    char *memory = arena_alloc(&context_of(ctx)->arena, size + alignment - ARENA_ALIGNMENT);
    return memset(memory + -(uintptr_t)memory % alignment, 0, size);
}

static void defer(RxCtx *ctx, void (*release)(void *), void *argument) {
    Context *context = context_of(ctx);
    Deferred *deferred = arena_alloc(&context->arena, sizeof *deferred);
    *deferred = (Deferred){context->deferred, release, argument};
    context->deferred = deferred;
}

static size_t memory_used(RxCtx *ctx) {
    const Arena *arena = &context_of(ctx)->arena;
    return arena->capacity - arena->left;
}

void table_add_context(RxHost *host) {
    host->note = note;
    host->failed = failed;
    host->recover = recover;
    host->fallback = fallback;
    host->alloc = allocate;
    host->defer = defer;
    host->memory_used = memory_used;
}
