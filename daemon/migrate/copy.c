#include "migrate/copy.h"

#include "base/lock.h"
#include "cluster/indices.h"
#include "endpoints/cluster_source.h"
#include "job/job.h"
#include "migrate/targets.h"
#include "migrate/wind_down.h"
#include "pipeline/books.h"
#include "pipeline/pipeline.h"

#define IDS_PER_REPLAY 5000

static bool merges_indices(const Migration *migration) {
    const IndexList *sources = migration->sources;
    if (sources->opaque)
        return json_object_size(migration->source_mappings) != 1;
    if (sources->count > 1 && chain_traits(migration->chain)->changes_index)
        return true;

    _cleanup_(arena_done) Arena arena = {0};
    json_auto_t *targets = json_object();
    for (size_t i = 0; i < sources->count; i++) {
        Slice target = chain_default_index(migration->chain, slice_of(sources->items[i].name), &arena);
        json_object_setn_new(targets, target.data ?: "", target.size, json_true());
    }
    /* While following, a rollover may add to what is one index now. */
    bool may_grow =
        migration->job->follow && !indices_find(sources, slice_of(migration->job->source.expression));
    return json_object_size(targets) < sources->count || may_grow;
}

static bool merges_types(const Migration *migration) {
    if (!cluster_can(migration->source_cluster)->many_types)
        return false;
    const char *index = NULL;
    json_t *types = NULL;
    json_object_foreach (migration->source_mappings, index, types)
        if (json_object_size(types) > 1)
            return true;
    return !migration->source_mappings;
}

static int open_ledger(Migration *migration, Disclosure disclosure, Error *error) {
    const Job *job = migration->job;
    const ChainTraits *traits = chain_traits(migration->chain);
    LedgerRules rules = {
        .may_collide = job->source.file || traits->changes_identity || merges_indices(migration) ||
                       merges_types(migration),
        .overwrite = job->collisions == COLLISIONS_OVERWRITE,
        .typed = cluster_can(migration->dest_cluster)->many_types,
        .from_file = job->source.file,
        .disclosure = disclosure,
        .defers = job->follow || job_has_cutover(job),
    };
    /* A resumed job keeps the ledger that it has: one begun half-way would be wrong. */
    bool needed = migration->resumed ? migration_reached(migration, MILESTONE_LEDGER)
                                     : rules.may_collide || rules.defers || traits->changes_index ||
                                           job->verify == VERIFY_FULL || job->dest.prune;
    if (!needed)
        return 0;

    json_auto_t *generation = NULL;
    int r = state_get(migration->state, GENERATION_KEY, &generation, error);
    rules.generation = json_integer_value(generation);
    if (r == 0)
        r = ledger_open(migration->state, &rules, &migration->ledger, error);
    return r < 0 || migration->resumed ? r : migration_reach(migration, MILESTONE_LEDGER, error);
}

int copy_open_books(Migration *migration, Error *error) {
    const Job *job = migration->job;
    const ChainTraits *traits = chain_traits(migration->chain);
    Disclosure most = !traits->conceals          ? DISCLOSE_DOCUMENT
                      : traits->changes_identity ? DISCLOSE_POSITION
                                                 : DISCLOSE_ID;
    json_auto_t *learnt = NULL;
    int r = job->dest.file ? 0 : open_ledger(migration, most, error);
    if (r >= 0)
        r = state_get(migration->state, BOOKS_CHAIN_KEY, &learnt, error);
    if (r < 0)
        return r;
    chain_restore(migration->chain, learnt);

    Books *books = migration->books;
    books->chain = migration->chain;
    books->ledger = migration->ledger;
    books->resumed = migration->resumed;
    books->disclosure = job->rejects == REJECTS_DOCUMENTS ? DISCLOSE_DOCUMENT
                        : job->rejects == REJECTS_IDS     ? MAX(most, DISCLOSE_ADDRESS)
                                                          : most;
    return suspects_open(job, migration->config, migration->chain, migration->state, migration->progress,
                         &books->suspects, error);
}

/* One index can hold an id twice, under routings that lead to different shards. No ledger is kept for so
 * rare a case: an overwrite in an index that began empty gives it away. */
static int watch_for_overwrites(void *context, const Batch *batch, Error *error) {
    Migration *migration = context;
    for (size_t i = 0; i < batch->count; i++) {
        const Hit *hit = &batch->hits[i];
        if (hit->outcome != OUTCOME_UPDATED || hit->revisited)
            continue;
        const Target *target = targets_known(migration->targets, hit->to.index);
        if (!target->exclusive)
            return 0;
        _cleanup_(buffer_done) Buffer text = {0};
        describe_document(&text, hit, migration->books->disclosure, false);
        error_format(error, -EEXIST,
                     "%s collides with one of the same id and another routing: it replaced that in \"%s\"",
                     buffer_string(&text), target->name);
        return error_hint(error,
                          "Give them different ids, or allow it with \"collisions\": \"overwrite\". If "
                          "something else is writing to that index, allow it likewise.");
    }
    return 0;
}

