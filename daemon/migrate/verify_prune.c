/* Deletes from the destination what the source no longer yields. */
#include <inttypes.h>

#include "migrate/audit.h"
#include "migrate/verify.h"

#define DELETES_PER_REQUEST 5000

typedef struct Pruner {
    Places places;
    Sink *sink;
    Batch batch;
    int64_t pruned;
} Pruner;

static void pruner_done(Pruner *pruner) {
    batch_done(&pruner->batch);
    sink_close(pruner->sink);
    places_done(&pruner->places);
}

static int find_target(void *places, const Hit *hit, const Target **ret_target, Error *error) {
    const Place *place = places_find(places, hit->to.index);
    if (!place)
        return error_set(error, -ESTALE,
                         "could not prune: \"%.*s\" is no longer the index that was written to",
                         SLICE_ARGS(hit->to.index));
    *ret_target = place->target;
    return 0;
}

static int send_deletes(Pruner *pruner, Error *error) {
    Batch *batch = &pruner->batch;
    int r = batch->count > 0 ? pruner->sink->write(pruner->sink, batch, error) : 0;
    for (const Hit *hit = batch->hits; r >= 0 && hit < batch->hits + batch->count; hit++) {
        if (hit->outcome == OUTCOME_DELETED)
            pruner->pruned++;
        else
            r = error_set(error, -EREMOTEIO, "could not prune \"%.*s\": %s", SLICE_ARGS(hit->to.index),
                          hit->failure ? hit->failure->reason : "a delete was refused");
    }
    batch_reset(batch);
    return r;
}

static int add_delete(void *context, const Address *address, Error *error) {
    Pruner *pruner = context;
    Hit *hit = batch_add(&pruner->batch);
    hit->operation = OPERATION_DELETE;
    hit->to = address_copy(&pruner->batch.arena, address);
    return pruner->batch.count < DELETES_PER_REQUEST ? 0 : send_deletes(pruner, error);
}

static int refuse_missing(Comparison *comparison, Error *error) {
    int64_t missing = comparison_list(comparison, DIFFERENCE_MISSING, NULL, NULL, error);
    if (missing <= 0)
        return (int)missing;
    error_format(error, -EBADE,
                 "nothing was pruned: %" PRId64 " of the documents just written are not in the destination",
                 missing);
    return error_hint(error,
                      "A pipeline that changes ids, or an alias whose filter hides them, has that effect; "
                      "pruning could then delete them. Remove \"dest.prune\".");
}

static int refuse_empty_source(const Migration *migration, Error *error) {
    if (migration->sources && migration->sources->count == 0) {
        error_format(error, -ENOENT, "nothing was pruned: \"source.index\" matches no index");
        return error_hint(error, "Pruning would have emptied the destination. Check the pattern.");
    }
    if (migration->job->source.file && migration->progress->copy.of[COUNTER_TOTAL] == 0) {
        error_format(error, -ENODATA, "nothing was pruned: \"%s\" holds no documents",
                     migration->job->source.file);
        return error_hint(error,
                          "Pruning would have emptied the destination. Check the export that made the file.");
    }
    return 0;
}

int verify_prune(Migration *migration, Error *error) {
    _cleanup_(pruner_done) Pruner pruner = {0};
    json_auto_t *rejected_ids = audit_rejected_ids(migration);
    if (!rejected_ids) {
        migration_note(migration, "nothing was pruned, as the earlier copies of rejected documents cannot be "
                                  "told from those of deleted ones: mend the rejects and run the job again");
        return migration_report(migration, "pruned", json_integer(0), error);
    }

    Audit audit = {.migration = migration,
                   .ledger = migration->ledger,
                   .places = &pruner.places,
                   .presence_only = true,
                   .pruning = true};
    ClusterSinkOptions options = {.job = migration->job,
                                  .cluster = migration->dest_cluster,
                                  .find_target = find_target,
                                  .context = &pruner.places};
    _cleanup_(comparison_freep) Comparison *comparison = NULL;
    int r = places_open(migration, PLACES_TO_PRUNE, &pruner.places, error);
    if (r < 0 || (r = refuse_empty_source(migration, error)) < 0 ||
        (r = audit_run(&audit, &comparison, error)) < 0 || (r = refuse_missing(comparison, error)) < 0 ||
        (r = cluster_sink_open(&options, &pruner.sink, error)) < 0)
        return r;

    pruner.pruned = json_integer_value(json_at(migration->details, "pruned"));
    int64_t listed = comparison_list(comparison, DIFFERENCE_EXTRA, add_delete, &pruner, error);
    r = listed < 0 ? (int)listed : send_deletes(&pruner, error);
    int reported = migration_report(migration, "pruned", json_integer(pruner.pruned), error);
    if (r < 0 || reported < 0 || listed == 0)
        return MIN(r, reported);
    return targets_refresh(migration->targets, error);
}
