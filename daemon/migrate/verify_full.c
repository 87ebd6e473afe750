/* Compares every document: with the job's ledger, or with the source read and transformed afresh. */
#include <inttypes.h>

#include "base/memory.h"
#include "migrate/audit.h"
#include "migrate/copy.h"
#include "migrate/verify.h"
#include "migrate/verify_report.h"
#include "pipeline/books.h"

#define MOST_LISTED 100

static const char *const DIFFERENCE_NAMES[DIFFERENCE_COUNT] = {"missing", "extra", "different"};

static int list_document(void *list, const Address *address, Error *error) {
    (void)error;
    if (json_array_size(list) >= MOST_LISTED)
        return 0;
    const char *const keys[] = {"index", "id", "routing"};
    const Slice values[] = {address->index, address->id, address->routing};
    json_t *entry = json_object();
    for (size_t i = 0; i < ELEMENTSOF(keys); i++)
        if (values[i].data)
            json_object_set_new(entry, keys[i], json_stringn(values[i].data, values[i].size));
    json_array_append_new(list, entry);
    return 0;
}

static const char *advice(const Audit *audit) {
    for (size_t i = 0; audit->places && i < audit->places->count; i++)
        if (audit->places->items[i].piped)
            return "An ingest pipeline that drops or redirects documents has that effect.";
    return audit->ledger == audit->migration->ledger
               ? "Stop whatever else writes to the destination, empty it, and run the job afresh."
               : "If either side has changed since the copy, that is why. Else run the job afresh.";
}

static int judge(const Audit *audit, Comparison *comparison, json_t *report, Error *error) {
    Migration *migration = audit->migration;
    bool lists = !chain_traits(migration->chain)->conceals;
    json_object_set_new(report, "expected", json_integer(comparison_wanted_count(comparison)));
    json_object_set_new(report, "found", json_integer(comparison_found_count(comparison)));

    json_auto_t *documents = json_object();
    int64_t counts[DIFFERENCE_COUNT];
    for (Difference kind = 0; kind < DIFFERENCE_COUNT; kind++) {
        json_t *list = json_array();
        json_object_set_new(documents, DIFFERENCE_NAMES[kind], list);
        counts[kind] = comparison_list(comparison, kind, lists ? list_document : NULL, list, error);
        if (counts[kind] < 0)
            return (int)counts[kind];
        json_object_set_new(report, DIFFERENCE_NAMES[kind], json_integer(counts[kind]));
    }
    if (counts[DIFFERENCE_MISSING] + counts[DIFFERENCE_EXTRA] + counts[DIFFERENCE_DIFFERENT] == 0)
        return verify_report_finish(migration, report, 0, error);

    if (lists)
        json_object_set(report, "documents", documents);
    error_format(error, -EBADE,
                 "verification failed: of the destination's documents, %" PRId64 " missing, %" PRId64
                 " extra, %" PRId64 " different",
                 counts[DIFFERENCE_MISSING], counts[DIFFERENCE_EXTRA], counts[DIFFERENCE_DIFFERENT]);
    error_hint(error, "%s%s", lists ? "The report lists them under \"verify\". " : "", advice(audit));
    return verify_report_finish(migration, report, error->code, error);
}

/* Gives why no document's content can be compared, or NULL. */
static const char *why_presence_only(const Audit *audit) {
    const Migration *migration = audit->migration;
    const Job *job = migration->job;
    if (job->dest.op_type == OP_TYPE_UPDATE)
        return "updates merge it with what was there";
    if (audit->ledger == migration->ledger)
        return NULL;
    if (!chain_traits(migration->chain)->deterministic)
        return "a transform gives another result each time";
    if (audit->shared_may_differ && job->source.file)
        return "there were version conflicts";
    return NULL;
}

