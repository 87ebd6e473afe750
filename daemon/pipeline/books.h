/* A job's accounts: counters, rejects and ledger, kept in step with the cursor so that every checkpoint
 * counts each document exactly once. */
#pragma once

#include "pipeline/endpoint.h"
#include "pipeline/suspects.h"
#include "pipeline/throttle.h"
#include "state/ledger.h"

typedef enum PassKind {
    PASS_COPY,
    PASS_CHANGES,
    PASS_REPLAY, /* only rejected documents, each counted where its reject was */
} PassKind;

/* Where the state keeps what chain_save gives. */
#define BOOKS_CHAIN_KEY "chain"

typedef struct Books Books;
struct Books {
    const Job *job;
    const char *folder;
    State *state;
    Progress *progress;
    Throttle throttle;

    /* Set before the first pass. */
    const Chain *chain;
    Suspects *suspects;
    Ledger *ledger; /* or NULL */
    Disclosure disclosure;
    bool resumed;

    /* Set before each pass. */
    PassKind kind;
    const RejectList *wanted; /* for a replay, sorted by key */
    Source *source;
    Sink *sink;

    json_t *step_counts; /* for the report */
    json_t *conflicts;   /* those that stopped this run */
    uint64_t id_prefix;
    int64_t ticket;
    int64_t total_on_record;
    int64_t next_checkpoint_ms;

    bool rejects_changed;
};

/* Puts the counters on record into `progress`. */
int books_open(const Job *job, const char *folder, State *state, Progress *progress, Books **ret_books,
               Error *error);
void books_close(Books *books);

/* The counters of the running pass. */
Tally *books_tally(const Books *books);

/* What a source document is known by, and the id that it gets if it has none. */
DocumentKey books_key(const Books *books, const Hit *hit);
Slice books_generated_id(const Books *books, DocumentKey key, Arena *arena);

/* Rejects that are not mended yet. */
int64_t books_open_rejects(const Books *books);

/* Fails if they are more than the job tolerates. */
int books_check_rejects(Books *books, Error *error);

/* The document is gone from the source, so its reject, if it has one, becomes a noop. */
void books_forget(Books *books, DocumentKey key);

/* Commits, and brings rejects.ndjson up to date. */
int books_checkpoint(Books *books, Error *error);

/* Adds `failures`, `transforms` and `checkpoint_millis` to a report. */
void books_describe(Books *books, json_t *details);

/* For the pipeline, in the order in which it calls them. */

void books_begin(Books *books, Source *source, Sink *sink);

/* Drops the hits that are no part of this pass. Gives a key for each hit, in the batch's arena. */
int books_screen(Books *books, Batch *batch, const DocumentKey **ret_keys, Error *error);

/* Gives ids to hits that need one, and puts on record what must be before they are written. A batch may
 * be written once no batch with a ticket up to `ret_overlap` is being written. */
int books_admit(Books *books, Batch *batch, const DocumentKey *keys, _Atomic int64_t *ret_ticket,
                int64_t *ret_overlap, Error *error);

/* Counts the batch. The caller holds state_mutex() until the source has settled it too, which it must also
 * when this fails: the failure is then a conflict or a reject too many. */
int books_settle(Books *books, const Batch *batch, const DocumentKey *keys, const StepCounts *counts,
                 Error *error);

/* Call it often: it takes a checkpoint when one is due. */
int books_tick(Books *books, Error *error);

int books_end(Books *books, Error *error);
