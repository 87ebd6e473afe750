/* The books within a batch: screening, admitting and counting its hits. */
#include "pipeline/books.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/lock.h"
#include "job/job.h"
#include "state/database.h"
#include "state/seen.h"

#define MOST_CONFLICTS_REPORTED 100

static bool is_wanted(const Books *books, const DocumentKey *key) {
    return bsearch(key, books->wanted->keys, books->wanted->count, sizeof *key, key_compare);
}

/* A scroll that starts again repeats itself, and a file must not get a document's second version. A later
 * version from a cursor is still worth writing to a cluster, and the ledger needs its new position. */
static bool must_not_repeat(const Books *books, const Batch *batch) {
    return books->kind == PASS_COPY && !books->job->source.file && batch->count > 0 &&
           (hit_is_scrolled(&batch->hits[0]) || !books->sink->keyed);
}

static int drop_seen(Books *books, Batch *batch, const DocumentKey *keys, Error *error) {
    LOCK_SCOPE(state_mutex(books->state));
    bool indexed = false;
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        if (!hit->revisited)
            continue;
        if (!indexed)
            seen_index(books->state);
        indexed = true;
        if (seen_has(books->state, keys[i]))
            hit->outcome = OUTCOME_DROPPED;
        hit->revisited = false;
        hit->resent = books->resumed;
    }
    return db_status(books->state, error);
}

DocumentKey books_key(const Books *books, const Hit *hit) {
    return books->job->source.file ? key_of_line(hit->position) : key_of_address(&hit->from);
}

int books_screen(Books *books, Batch *batch, const DocumentKey **ret_keys, Error *error) {
    /* Without a record before each write, anything may have been written since the last checkpoint. */
    bool all_resent = books->resumed && !books->sink->needs_intent;
    bool any_revisited = false;
    DocumentKey *keys = arena_alloc(&batch->arena, batch->count * sizeof *keys);
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        keys[i] = books_key(books, hit);
        hit->resent |= all_resent;
        hit->revisited |= books->kind != PASS_COPY;
        any_revisited |= hit->revisited;
        if (books->kind == PASS_REPLAY && !is_wanted(books, &keys[i]))
            hit->outcome = OUTCOME_DROPPED;
    }
    *ret_keys = keys;
    return any_revisited && must_not_repeat(books, batch) ? drop_seen(books, batch, keys, error) : 0;
}

/* The same after a resume, and different in another job. From a file they rise, which Lucene likes. */
Slice books_generated_id(const Books *books, DocumentKey key, Arena *arena) {
    if (books->job->source.file)
        return slice_of(arena_printf(arena, "%016" PRIx64 "%010" PRIx64, books->id_prefix, key.low));
    return slice_of(arena_printf(arena, "%016" PRIx64 "%016" PRIx64, key.high ^ books->id_prefix, key.low));
}

int books_admit(Books *books, Batch *batch, const DocumentKey *keys, _Atomic int64_t *ret_ticket,
                int64_t *ret_overlap, Error *error) {
    *ret_overlap = 0;
    if (!books->sink->keyed || batch->count == 0)
        return 0;
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        if (hit->outcome == OUTCOME_PENDING && !hit->to.id.data)
            hit->to.id = books_generated_id(books, keys[i], &batch->arena);
    }

    LOCK_SCOPE(state_mutex(books->state));
    *ret_ticket = ++books->ticket;
    if (books->ledger) {
        int r = ledger_admit(books->ledger, batch, keys, books->ticket, ret_overlap, error);
        if (r < 0)
            return r;
    }
    /* A copy whose document is deleted before the resume can only be found again through its row. */
    bool ledger_ahead = books->ledger && !books->job->source.file;
    return books->sink->needs_intent || ledger_ahead ? state_commit(books->state, error) : 0;
}

static Tally *tally_of(const Books *books, RejectOrigin origin) {
    return origin == REJECT_IN_CHANGES ? &books->progress->changes : &books->progress->copy;
}

static RejectOrigin take_reject(Books *books, DocumentKey key) {
    RejectOrigin origin = books_open_rejects(books) > 0 ? rejects_find(books->state, key) : REJECT_ABSENT;
    if (origin != REJECT_ABSENT) {
        rejects_remove(books->state, key);
        tally_of(books, origin)->of[COUNTER_REJECTED]--;
        books->rejects_changed = true;
    }
    return origin;
}

void books_forget(Books *books, DocumentKey key) {
    LOCK_SCOPE(state_mutex(books->state));
    RejectOrigin origin = take_reject(books, key);
    if (origin != REJECT_ABSENT)
        tally_of(books, origin)->of[COUNTER_NOOPS]++;
}

/* Returns where the hit counts. A document that was rejected before counts anew in place of that, unless
 * this is a change to one of the copy's, whose total must stay as it was. */
