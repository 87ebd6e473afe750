#include "migrate/audit.h"

#include "base/lock.h"
#include "base/stop.h"
#include "endpoints/cluster_source.h"
#include "endpoints/file_source.h"
#include "pipeline/books.h"
#include "pipeline/pipeline.h"
#include "state/database.h"

#define ROWS_BETWEEN_STOP_CHECKS 65536
#define MOST_REJECTS_SPARED 100000 /* their ids are held in memory */

typedef struct Reading {
    const Audit *audit;
    Comparison *comparison;
    const Place *place; /* that is being read */
    uint64_t rows;
    json_t *rejected_ids;
} Reading;

static bool is_owned(const Audit *audit, const Place *place) {
    return place->owned || audit->pruning;
}

static Specimen specimen_of(const Audit *audit, const Place *place, const Address *address, uint64_t hash) {
    Specimen specimen = {.address = *address,
                         .content = audit->presence_only || (place && place->inexact) ? 0 : hash};
    if (audit->places) {
        specimen.key = places_key(audit->places, place, address);
        specimen.among_others = place && !is_owned(audit, place);
    } else {
        /* In a file an id may be missing or come many times, so only the whole line names a document. */
        specimen.key = key_of_address(address);
        specimen.key.low += specimen.content;
    }
    return specimen;
}

static int add_row(void *context, const LedgerRow *row, Error *error) {
    Reading *reading = context;
    const Audit *audit = reading->audit;
    const Job *job = audit->migration->job;
    const Place *place = audit->places ? places_find(audit->places, row->to.index) : NULL;
    Specimen specimen = specimen_of(audit, place, &row->to, row->hash);
    specimen.optional = audit_is_optional(job, row);
    specimen.any_content =
        row->presence != PRESENCE_WRITTEN || (audit->shared_may_differ && place && !place->target->exclusive);
    /* An alias or a pipeline may supply the routing, and an update leaves a document its own. */
    specimen.any_routing = specimen.any_content ||
                           (place && (place->piped || (place->aliased && !row->to.routing.data) ||
                                      (job->dest.op_type == OP_TYPE_UPDATE && !place->target->exclusive)));
    comparison_add(reading->comparison, &specimen);
    return ++reading->rows % ROWS_BETWEEN_STOP_CHECKS == 0 ? stop_check(error) : 0;
}

static int add_wanted(void *context, Comparison *comparison, Error *error) {
    const Audit *audit = context;
    return ledger_each(audit->ledger, add_row, &(Reading){.audit = audit, .comparison = comparison}, error);
}

/* Whether this may be the earlier copy of a document that has since been rejected. */
static bool may_be_rejected(const Reading *reading, Slice id) {
    if (reading->rejected_ids)
        return json_object_size(reading->rejected_ids) > 0 &&
               json_object_getn(reading->rejected_ids, id.data, id.size);
    const Migration *migration = reading->audit->migration;
    bool afresh = reading->audit->ledger != migration->ledger;
    return !reading->place->target->exclusive ||
           (afresh && migration->progress->changes.of[COUNTER_REJECTED] > 0);
}

static int add_batch(void *context, const Batch *batch, Error *error) {
    (void)error;
    const Reading *reading = context;
    const Place *place = reading->place;
    for (const Hit *hit = batch->hits; hit < batch->hits + batch->count; hit++) {
        if (hit->operation == OPERATION_DELETE || hit->outcome == OUTCOME_DROPPED)
            continue;
        Specimen specimen = specimen_of(reading->audit, place, &hit->from, ledger_hash(hit->source));
        if (place && place->aliased)
            specimen.among_others |= !slice_equal(hit->from.index, slice_of(place->target->index));
        specimen.among_others |= place && may_be_rejected(reading, hit->from.id);
        comparison_add(reading->comparison, &specimen);
    }
    reading->audit->migration->progress->verified += (int64_t)batch->count;
    return 0;
}

static int open_destination(const Reading *reading, Job *reverse, Source **ret_source, Error *error) {
    Migration *migration = reading->audit->migration;
    if (reading->place) {
        ClusterSourceOptions options = {.cluster = migration->dest_cluster,
                                        .indices = reading->place->indices};
        return cluster_source_open(&options, ret_source, error);
    }
    *reverse = (Job){.source.file = migration->job->dest.file};
    return file_source_open(reverse, migration->config, NULL, ret_source, error);
}

static int read_destination(Reading *reading, Error *error) {
    Job reverse;
    _cleanup_(source_closep) Source *source = NULL;
    int r = open_destination(reading, &reverse, &source, error);
    Pass pass = {.source = source,
                 .sink = &(Sink){.write = sink_accept_all},
                 .observe = add_batch,
                 .context = reading};
    return r < 0 ? r : pipeline_run(&pass, error);
}

