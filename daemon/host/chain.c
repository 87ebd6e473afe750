#include "host/chain.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/memory.h"
#include "document/emit.h"
#include "document/source_filter.h"
#include "document/splice.h"
#include "host/addressing.h"
#include "host/concealed.h"
#include "host/metadata.h"
#include "host/spellings.h"
#include "host/step.h"

/* The steps that a delete passes through, since they decide which document it hits. */
#define SHAPES_ADDRESS (RX_CHANGES_ID | RX_CHANGES_INDEX | TRAIT_CHANGES_ROUTE)

struct Chain {
    ChainTraits traits;
    Context context; /* owns the filter and the template of dest.index */
    const SourceFilter *filter;
    Addressing addressing;
    Step *steps;
};

struct ChainThread {
    const Chain *chain;
    _Atomic uint32_t *running_step; /* or NULL */
    Vigil vigil;
    Context lasting; /* owns what start_thread made */
    Context document;
    void *scratch[];
};

static void add_traits(ChainTraits *traits, uint32_t step) {
    traits->changes_content |= !(step & RX_KEEPS_SOURCE);
    traits->changes_identity |= (step & (RX_CHANGES_ID | RX_CHANGES_INDEX)) != 0;
    traits->changes_index |= (step & RX_CHANGES_INDEX) != 0;
    traits->deterministic &= !(step & RX_VARIES);
    traits->conceals |= (step & RX_CONCEALS) != 0;
}

static void note_preparing(Progress *progress, const char *name) {
    if (progress)
        (void)snprintf(progress->preparing, sizeof progress->preparing, "%s", name);
}

static int prepare_steps(Chain *chain, Preparation *preparation, Error *error) {
    const Job *job = preparation->options->job;
    chain->steps = xcalloc(job->step_count + 1, sizeof *chain->steps);
    for (size_t i = 0; i < job->step_count; i++) {
        const JobStep *wanted = &job->steps[i];
        Step *step = &chain->steps[chain->traits.steps++];
        context_init(&step->context, true);
        step->context.versioned = chain->context.versioned;
        note_preparing(preparation->options->progress, wanted->name);
        int r = step_prepare(step, wanted, preparation, error);
        note_preparing(preparation->options->progress, "");
        if (r < 0) {
            if (wanted->is_script)
                return error_prefix(error, "%s, line %u: script", job->subject, wanted->line);
            return error_prefix(error, "%s, line %u: transform \"%s\"", job->subject, wanted->line,
                                wanted->name);
        }
        preparation_add_to_fingerprint(preparation, slice_of(wanted->parameters));
        add_traits(&chain->traits, step->traits);
    }
    chain->traits.fingerprint = preparation->fingerprint;
    return 0;
}

static int prepare_addressing(Chain *chain, const Job *job, Error *error) {
    addressing_init(&chain->addressing, &job->dest, &chain->context);
    if (chain->context.fault.reason) {
        fault_to_error(&chain->context.fault, -EINVAL, error);
        return error_prefix(error, "%s, line %u: dest.index", job->subject, job->dest.index_line);
    }
    tree_freeze(&chain->context.tree);
    chain->traits.changes_index = !chain_default_index(chain, SLICE("any"), &chain->context.arena).data;
    return 0;
}

int chain_open(const ChainOptions *options, Chain **ret_chain, Error *error) {
    const Job *job = options->job;
    _cleanup_(chain_closep) Chain *chain = xcalloc(1, sizeof *chain);
    chain->traits.deterministic = true;
    chain->traits.required_types = json_object();
    chain->traits.suggested_types = json_object();
    context_init(&chain->context, true);
    chain->context.versioned = job->dest.version_type != VERSION_TYPE_INTERNAL;

    const TextList *includes = &job->source.includes;
    const TextList *excludes = &job->source.excludes;
    if (includes->count + excludes->count > 0)
        chain->filter = source_filter_compile(includes->items, includes->count, excludes->items,
                                              excludes->count, &chain->context.arena);

    int r = prepare_addressing(chain, job, error);
    if (r < 0)
        return r;
    Preparation preparation = {.options = options, .traits = &chain->traits};
    vigil_init(&preparation.vigil);
    r = prepare_steps(chain, &preparation, error);
    vigil_done(&preparation.vigil);
    buffer_done(&preparation.written);
    if (r < 0)
        return r;
    *ret_chain = TAKE_PTR(chain);
    return 0;
}

