/* `reindexctl plan`: the checks of a job's start, and sample documents before and after. */
#include "migrate/plan.h"

#include "base/compare.h"
#include "base/memory.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/fit.h"
#include "migrate/mapping.h"
#include "migrate/preflight.h"
#include "migrate/settings.h"
#include "migrate/suggested.h"
#include "pipeline/pipeline.h"

#define SAMPLED 200
#define SHOWN 5
#define SHOWN_SIZE (64 * KIB)
#define TARGETS_IN_FULL 3

typedef struct Sampling {
    Migration *migration;
    json_t *plan;
    json_t *outcomes; /* {TARGET: {mapping, settings}}, as it is or would be */
    int64_t sampled;
    int64_t failed;
    json_t *shown; /* {OUTCOME: how many} */
    Error refusal; /* the first of a target */
} Sampling;

static json_t *find_target(const json_t *plan, const char *name) {
    size_t i;
    json_t *target;
    json_array_foreach (json_at(plan, "targets"), i, target)
        if (text_equal(json_text_at(target, "name"), name))
            return target;
    return NULL;
}

/* Returns the mapping that it was given. */
static json_t *with_suggested(const Migration *migration, json_t *mapping) {
    json_auto_t *fields = suggested_fields(migration, mapping);
    mapping_overlay(mapping, fields);
    return mapping;
}

void plan_add_target(Migration *migration, json_t *plan, const Prospect *prospect) {
    const Blueprint *blueprint = prospect->blueprint;
    Kind kind = prospect->survey->kind;
    bool stream = kind == KIND_DATA_STREAM || (blueprint && blueprint->template.data_stream);
    json_t *target =
        json_pack("{s:s,s:b,s:s,s:s*,s:s*}", "name", prospect->name, "exists", kind != KIND_MISSING, "kind",
                  stream               ? "data_stream"
                  : kind == KIND_ALIAS ? "alias"
                                       : "index",
                  "create", blueprint ? blueprint->basis : NULL, "template",
                  blueprint ? blueprint->template.name : NULL);
    json_t *targets = json_ensure_array(plan, "targets");
    if (blueprint && !prospect->refusal && json_array_size(targets) < TARGETS_IN_FULL) {
        json_object_set_new(target, "mappings", blueprint_outcome_mapping(blueprint));
        json_object_set_new(target, "settings", blueprint_outcome_settings(blueprint));
    }
    if (blueprint && !blueprint->basis && json_array_size(targets) < TARGETS_IN_FULL) {
        _cleanup_(blueprint_done) Blueprint copy = {0};
        Error conflict;
        bool agree = blueprint_of_sources(migration, prospect->origins, &copy, &conflict) == 0;
        json_object_set_new(
            target, "proposed_mappings",
            with_suggested(migration, agree ? blueprint_outcome_mapping(&copy) : json_object()));
    }
    json_array_append_new(targets, target);
}

static int learn_target(void *context, const Prospect *prospect, Error *error) {
    (void)error;
    Sampling *sampling = context;
    if (!find_target(sampling->plan, prospect->name))
        plan_add_target(sampling->migration, sampling->plan, prospect);
    if (prospect->refusal && sampling->refusal.code == 0)
        sampling->refusal = *prospect->refusal;

    const Blueprint *blueprint = prospect->blueprint;
    json_t *proposed = json_at(find_target(sampling->plan, prospect->name), "proposed_mappings");
    json_t *mapping = proposed    ? json_deep_copy(proposed)
                      : blueprint ? blueprint_outcome_mapping(blueprint)
                                  : with_suggested(sampling->migration, fit_mapping(prospect->survey));
    json_t *settings =
        blueprint ? blueprint_outcome_settings(blueprint) : json_deep_copy(prospect->survey->settings);
    json_object_set_new(sampling->outcomes, prospect->name,
                        json_pack("{s:o,s:o,s:{},s:b}", "mapping", mapping, "settings", settings, "unmapped",
                                  "proposed", proposed != NULL));
    return 0;
}