static int find_limits(Audit *audit, json_t *report, Error *error) {
    Migration *migration = audit->migration;
    const char *reason = why_presence_only(audit);
    audit->presence_only = reason != NULL;
    if (reason)
        verify_report_unchecked(migration, report, "content, only presence: %s", reason);

    for (size_t i = 0; audit->places && i < audit->places->count; i++) {
        Place *place = &audit->places->items[i];
        int r = places_why_inexact(audit->places, place, &reason, error);
        if (r < 0)
            return r;
        place->inexact = reason != NULL;
        if (!reason && audit->shared_may_differ && !place->target->exclusive)
            reason = "there were version conflicts";
        if (reason)
            verify_report_unchecked(migration, report, "content, only presence: %s", reason);
    }
    return 0;
}

static int compare_with(Migration *migration, Ledger *ledger, Error *error) {
    const Progress *progress = migration->progress;
    bool afresh = ledger != migration->ledger;
    bool conflicts =
        progress->copy.of[COUNTER_VERSION_CONFLICTS] + progress->changes.of[COUNTER_VERSION_CONFLICTS] > 0;
    _cleanup_(places_done) Places places = {0};
    Audit audit = {.migration = migration,
                   .ledger = ledger,
                   .places = migration->targets ? &places : NULL,
                   .shared_may_differ = afresh && conflicts};
    json_auto_t *report = verify_report_new("full");
    json_object_set_new(report, "against", json_string(afresh ? "source" : "ledger"));

    _cleanup_(comparison_freep) Comparison *comparison = NULL;
    int r = migration->targets ? places_open(migration, PLACES_TO_VERIFY, &places, error) : 0;
    if (r < 0 || (r = find_limits(&audit, report, error)) < 0 ||
        (r = audit_run(&audit, &comparison, error)) < 0)
        return r;
    return judge(&audit, comparison, report, error);
}

/* Which documents `max_docs` takes from a cluster, and which ids a random transform gives, is on record in
 * the ledger or nowhere. */
static bool can_be_repeated(const Migration *migration) {
    const Job *job = migration->job;
    const ChainTraits *traits = chain_traits(migration->chain);
    bool took_first_lines =
        job->source.file && job->dest.file && !migration_reached(migration, MILESTONE_CROWDED_OUT);
    return (job->max_docs == 0 || took_first_lines) &&
           (traits->deterministic || !(traits->changes_identity || traits->changes_index));
}

static int compare_afresh(Migration *migration, Error *error) {
    _cleanup_(state_closep) State *scratch = NULL;
    _cleanup_free_ Ledger *ledger = NULL;
    int r = state_open(NULL, &scratch, error);
    if (r < 0 || (r = audit_rebuild_ledger(migration, scratch, &ledger, error)) < 0)
        return r;
    return compare_with(migration, ledger, error);
}

int verify_full(Migration *migration, Error *error) {
    if (migration->ledger)
        return compare_with(migration, migration->ledger, error);
    if (can_be_repeated(migration))
        return compare_afresh(migration, error);

    json_auto_t *report = verify_report_new("full");
    verify_report_unchecked(migration, report,
                            "the documents: reading the source again would give other ones");
    int r = verify_report_finish(migration, report, 0, error);
    return r < 0 ? r : verify_counts(migration, error);
}

int migration_verify(Migration *migration, Error *error) {
    if (!migration_reached(migration, MILESTONE_COPIED)) {
        error_format(error, -EINVAL, "the job has not finished its copy, so there is nothing to verify");
        return error_hint(error, "Resume it first.");
    }
    progress_enter(migration->progress, PHASE_VERIFY);
    int r = migration_connect(migration, error);
    if (r < 0 || (r = copy_open_books(migration, error)) < 0 ||
        (migration->targets && (r = targets_refresh(migration->targets, error)) < 0))
        return r;

    r = can_be_repeated(migration) ? compare_afresh(migration, error) : verify_full(migration, error);
    Error unsaved;
    if (books_checkpoint(migration->books, &unsaved) < 0 && r >= 0) {
        *error = unsaved;
        return error->code;
    }
    return r;
}