/* Noops, conflicts and rejects do not count towards max_docs. 0 where the job has none. */
static int64_t docs_left(const Migration *migration) {
    const Tally *tally = &migration->progress->copy;
    int64_t spent = tally->of[COUNTER_CREATED] + tally->of[COUNTER_UPDATED] + tally->of[COUNTER_DELETED];
    return MAX(migration->job->max_docs - spent, 0);
}

static bool is_full(const Migration *migration) {
    return migration->job->max_docs > 0 && docs_left(migration) == 0;
}

int copy_documents(Migration *migration, Error *error) {
    const Job *job = migration->job;
    bool watches =
        !job->dest.file && !migration->ledger && job->collisions == COLLISIONS_FAIL && !job->dest.pipeline;

    _cleanup_(source_closep) Source *source = NULL;
    _cleanup_(sink_closep) Sink *sink = NULL;
    int r = migration_open_source(migration, migration->state, &source, error);
    if (r >= 0)
        r = migration_open_sink(migration, &sink, error);
    if (r >= 0 && !is_full(migration)) {
        _cleanup_(wind_down_stopp) __attribute__((unused)) WindDown *wind_down =
            migration->targets ? wind_down_start(migration) : NULL;
        migration->books->kind = PASS_COPY;
        r = pipeline_run(&(Pass){.source = source,
                                 .chain = migration->chain,
                                 .sink = sink,
                                 .max_docs = docs_left(migration),
                                 .books = migration->books,
                                 .observe = watches ? watch_for_overwrites : NULL,
                                 .context = migration},
                         error);
    }
    if (r >= 0 && sink->finish)
        r = sink->finish(sink, error);
    if (r < 0)
        return r;
    migration->progress->expected = migration->progress->copy.of[COUNTER_TOTAL];

    return migration_reach(migration, MILESTONE_COPIED, error);
}

static void list_rejects(Migration *migration, int64_t last, RejectList *list) {
    LOCK_SCOPE(state_mutex(migration->state));
    rejects_list(migration->state, last, migration->job->source.file ? SIZE_MAX : IDS_PER_REPLAY, list);
}

static int replay_list(Migration *migration, RejectList *list, Sink *sink, Error *error) {
    _cleanup_(source_closep) Source *source = NULL;
    ClusterSourceOptions options = migration_source_options(migration, NULL);
    options.ids = list->ids;
    int r = migration->job->source.file ? migration_open_source(migration, NULL, &source, error)
                                        : cluster_source_open(&options, &source, error);
    if (r < 0)
        return r;
    qsort(list->keys, list->count, sizeof *list->keys, key_compare);
    migration->books->kind = PASS_REPLAY;
    migration->books->wanted = list;
    r = pipeline_run(&(Pass){.source = source,
                             .chain = migration->chain,
                             .sink = sink,
                             .max_docs = docs_left(migration),
                             .books = migration->books},
                     error);
    migration->books->wanted = NULL;
    return r;
}

/* A file's rejects are known by their lines. Opening it at its cursor shows whether those have moved. */
static int check_source_file(Migration *migration, Error *error) {
    _cleanup_(source_closep) Source *source = NULL;
    return migration_open_source(migration, migration->state, &source, error);
}

int copy_rejects(Migration *migration, Error *error) {
    _cleanup_(sink_closep) Sink *sink = NULL;
    int r = migration->job->source.file ? check_source_file(migration, error) : 0;
    if (r >= 0 && migration->targets && books_open_rejects(migration->books) > 0)
        r = targets_check_unpiped(migration->targets, error);
    if (r >= 0)
        r = migration_open_sink(migration, &sink, error);
    int64_t last = rejects_last(migration->state);
    _cleanup_(reject_list_done) RejectList list = {0};
    while (r >= 0) {
        /* A document that fails again is rejected under a new number. One that keeps its old is gone,
         * or lies beyond max_docs. */
        _cleanup_(reject_list_done) RejectList gone = {.after = list.after};
        list_rejects(migration, last, &list);
        if (list.count == 0 || (!is_full(migration) && (r = replay_list(migration, &list, sink, error)) < 0))
            break;
        list_rejects(migration, list.after, &gone);
        for (size_t i = 0; i < gone.count; i++)
            books_forget(migration->books, gone.keys[i]);
        if (gone.count > 0 && is_full(migration)) {
            migration_note(migration, "\"max_docs\" is reached, so the remaining rejects count as noops");
            r = migration_reach(migration, MILESTONE_CROWDED_OUT, error);
        }
    }
    if (r >= 0 && sink->finish && migration_reached(migration, MILESTONE_COPIED))
        r = sink->finish(sink, error);
    return r;
}