/* Returns 1 if the document would be refused, with the reason in `error`. */
static int try_on(Sampling *sampling, const Hit *hit, Error *error) {
    Migration *migration = sampling->migration;
    if (!migration->targets)
        return 0;
    Slice name = hit->to.index.data ? hit->to.index : SLICE("");
    int r = json_object_getn(sampling->outcomes, name.data, name.size)
                ? 0
                : targets_review_hit(migration->targets, hit, learn_target, sampling, error);
    if (r < 0)
        return r == -EBADMSG ? 1 : r;

    json_t *outcome = json_object_getn(sampling->outcomes, name.data, name.size);
    json_t *mapping = json_at(outcome, "mapping"), *settings = json_at(outcome, "settings");
    if (json_is_true(json_at(outcome, "proposed"))) {
        fit_propose(mapping, hit, json_at(outcome, "unmapped"));
        return 0;
    }
    return !settings_run_pipeline(settings, migration->job->dest.pipeline) &&
           fit_check(mapping, settings, hit, json_at(outcome, "unmapped"), error) < 0;
}

static json_t *text_of(Slice text) {
    return text.data && text.size <= SHOWN_SIZE ? json_stringn(text.data, text.size) : NULL;
}

static json_t *address_of(const Address *address) {
    return json_pack("{s:o*,s:o*,s:o*}", "index", text_of(address->index), "id", text_of(address->id),
                     "routing", text_of(address->routing));
}

/* The first few, and the first of each outcome. */
static void show(Sampling *sampling, const Hit *hit, const char *outcome, const char *reason) {
    json_t *samples = json_ensure_array(sampling->plan, "samples");
    if (json_array_size(samples) >= SHOWN && json_at(sampling->shown, outcome))
        return;
    json_object_set_new(sampling->shown, outcome, json_true());

    json_t *sample = json_pack("{s:s}", "outcome", outcome);
    json_object_set_new(sample, "reason", json_string(reason));
    if (!chain_traits(sampling->migration->chain)->conceals) {
        json_object_set_new(sample, "from", address_of(&hit->from));
        json_object_set_new(sample, "before", text_of(hit->source));
    }
    if (TEXT_IN(outcome, "write", "unfit", "delete"))
        json_object_set_new(sample, "to", address_of(&hit->to));
    if (TEXT_IN(outcome, "write", "unfit"))
        json_object_set_new(sample, "after", text_of(hit->body));
    json_array_append_new(samples, sample);
}

static int take_sample(Sampling *sampling, const Hit *hit, Error *error) {
    sampling->sampled++;
    if (hit->failure) {
        _cleanup_free_ char *reason = xasprintf("%s: %s", hit->failure->stage, hit->failure->reason);
        sampling->failed++;
        show(sampling, hit, "rejected", reason);
    } else if (hit->outcome == OUTCOME_NOOP || hit->operation == OPERATION_DELETE) {
        show(sampling, hit, hit->outcome == OUTCOME_NOOP ? "noop" : "delete", NULL);
    } else {
        int r = try_on(sampling, hit, error);
        if (r < 0)
            return r;
        sampling->failed += r;
        show(sampling, hit, r ? "unfit" : "write", r ? error->message : NULL);
    }
    return 0;
}

static int observe(void *context, const Batch *batch, Error *error) {
    Sampling *sampling = context;
    int r = 0;
    for (size_t i = 0; r == 0 && i < batch->count; i++)
        if (batch->hits[i].outcome != OUTCOME_DROPPED)
            r = take_sample(sampling, &batch->hits[i], error);
    return r;
}

/* Ends the source after the samples, so that the counts per transform are of just those. */
typedef struct FewSource {
    Source source;
    Source *whole;
    size_t left;
} FewSource;

static int few_read(Source *source, Batch *batch, Error *error) {
    FewSource *few = (FewSource *)source;
    batch->limit = few->left;
    int r = few->left > 0 ? few->whole->read(few->whole, batch, error) : 0;
    batch->count = MIN(batch->count, few->left);
    few->left -= batch->count;
    return r;
}

static void few_settle(Source *source, const Batch *batch) {
    Source *whole = ((FewSource *)source)->whole;
    whole->settle(whole, batch);
}

