/* Runs a Painless script on each document, as _reindex does. */
#include "language/compiler.h"
#include "language/parser.h"
#include "library/library.h"
#include "runtime/document.h"

typedef struct Program {
    RxText source;
    RxValue *params;
    const Script *script;
    Runtime runtime; /* owns the tree and the constants */
} Program;

static const RxParameter PARAMETERS[] = {
    {.name = "source", .kinds = RX_STRING, .flags = RX_SHORTHAND, .help = "The script"},
    {.name = "inline", .kinds = RX_STRING, .help = "The older name of source"},
    {.name = "id", .kinds = RX_STRING, .help = "A script stored in the cluster, in place of source"},
    {.name = "params", .kinds = RX_OBJECT, .help = "Values that the script reads as params"},
    {.name = "lang", .kinds = RX_STRING, .choices = "painless", .help = "The script's language"},
    {0},
};

/* The reason names the place and the kind of failure. An exception's message may quote the document. */
static RxResult report(RxCtx *ctx, const Failure *failure) {
    Place place = failure->place;

    if (is_null(failure->exception)) {
        if (place.line == 0)
            return rx_fail(ctx, "%s", failure->reason);
        return rx_fail(ctx, "line %u, column %u of the script: %s", place.line, place.column,
                       failure->reason);
    }
    rx_fail(ctx, "line %u, column %u of the script: %s%s%s%s", place.line, place.column,
            type_name(failure->exception.type), failure->operation ? " at [" : "",
            failure->operation ? failure->operation : "", failure->operation ? "]" : "");

    Value message = exception_message(failure->exception);
    return is_null(message) ? RX_FAILED : rx_detail(ctx, "%.*s", TEXT_ARGS(message));
}

static RxText stored_source(RxCtx *ctx, RxText id) {
    RxValue *script = rx_stored_script(ctx, id);

    if (script && !rx_text_equal(rx_get_text(ctx, script, "lang"), RX_TEXT("painless")))
        rx_fail(ctx, "the stored script \"%.*s\" is not written in Painless", RX_TEXT_ARGS(id));

    /* Elasticsearch before 5.6 calls it code. */
    RxValue *source = rx_get(ctx, script, RX_TEXT("source"));
    return rx_text(ctx, source ? source : rx_get(ctx, script, RX_TEXT("code")));
}

static RxText find_source(RxCtx *ctx, RxValue *parameters) {
    RxText source = rx_get_text(ctx, parameters, "source");
    RxText older = rx_get_text(ctx, parameters, "inline");
    RxText id = rx_get_text(ctx, parameters, "id");

    if ((source.data != NULL) + (older.data != NULL) + (id.data != NULL) != 1)
        rx_fail(ctx, "a script needs exactly one of \"source\", \"inline\" and \"id\"");
    else if (id.data)
        return stored_source(ctx, id);
    return source.data ? source : older;
}

static void build(Runtime *rt, void *argument) {
    Program *program = argument;

    if (program->source.size > MAX_SCRIPT_BYTES)
        refuse(rt, "the script is longer than %d bytes", MAX_SCRIPT_BYTES);

    Script *script =
        parse(rt, lex(rt, program->source.data ? program->source.data : "", program->source.size));
    rx_declare(rt->host, compile(rt, script, document_params(rt, program->params)));
    program->script = script;
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Program *program = rx_alloc(ctx, sizeof(Program));
    Runtime *rt = &program->runtime;

    program->source = find_source(ctx, parameters);
    program->params = rx_get(ctx, parameters, RX_TEXT("params"));
    if (rx_failed(ctx))
        return NULL;

    library_load();
    runtime_start(rt, ctx);
    rt->run.compiling = true;
    rx_defer(ctx, runtime_release, rt);
    if (!attempt(rt, build, program)) {
        report(ctx, &rt->failure);
        rx_hint(ctx, "See docs/painless.md for what scripts can use.");
    }
    return program->script;
}

static void *start_thread(RxCtx *ctx, const void *shared) {
    (void)shared;
    return rx_alloc(ctx, sizeof(Runtime));
}

static void run(Runtime *rt, void *argument) {
    const Script *script = argument;
    Value context = document_context(rt);

    call_routine(rt, &script->main, &context, NULL);
    document_commit(rt, context);
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    Runtime *rt = scratch;
    RxResult result;

    runtime_start(rt, ctx);
    if (attempt(rt, run, (void *)shared))
        result = rt->run.edited ? RX_CHANGED : RX_MISSED;
    else
        result = report(ctx, &rt->failure);
    runtime_release(rt);
    return result;
}

REINDEXD_PLUGIN(.version = "1.0", .summary = "Runs a Painless script, as _reindex does",
                .parameters = PARAMETERS, .prepare = prepare, .start_thread = start_thread,
                .transform = transform)
