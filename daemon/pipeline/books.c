/* The books between batches: loading, checkpoints and the report. */
#include "pipeline/books.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "job/job.h"
#include "state/database.h"

#define CHECKPOINT_INTERVAL_MS 1000
#define LONGEST_CHECKPOINT_INTERVAL_MS 10000
#define CHECKPOINT_SHARE 100 /* a slow disk gets one part in this many of the time */

/* Past this, rewriting rejects.ndjson waits for the end of the pass. */
#define MOST_REJECTS_KEPT_CURRENT 10000
#define MOST_FAILURES_REPORTED 100

static int flush(void *context, Error *error) {
    Books *books = context;
    int r = 0;
    if (books->sink && books->sink->save)
        r = books->sink->save(books->sink, error);
    if (r >= 0 && books->source && books->kind != PASS_REPLAY)
        r = books->source->save(books->source, books->state, error);
    if (r >= 0 && books->source && chain_traits(books->chain)->changes_index) {
        json_auto_t *learnt = chain_save(books->chain);
        r = state_put(books->state, BOOKS_CHAIN_KEY, learnt, error);
    }
    if (r < 0)
        return r;
    json_auto_t *record =
        json_pack("{so so sO sI sI}", "copy", tally_to_json(&books->progress->copy), "changes",
                  tally_to_json(&books->progress->changes), "steps", books->step_counts, "id_prefix",
                  (json_int_t)books->id_prefix, "ticket", (json_int_t)books->ticket);
    return state_put(books->state, "books", record, error);
}

int books_open(const Job *job, const char *folder, State *state, Progress *progress, Books **ret_books,
               Error *error) {
    json_auto_t *record = NULL;
    int r = state_get(state, "books", &record, error);
    if (r < 0)
        return r;
    uint64_t id_prefix = (uint64_t)json_integer_value(json_at(record, "id_prefix"));
    if (!record && getrandom(&id_prefix, sizeof id_prefix, 0) < 0)
        return error_from_errno(error, "could not get random bytes: %m");

    Books *books = xmalloc(sizeof *books);
    *books = (Books){
        .job = job,
        .folder = folder,
        .state = state,
        .progress = progress,
        .step_counts = record ? json_incref(json_at(record, "steps")) : json_array(),
        .conflicts = json_array(),
        .id_prefix = id_prefix,
        .ticket = json_integer_value(json_at(record, "ticket")),
        .rejects_changed = true,
    };
    throttle_init(&books->throttle, job->requests_per_second, progress);
    tally_from_json(&progress->copy, json_at(record, "copy"));
    tally_from_json(&progress->changes, json_at(record, "changes"));
    books->total_on_record = progress->copy.of[COUNTER_TOTAL] + progress->changes.of[COUNTER_TOTAL];
    state_set_flush(state, flush, books);
    *ret_books = books;
    return 0;
}

void books_close(Books *books) {
    if (!books)
        return;
    state_set_flush(books->state, NULL, NULL);
    suspects_close(books->suspects);
    json_decref(books->step_counts);
    json_decref(books->conflicts);
    free(books);
}

Tally *books_tally(const Books *books) {
    return books->kind == PASS_CHANGES ? &books->progress->changes : &books->progress->copy;
}

int64_t books_open_rejects(const Books *books) {
    return books->progress->copy.of[COUNTER_REJECTED] + books->progress->changes.of[COUNTER_REJECTED];
}

int books_check_rejects(Books *books, Error *error) {
    int64_t open = books_open_rejects(books);
    if (books->job->max_failures == JOB_UNLIMITED || open <= books->job->max_failures)
        return 0;

    LOCK_SCOPE(state_mutex(books->state));
    json_auto_t *failures = json_array();
    rejects_describe(books->state, 1, failures);
    const json_t *first = json_array_get(failures, 0);
    _cleanup_(buffer_done) Buffer text = {0};
    describe_failure(&text, first, books->job->source.file);
    error_format(error, -EBADMSG, "%" PRId64 " %s rejected and max_failures is %" PRId64 ": %s", open,
                 open == 1 ? "document was" : "documents were", books->job->max_failures,
                 buffer_string(&text));
    return error_hint(error,
                      "See " REJECTS_FILE " in the job's folder. Mend the cause and resume the job, which "
                      "tries them again, or raise max_failures.");
}

static int commit(Books *books, bool export_rejects, Error *error) {
    LOCK_SCOPE(state_mutex(books->state));
    int64_t start = clock_monotonic_us();
    int r = state_commit(books->state, error);
    if (r == 0 && export_rejects && books->rejects_changed && books->folder) {
        r = rejects_export(books->state, books->folder, error);
        books->rejects_changed = r < 0;
    }
    int64_t end = clock_monotonic_us();
    books->next_checkpoint_ms = end / 1000 + CLAMP((end - start) * CHECKPOINT_SHARE / 1000,
                                                   CHECKPOINT_INTERVAL_MS, LONGEST_CHECKPOINT_INTERVAL_MS);
    books->progress->checkpoint_us += end - start;

    int64_t total = books->progress->copy.of[COUNTER_TOTAL] + books->progress->changes.of[COUNTER_TOTAL];
    if (r == 0 && total != books->total_on_record)
        books->progress->advances++;
    books->total_on_record = total;
    return r;
}

int books_checkpoint(Books *books, Error *error) {
    return commit(books, true, error);
}

int books_tick(Books *books, Error *error) {
    if (books->kind == PASS_COPY) {
        int64_t expected = books->source->expected(books->source);
        int64_t max_docs = books->job->max_docs;
        books->progress->expected = max_docs > 0 ? MIN(expected, max_docs) : expected;
    }
    if (clock_monotonic_ms() < books->next_checkpoint_ms)
        return 0;
    return commit(books, books_open_rejects(books) <= MOST_REJECTS_KEPT_CURRENT, error);
}

void books_begin(Books *books, Source *source, Sink *sink) {
    LOCK_SCOPE(state_mutex(books->state));
    books->source = source;
    books->sink = sink;
    books->next_checkpoint_ms = clock_monotonic_ms() + CHECKPOINT_INTERVAL_MS;

    if (books->ledger)
        books->ledger->rules.replaying = books->kind == PASS_REPLAY;
}

int books_end(Books *books, Error *error) {
    LOCK_SCOPE(state_mutex(books->state));
    int r = books_checkpoint(books, error);
    books->source = NULL;
    books->sink = NULL;
    books->progress->throttled = false;
    return r;
}

void books_describe(Books *books, json_t *details) {
    LOCK_SCOPE(state_mutex(books->state));
    json_t *failures = json_copy(books->conflicts);
    rejects_describe(books->state, MOST_FAILURES_REPORTED, failures);
    json_object_set_new(details, "failures", failures);
    json_object_set_new(details, "checkpoint_millis", json_integer(books->progress->checkpoint_us / 1000));
    json_object_set_new(details, "transforms", json_deep_copy(books->step_counts));
}