static int run_samples(Sampling *sampling, Error *error) {
    Migration *migration = sampling->migration;
    _cleanup_(source_closep) Source *whole = NULL;
    int r = migration_open_source(migration, NULL, &whole, error);
    if (r < 0)
        return r;
    int64_t max_docs = migration->job->max_docs;
    FewSource few = {{.lanes = 1, .read = few_read, .settle = few_settle},
                     whole,
                     max_docs > 0 && max_docs < SAMPLED ? (size_t)max_docs : SAMPLED};
    Sink nowhere = {.lanes = 1, .write = sink_accept_all};
    size_t steps = chain_traits(migration->chain)->steps;
    _cleanup_free_ StepCounts *counts = xcalloc(steps + 1, sizeof *counts);
    r = pipeline_run(&(Pass){.source = &few.source,
                             .chain = migration->chain,
                             .sink = &nowhere,
                             .counts = counts,
                             .observe = observe,
                             .context = sampling},
                     error);

    json_object_set_new(sampling->plan, "sampled", json_integer(sampling->sampled));
    if (r >= 0 && few.left > 0 && !migration->sources)
        json_object_set_new(sampling->plan, "documents", json_integer(sampling->sampled));
    for (size_t i = 0; i < steps; i++)
        json_array_append_new(json_ensure_array(sampling->plan, "transforms"),
                              json_pack("{s:s,s:I,s:I,s:I}", "name", chain_step_name(migration->chain, i),
                                        "changed", (json_int_t)counts[i].changed, "missed",
                                        (json_int_t)counts[i].missed, "failed",
                                        (json_int_t)counts[i].failed));
    return r;
}

/* A target that cannot be created is offered a whole mapping, and any other the fields that it lacks. */
static void propose_mappings(const Sampling *sampling) {
    const char *name;
    json_t *outcome;
    json_object_foreach (sampling->outcomes, name, outcome) {
        json_t *target = find_target(sampling->plan, name), *unmapped = json_at(outcome, "unmapped");
        if (json_object_size(unmapped) == 0)
            continue;
        json_auto_t *fields = json_pack("{s:O}", "properties", unmapped);
        mapping_overlay(json_ensure_object(target, "proposed_mappings"), fields);
        json_object_set_new(target, "unmapped", json_keys(unmapped));
    }
}

static int sample(Migration *migration, json_t *plan, Error *error) {
    json_auto_t *outcomes = json_object();
    json_auto_t *shown = json_object();
    Sampling sampling = {.migration = migration, .plan = plan, .outcomes = outcomes, .shown = shown};
    int r = run_samples(&sampling, error);
    propose_mappings(&sampling);
    if (r < 0)
        return r;
    if (sampling.refusal.code < 0) {
        *error = sampling.refusal;
        return error->code;
    }
    int64_t tolerated = migration->job->max_failures;
    if (tolerated == JOB_UNLIMITED || sampling.failed <= tolerated)
        return 0;
    error_format(error, -EDOM,
                 "%lld of %lld sample documents would be rejected, and \"max_failures\" is %lld",
                 (long long)sampling.failed, (long long)sampling.sampled, (long long)tolerated);
    return error_hint(error, "Mend the transform or the mapping, or raise \"max_failures\".");
}

static json_t *describe_side(const Cluster *cluster, const char *file) {
    return cluster ? json_pack("{s:s,s:s}", "cluster", cluster_label(cluster), "version",
                               cluster_version(cluster)->name)
                   : json_pack("{s:s*}", "file", file);
}

static int make_plan(Migration *migration, json_t *plan, Error *error) {
    int r = migration_connect(migration, error);
    if (r < 0)
        return r;
    json_t *source = describe_side(migration->source_cluster, migration->job->source.file);
    for (size_t i = 0; migration->sources && i < migration->sources->count; i++)
        json_array_append_new(json_ensure_array(source, "indices"),
                              json_string(migration->sources->items[i].name));
    json_object_set_new(plan, "source", source);
    json_object_set_new(plan, "dest", describe_side(migration->dest_cluster, migration->job->dest.file));

    /* Samples help most when a check has failed. */
    r = preflight_run(migration, plan, error);
    Error second;
    int sampled = r == -ECANCELED ? 0 : sample(migration, plan, r < 0 ? &second : error);
    return r < 0 ? r : sampled;
}

int migration_plan(Migration *migration, json_t **ret_plan, Error *error) {
    *ret_plan = json_object();
    int r = make_plan(migration, *ret_plan, error);
    json_object_set(*ret_plan, "notes", json_at(migration->details, "notes"));
    return r;
}