void chain_close(Chain *chain) {
    if (!chain)
        return;
    for (size_t i = 0; i < chain->traits.steps; i++)
        context_done(&chain->steps[i].context);
    context_done(&chain->context);
    json_decref(chain->traits.required_types);
    json_decref(chain->traits.suggested_types);
    free(chain->steps);
    free(chain);
}

const ChainTraits *chain_traits(const Chain *chain) {
    return &chain->traits;
}

const char *chain_step_name(const Chain *chain, size_t step) {
    return chain->steps[step].name;
}

json_t *chain_save(const Chain *chain) {
    json_t *saved = json_pack("[o]", spellings_save(chain->context.spellings));
    for (size_t i = 0; i < chain->traits.steps; i++)
        json_array_append_new(saved, spellings_save(chain->steps[i].context.spellings));
    return saved;
}

void chain_restore(Chain *chain, const json_t *saved) {
    spellings_restore(chain->context.spellings, json_array_get(saved, 0));
    for (size_t i = 0; i < chain->traits.steps; i++)
        spellings_restore(chain->steps[i].context.spellings, json_array_get(saved, i + 1));
}

Slice chain_default_index(const Chain *chain, Slice source_index, Arena *arena) {
    return addressing_default_index(&chain->addressing, source_index, arena);
}

static int end_job(const Step *step, const Fault *fault, Error *error) {
    fault_to_error(fault, -EIO, error);
    return error_prefix(error, "transform \"%s\" ended the job", step->name);
}

int chain_thread_open(Chain *chain, _Atomic uint32_t *running_step, ChainThread **ret_thread, Error *error) {
    _cleanup_(chain_thread_closep) ChainThread *thread =
        xcalloc(1, sizeof *thread + chain->traits.steps * sizeof(void *));
    thread->chain = chain;
    thread->running_step = running_step;
    vigil_init(&thread->vigil);
    context_init(&thread->lasting, true);
    context_init(&thread->document, false);
    thread->document.versioned = chain->context.versioned;

    for (size_t i = 0; i < chain->traits.steps; i++) {
        const Step *step = &chain->steps[i];
        vigil_begin(&thread->vigil, step->name, "in start_thread");
        if (step->plugin->descriptor.start_thread)
            thread->scratch[i] = step->plugin->descriptor.start_thread(&thread->lasting.public, step->shared);
        vigil_end(&thread->vigil);
        if (thread->lasting.fault.reason)
            return end_job(step, &thread->lasting.fault, error);
    }
    tree_freeze(&thread->lasting.tree);
    *ret_thread = TAKE_PTR(thread);
    return 0;
}

void chain_thread_close(ChainThread *thread) {
    if (!thread)
        return;
    vigil_done(&thread->vigil);
    context_done(&thread->document);
    context_done(&thread->lasting);
    free(thread);
}

static void reject(ChainThread *thread, Hit *hit, Arena *arena, const char *stage) {
    const Fault *fault = &thread->document.fault;
    Failure failure = {
        .stage = stage,
        .type = fault->malformed ? "plugin_exception" : "transform_exception",
        .reason = fault->hint ? arena_printf(&thread->document.arena, "%s; %s", fault->reason, fault->hint)
                              : fault->reason,
        .detail = thread->chain->traits.conceals ? NULL : fault->detail,
        .id_is_secret = concealed_shows_in(&thread->document.public, hit->from.id),
    };
    hit_fail(hit, arena, OUTCOME_REJECTED, &failure);
}

static bool run_watched(ChainThread *thread, size_t index, StepCounts *counts) {
    const Step *step = &thread->chain->steps[index];
    if (thread->running_step)
        atomic_store_explicit(thread->running_step, (uint32_t)index + 1, memory_order_relaxed);
    else
        vigil_begin(&thread->vigil, step->name, "on a document");
    bool passed = step_run(step, &thread->document, thread->scratch[index], counts);
    if (thread->running_step)
        atomic_store_explicit(thread->running_step, 0, memory_order_relaxed);
    else
        vigil_end(&thread->vigil);
    return passed;
}