static RejectOrigin supersede_reject(Books *books, const Hit *hit, DocumentKey key) {
    RejectOrigin here = books->kind == PASS_CHANGES ? REJECT_IN_CHANGES : REJECT_IN_COPY;
    RejectOrigin origin =
        hit->revisited || hit->outcome == OUTCOME_REJECTED ? take_reject(books, key) : REJECT_ABSENT;
    if (origin == REJECT_ABSENT)
        return here;
    bool rejected_by_rescan =
        hit->outcome == OUTCOME_REJECTED && hit_is_scrolled(hit); /* need not have changed */
    if (origin != here && books->kind != PASS_REPLAY && !rejected_by_rescan) {
        tally_of(books, origin)->of[COUNTER_NOOPS]++;
        return here;
    }
    tally_of(books, origin)->of[COUNTER_TOTAL]--;
    return origin;
}

static void count_steps(Books *books, const StepCounts *counts) {
    for (size_t step = 0; step < chain_traits(books->chain)->steps; step++) {
        const json_t *before = json_array_get(books->step_counts, step);
        json_t *after =
            json_pack("{ss sI sI sI}", "name", chain_step_name(books->chain, step), "changed",
                      json_integer_value(json_at(before, "changed")) + counts[step].changed, "missed",
                      json_integer_value(json_at(before, "missed")) + counts[step].missed, "failed",
                      json_integer_value(json_at(before, "failed")) + counts[step].failed);
        if (before)
            json_array_set_new(books->step_counts, step, after);
        else
            json_array_append_new(books->step_counts, after);
    }
}

static int refuse_conflict(const Books *books, Error *error) {
    _cleanup_(buffer_done) Buffer text = {0};
    describe_failure(&text, json_array_get(books->conflicts, 0), books->job->source.file);
    error_format(error, -EEXIST, "version conflict: %s", buffer_string(&text));
    return error_hint(error, "With \"conflicts\": \"proceed\" the job counts conflicts and goes on.");
}

int books_settle(Books *books, const Batch *batch, const DocumentKey *keys, const StepCounts *counts,
                 Error *error) {
    static const Counter COUNTER_OF[] = {
        [OUTCOME_CREATED] = COUNTER_CREATED,
        [OUTCOME_UPDATED] = COUNTER_UPDATED,
        [OUTCOME_DELETED] = COUNTER_DELETED,
        [OUTCOME_NOOP] = COUNTER_NOOPS,
        [OUTCOME_CONFLICT] = COUNTER_VERSION_CONFLICTS,
        [OUTCOME_REJECTED] = COUNTER_REJECTED,
    };
    if (batch->count == 0)
        return 0;

    int64_t gained[REJECT_IN_CHANGES + 1][COUNTER_COUNT] = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const Hit *hit = &batch->hits[i];
        if (hit->outcome == OUTCOME_DROPPED)
            continue;
        RejectOrigin origin = supersede_reject(books, hit, keys[i]);
        gained[origin][COUNTER_TOTAL]++;
        gained[origin][COUNTER_OF[hit->outcome]]++;
        gained[origin][COUNTER_REVISITED] += hit->revisited && hit->outcome == OUTCOME_UPDATED;
        if (hit->outcome == OUTCOME_REJECTED) {
            rejects_add(books->state, keys[i], hit, origin, books->disclosure);
            books->rejects_changed = true;
        }
        if (hit->outcome == OUTCOME_CONFLICT && books->job->conflicts == CONFLICTS_ABORT &&
            json_array_size(books->conflicts) < MOST_CONFLICTS_REPORTED)
            json_array_append_new(books->conflicts, failure_to_json(hit, books->disclosure));
    }
    for (RejectOrigin origin = REJECT_IN_COPY; origin <= REJECT_IN_CHANGES; origin++)
        for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
            tally_of(books, origin)->of[counter] += gained[origin][counter];

    Tally *tally = books_tally(books);
    tally->of[COUNTER_BATCHES]++;
    tally->of[COUNTER_BYTES_READ] += (int64_t)batch->input.size;
    tally->of[COUNTER_BYTES_WRITTEN] += (int64_t)batch->output.size;
    books->progress->last_progress_ms = clock_epoch_ms();
    if (books->kind == PASS_COPY)
        count_steps(books, counts);
    if (must_not_repeat(books, batch))
        seen_note(books->state, keys, batch->count);
    if (books->ledger)
        ledger_settle(books->ledger, batch, keys);

    int r = suspects_release(books->suspects, keys, batch->count, error);
    if (r < 0 || (r = db_status(books->state, error)) < 0)
        return r;
    if (json_array_size(books->conflicts) > 0)
        return refuse_conflict(books, error);
    return books->kind == PASS_REPLAY ? 0 : books_check_rejects(books, error);
}