json_t *audit_rejected_ids(Migration *migration) {
    int64_t count = books_open_rejects(migration->books);
    if (count == 0)
        return json_object();
    if (count > MOST_REJECTS_SPARED || chain_traits(migration->chain)->changes_identity)
        return NULL;

    _cleanup_(reject_list_done) RejectList list = {0};
    LOCK_SCOPE(state_mutex(migration->state));
    rejects_list(migration->state, INT64_MAX, SIZE_MAX, &list);
    json_t *ids = list.ids ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(list.ids); i++) {
        const json_t *id = json_array_get(list.ids, i);
        json_object_setn_new(ids, json_string_value(id), json_string_length(id), json_true());
    }
    return ids;
}

static int add_found(void *context, Comparison *comparison, Error *error) {
    const Audit *audit = context;
    audit->migration->progress->verified = 0;
    Reading reading = {.audit = audit, .comparison = comparison};
    if (!audit->places)
        return read_destination(&reading, error);

    json_auto_t *rejected_ids = audit_rejected_ids(audit->migration);
    reading.rejected_ids = rejected_ids;
    int r = 0;
    for (size_t i = 0; r >= 0 && i < audit->places->count; i++) {
        reading.place = &audit->places->items[i];
        r = read_destination(&reading, error);
    }
    return r;
}

int audit_run(const Audit *audit, Comparison **ret_comparison, Error *error) {
    ComparisonOptions options = {
        .wanted = add_wanted, .found = add_found, .context = (void *)audit, .counts_repeats = !audit->places};
    return comparison_run(&options, ret_comparison, error);
}

/* Enters batches into a ledger as a copy would, and writes them nowhere. */
typedef struct LedgerSink {
    Sink sink;
    Migration *migration;
    Ledger *ledger;
} LedgerSink;

static int enter_batch(Sink *sink, Batch *batch, Error *error) {
    LedgerSink *self = (LedgerSink *)sink;
    const Books *books = self->migration->books;
    DocumentKey *keys = arena_alloc(&batch->arena, batch->count * sizeof *keys);
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        keys[i] = books_key(books, hit);
        if (hit->outcome == OUTCOME_PENDING && !hit->to.id.data && self->migration->targets)
            hit->to.id = books_generated_id(books, keys[i], &batch->arena);
    }

    LOCK_SCOPE(state_mutex(self->ledger->state));
    int64_t overlap;
    int r = ledger_admit(self->ledger, batch, keys, (int64_t)batch->sequence + 1, &overlap, error);
    self->migration->progress->verified += (int64_t)batch->count;
    return r < 0 ? r : sink_accept_all(sink, batch, error);
}

/* Leaves out what the job has on record as rejected: it never arrived, and it may crash a plugin. */
typedef struct Sieve {
    Source source;
    Source *inner;
    const Books *books;
} Sieve;

static int sieve_read(Source *source, Batch *batch, Error *error) {
    const Sieve *self = (Sieve *)source;
    int r = self->inner->read(self->inner, batch, error);
    if (r <= 0 || books_open_rejects(self->books) == 0)
        return r;
    LOCK_SCOPE(state_mutex(self->books->state));
    for (Hit *hit = batch->hits; hit < batch->hits + batch->count; hit++)
        if (rejects_find(self->books->state, books_key(self->books, hit)) != REJECT_ABSENT)
            hit->outcome = OUTCOME_DROPPED;
    return db_status(self->books->state, error) < 0 ? error->code : r;
}

static void sieve_settle(Source *source, const Batch *batch) {
    Source *inner = ((Sieve *)source)->inner;
    inner->settle(inner, batch);
}

int audit_rebuild_ledger(Migration *migration, State *scratch, Ledger **ret_ledger, Error *error) {
    const Job *job = migration->job;
    bool lines_replace = job->source.file && !job->dest.file;
    LedgerRules rules = {
        .may_collide = lines_replace,
        .overwrite = true,
        .from_file = job->source.file,
        .typed = migration->dest_cluster && cluster_can(migration->dest_cluster)->many_types,
    };
    _cleanup_(source_closep) Source *source = NULL;
    int r = ledger_open(scratch, &rules, ret_ledger, error);
    if (r < 0 || (r = migration_open_source(migration, NULL, &source, error)) < 0)
        return r;

    Sieve sieve = {
        {.lanes = source->lanes, .ordered = source->ordered, .read = sieve_read, .settle = sieve_settle},
        source,
        migration->books};
    LedgerSink sink = {{.ordered = source->ordered, .write = enter_batch}, migration, *ret_ledger};
    migration->progress->verified = 0;
    return pipeline_run(&(Pass){.source = &sieve.source,
                                .chain = migration->chain,
                                .sink = &sink.sink,
                                .max_docs = job->max_docs},
                        error);
}