/* Returns the step that failed the document, or NULL. */
static const Step *run_steps(ChainThread *thread, StepCounts *counts) {
    const Chain *chain = thread->chain;
    Context *document = &thread->document;
    for (size_t i = 0; i < chain->traits.steps && document->envelope.op != RX_OP_NOOP; i++) {
        const Step *step = &chain->steps[i];
        bool deleted = document->envelope.op == RX_OP_DELETE;
        if (deleted && !(step->traits & SHAPES_ADDRESS))
            continue;
        if (!run_watched(thread, i, &counts[i]))
            return step;
        /* It has missed the steps that shape content, so it cannot become a write again. */
        if (deleted && document->envelope.op == RX_OP_INDEX)
            document->envelope.op = RX_OP_DELETE;
    }
    return NULL;
}

/* Nobody knows what a step that has not run to its end would have hidden, so it may be any value. */
static void conceal_the_unseen(ChainThread *thread, const Step *failed, const Hit *hit) {
    const Chain *chain = thread->chain;
    uint32_t traits_left = 0;
    for (const Step *step = failed; step < chain->steps + chain->traits.steps; step++)
        traits_left |= step->traits;
    if (!(traits_left & RX_CONCEALS) || !hit->source.data)
        return;
    Context *document = &thread->document;
    tree_load(&document->tree, hit->source, hit->outline);
    concealed_add_all(&document->public, document->tree.root);
}

/* Whether it is the same memory, not merely the same text. */
static bool is_same(Slice a, Slice b) {
    return a.data == b.data && a.size == b.size;
}

/* The context's memory ends with the next document, so what lies there is copied into the batch. */
static Slice outlive(Slice name, Slice original, Slice constant, Arena *arena) {
    return is_same(name, original) || is_same(name, constant) ? name : arena_copy(arena, name);
}

static bool finish_address(ChainThread *thread, Hit *hit, Arena *arena) {
    const Addressing *addressing = &thread->chain->addressing;
    Address to;
    if (!addressing_resolve(addressing, &thread->document, &to))
        return false;
    hit->to = (Address){
        .index = outlive(to.index, hit->from.index, addressing->index, arena),
        .type = outlive(to.type, hit->from.type, addressing->type, arena),
        .id = outlive(to.id, hit->from.id, (Slice){0}, arena),
        .routing = outlive(to.routing, hit->from.routing, addressing->routing, arena),
        .parent = outlive(to.parent, hit->from.parent, (Slice){0}, arena),
    };
    return true;
}

static bool finish_body(Context *document, Hit *hit, Arena *arena) {
    const Tree *tree = &document->tree;
    Slice body = tree->root->raw;
    int r = tree->edited ? splice_json(tree->root, &document->scratch, arena, &body) : 0;
    if (r < 0)
        return context_fail(document, "%s", splice_failure(r));
    if (body.data == tree->root->raw.data)
        body = outlive(body, hit->source, (Slice){0}, arena);
    hit->body = hit->outline && !hit->outline->line_breaks ? body : json_on_one_line(body, arena);
    return true;
}

int chain_apply(ChainThread *thread, Hit *hit, Arena *arena, StepCounts *counts, Error *error) {
    const Chain *chain = thread->chain;
    Context *document = &thread->document;
    context_load(document, hit);
    if (chain->traits.conceals)
        concealed_forget(&document->public);
    if (chain->filter)
        source_filter_apply(chain->filter, &document->tree);

    const Step *failed = run_steps(thread, counts);
    RxOp op = document->envelope.op;
    hit->body = (Slice){0};
    if (failed && document->fault.fatal)
        return end_job(failed, &document->fault, error);
    if (failed) {
        conceal_the_unseen(thread, failed, hit);
        reject(thread, hit, arena, failed->name);
    } else if (op == RX_OP_NOOP)
        hit->outcome = OUTCOME_NOOP;
    else if (!finish_address(thread, hit, arena))
        reject(thread, hit, arena, "dest.index");
    else if (chain->traits.conceals &&
             !concealed_check(&document->public, &hit->to, chain->traits.changes_index))
        reject(thread, hit, arena, "transforms");
    else if (op == RX_OP_INDEX && !finish_body(document, hit, arena))
        reject(thread, hit, arena, "transforms");
    else {
        hit->version = document->envelope.version;
        hit->operation = op == RX_OP_DELETE ? OPERATION_DELETE : OPERATION_WRITE;
    }
    return 0;
}
