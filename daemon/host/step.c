#include "host/step.h"

#include "host/parameters.h"

int fault_to_error(const Fault *fault, int code, Error *error) {
    /* A wrong job has met no document, so the detail quotes only the job. */
    bool detailed = code == -EINVAL && fault->detail;
    error_format(error, code, "%s%s%s", fault->reason, detailed ? ": " : "", detailed ? fault->detail : "");
    return fault->hint ? error_hint(error, "%s", fault->hint) : code;
}

static bool is_word(RxCtx *ctx, Node *value, const char *word) {
    return rx_text_equal(rx_text(ctx, value), rx_text_of(word));
}

static void read_on_error(Step *step, Node *value) {
    RxCtx *ctx = &step->context.public;
    Node *choice = rx_count(ctx, value) == 1 ? value : NULL;
    Node *field = rx_get(ctx, choice, RX_TEXT("store"));
    step->fallback = rx_get(ctx, choice, RX_TEXT("default"));

    if (kind_of(value) <= RX_NULL || is_word(ctx, value, "reject"))
        step->on_error = ON_ERROR_REJECT;
    else if (is_word(ctx, value, "skip"))
        step->on_error = ON_ERROR_SKIP;
    else if (is_word(ctx, value, "keep"))
        step->on_error = ON_ERROR_KEEP;
    else if (step->fallback)
        step->on_error = ON_ERROR_DEFAULT;
    else if (kind_of(field) == RX_STRING) {
        step->on_error = ON_ERROR_STORE;
        step->store = rx_path(ctx, rx_text(ctx, field), RX_PATH_WRITE);
    } else
        rx_fail(ctx, ON_ERROR
                " must be \"reject\", \"skip\", \"keep\", {\"default\": VALUE} or {\"store\": \"FIELD\"}");
}

static void check_on_error(Step *step) {
    RxCtx *ctx = &step->context.public;
    if (step->traits & RX_CONCEALS && step->on_error > ON_ERROR_SKIP)
        rx_fail(ctx, ON_ERROR " must be \"reject\" or \"skip\", or values that it hides would get through");
    else if (step->on_error == ON_ERROR_DEFAULT && !(step->traits & RX_TAKES_DEFAULT)) {
        rx_fail(ctx, ON_ERROR " cannot be a default, because this transform has no one value to give it to");
        rx_hint(ctx, "use \"reject\", \"skip\", \"keep\" or {\"store\": \"FIELD\"}");
    }
}

int step_prepare(Step *step, const JobStep *wanted, Preparation *preparation, Error *error) {
    step->name = wanted->name;
    int r = plugin_load(preparation->options->config, wanted->name, &step->plugin, error);
    if (r < 0)
        return r;
    const RxPlugin *descriptor = &step->plugin->descriptor;
    preparation_add_to_fingerprint(preparation,
                                   (Slice){(const char *)&step->plugin->code_hash, sizeof(uint64_t)});
    preparation->written_before = preparation->written.size;
    json_auto_t *suggested = json_copy(preparation->traits->suggested_types);
    preparation->suggested_before = suggested;

    Context *context = &step->context;
    context->preparation = preparation;
    context->traits = descriptor->traits;
    Node *on_error = NULL;
    Node *parameters = parameters_read(context, step->plugin, slice_of(wanted->parameters), &on_error);
    if (parameters)
        read_on_error(step, on_error);
    preparation->plugin = step->name;
    preparation_start_clock(preparation);
    if (!context->fault.reason && descriptor->prepare)
        step->shared = descriptor->prepare(&context->public, parameters);
    vigil_end(&preparation->vigil);
    step->traits = step->store ? context->traits & ~(uint32_t)RX_KEEPS_SOURCE : context->traits;
    if (!context->fault.reason)
        check_on_error(step);
    context->preparation = NULL;

    if (preparation->error.code < 0) {
        *error = preparation->error;
        return error->code;
    }
    if (context->fault.reason)
        return fault_to_error(&context->fault, -EINVAL, error);
    tree_freeze(&context->tree);
    return 0;
}

/* Starts the tree afresh from its own text, so that it has no edits and no container is in two places. */
static bool flatten(Context *context) {
    Slice json = context_json(context, context->tree.root);
    if (!json.data)
        return false;
    tree_load(&context->tree, json, NULL);
    return true;
}

static RxResult call(const Step *step, Context *context, void *scratch) {
    context->traits = step->traits;
    context->fallback = step->fallback;
    context->fell_back = false;
    context->call++;
    RxResult result = step->plugin->descriptor.transform(&context->public, step->shared, scratch);

    Fault *fault = &context->fault;
    if (result != RX_CHANGED && result != RX_MISSED)
        context_fail(context, "the plugin gave no reason");
    fault->fatal |= result == RX_ABORT;
    /* The next step must not find that changing one field changes another. */
    if (context->tree.shared && !fault->reason)
        flatten(context);
    return fault->reason ? RX_FAILED : result;
}

bool step_run(const Step *step, Context *context, void *scratch, StepCounts *counts) {
    /* Undoing is going back to the text that the step started from. */
    bool undoes = step->on_error == ON_ERROR_KEEP || step->on_error == ON_ERROR_STORE;
    Slice before = context->tree.root->raw;
    if (undoes && context->tree.edited && !(before = context_json(context, context->tree.root)).data)
        return false;
    Envelope envelope;
    if (undoes)
        envelope = context->envelope;

    RxResult result = call(step, context, scratch);
    if (result != RX_FAILED) {
        ++*(context->fell_back ? &counts->failed : result == RX_CHANGED ? &counts->changed : &counts->missed);
        return true;
    }

    counts->failed++;
    Fault fault = context->fault;
    if (fault.fatal || fault.malformed || (!undoes && step->on_error != ON_ERROR_SKIP))
        return false;
    context->fault = (Fault){0};
    if (!undoes) {
        context->envelope.op = RX_OP_NOOP;
        return true;
    }
    tree_load(&context->tree, before, NULL);
    context->envelope = envelope;
    RxCtx *ctx = &context->public;
    return !step->store ||
           rx_assign(ctx, step->store, NULL, rx_new_string(ctx, rx_text_of(fault.reason)), false);
}
