/* Shares the work of reading among the lanes: each takes whatever is to be done next, be it opening a
 * part, fetching a page or closing a part. */
#include "endpoints/cluster_source.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cluster/admin.h"
#include "endpoints/part.h"
#include "state/swept.h"

#define LANES 8

/* This many shards share the load; more are opened only when lanes would idle. */
#define PARTS_IN_TURN 4
#define MOST_OPEN_PARTS 16

/* A job that is over sooner is not worth a count for its progress bar. */
#define COUNT_AFTER_MS 200

#define POLL_MS 50

typedef int (*PartStep)(ClusterSource *source, Part *part, Error *error);

static int run_step(ClusterSource *source, Part *part, PartStep step, Error *error) {
    part->status = PART_BUSY;
    pthread_mutex_unlock(&source->mutex);
    int r = step(source, part, error);
    pthread_mutex_lock(&source->mutex);
    if (r >= 0)
        part->status = (PartStatus)r;
    source->open -= r == PART_DONE;
    pthread_cond_broadcast(&source->changed);
    return r;
}

/* Only an estimate depends on it, so a failure is none of the job's. */
static void count_documents(ClusterSource *source) {
    const Job *job = source->options.job;
    source->count_due_ms = 0;
    pthread_mutex_unlock(&source->mutex);

    json_auto_t *pieces = admin_split_expression(job->source.expression);
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        Search search = {.cluster = source->options.cluster,
                         .job = job,
                         .index = json_string_value(json_array_get(pieces, i))};
        int64_t count = 0;
        Error ignored;
        if (search_count(&search, &count, &ignored) == 0)
            source->expected += count / MAX(job->source.slice.max, 1);
    }
    pthread_mutex_lock(&source->mutex);
}

/* Among the open parts, taking turns. */
static Part *find_part(ClusterSource *source, bool (*suits)(const Part *part)) {
    Part *found = NULL;
    for (size_t i = source->first_unfinished; i < source->next_waiting; i++) {
        if (!suits(&source->parts[i]))
            continue;
        if (i > source->last_served)
            return &source->parts[i];
        found = found ?: &source->parts[i];
    }
    return found;
}

static Part *next_to_open(ClusterSource *source) {
    while (source->next_waiting < source->part_count &&
           source->parts[source->next_waiting].status != PART_WAITING)
        source->next_waiting++;
    bool may = source->next_waiting < source->part_count && source->open < source->most_open;
    return may ? &source->parts[source->next_waiting] : NULL;
}

static bool all_done(ClusterSource *source) {
    while (source->first_unfinished < source->part_count &&
           source->parts[source->first_unfinished].status == PART_DONE)
        source->first_unfinished++;
    return source->first_unfinished == source->part_count;
}

static void hand_out(ClusterSource *source, Part *part, Batch *batch) {
    batch->claim = part_claim(part, batch);
    batch->part = part->number;
    batch->sequence = source->sequence++;
    source->last_served = part->number;
    source->huge_in_hand = part->huge;
    source->reading++;
}

/* Returns 1 once the batch has a page to fetch, or 0 at the end. */
static int claim_page(ClusterSource *source, Batch *batch, Error *error) {
    LOCK_SCOPE(&source->mutex);
    int r = 0;
    while (r >= 0 && !all_done(source) && (r = stop_check(error)) == 0) {
        Part *spent = find_part(source, part_is_spent);
        Part *readable = find_part(source, part_has_page);
        Part *waiting = next_to_open(source);
        if (spent) {
            r = run_step(source, spent, part_close, error);
        } else if (waiting && (source->open < PARTS_IN_TURN || !readable)) {
            source->open++;
            source->next_waiting++;
            r = run_step(source, waiting, part_open, error);
        } else if (source->count_due_ms != 0 && clock_monotonic_ms() >= source->count_due_ms) {
            count_documents(source);
        } else if (readable && source->reading < source->most_reading && !source->huge_in_hand) {
            hand_out(source, readable, batch);
            return 1;
        } else {
            condition_wait_ms(&source->changed, &source->mutex, POLL_MS);
        }
    }
    return MIN(r, 0);
}

static int read_batch(Source *base, Batch *batch, Error *error) {
    ClusterSource *source = (ClusterSource *)base;
    int r = claim_page(source, batch, error);
    if (r <= 0)
        return r;
    r = part_fetch(source, batch->claim, batch, error);
    return r < 0 ? r : 1;
}

/* Gives the positions that the cursor has passed. */
static Range move_cursor(ClusterSource *source, const Claim *claim) {
    Part *part = claim->part;
    LOCK_SCOPE(&source->mutex);
    part->unsettled--;
    Range passed = claim_sweeps(claim) ? sweep_end_band(part) : claim->covered;
    ranges_remove(&part->cursor.unread, passed);
    part->unsaved = true;
    if (claim->huge)
        source->huge_in_hand = false;
    pthread_cond_broadcast(&source->changed);
    return passed;
}

static void settle(Source *base, const Batch *batch) {
    ClusterSource *source = (ClusterSource *)base;
    /* Held throughout, so that the part's next snapshot finds these marks. */
    LOCK_SCOPE(state_mutex(source->marks));
    const Claim *claim = batch->claim;
    Range passed = move_cursor(source, claim);
    if (!claim_sweeps(claim))
        return;
    if (passed.start < passed.end)
        swept_forget(source->marks, batch->part, passed.start, passed.end);
    else
        swept_note(source->marks, batch,
                   claim->trusted_end == POSITION_UNKNOWN ? POSITION_END : claim->trusted_end);
}

static int save(Source *base, State *state, Error *error) {
    ClusterSource *source = (ClusterSource *)base;
    LOCK_SCOPE(&source->mutex);
    int r = 0;
    for (size_t i = 0; r == 0 && i < source->next_waiting; i++) {
        Part *part = &source->parts[i];
        if (part->unsaved)
            r = cursor_save(state, part->number, &part->cursor, error);
        part->unsaved = false;
    }
    return r;
}

static int64_t expected(Source *base) {
    return ((ClusterSource *)base)->expected;
}

static void close_source(Source *base) {
    ClusterSource *source = (ClusterSource *)base;
    for (size_t i = 0; i < source->next_waiting; i++)
        part_release(source, &source->parts[i]);
    parts_free(source);
    if (!source->options.state)
        state_close(source->marks);
    arena_done(&source->arena);
    free(source);
}

int cluster_source_open(const ClusterSourceOptions *options, Source **ret_source, Error *error) {
    const Job *job = options->job;
    /* With max_docs, reading in one fixed order makes a resumed job choose the same documents. */
    unsigned ceiling = !job                ? LANES
                       : job->max_docs > 0 ? 1
                                           : (unsigned)MIN(job->slices ?: MOST_OPEN_PARTS, MOST_OPEN_PARTS);

    ClusterSource *source = xmalloc(sizeof *source);
    *source = (ClusterSource){
        .source = {.lanes = LANES,
                   .ordered = job && job->source.sort,
                   .read = read_batch,
                   .settle = settle,
                   .save = save,
                   .expected = expected,
                   .close = close_source},
        .options = *options,
        .marks = options->state,
        .survey_mutex = PTHREAD_MUTEX_INITIALIZER,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .most_open = ceiling,
        .most_reading = ceiling,
        .count_due_ms =
            job && options->state && !options->shard_read ? clock_monotonic_ms() + COUNT_AFTER_MS : 0,
    };
    int r = source->marks ? 0 : state_open(NULL, &source->marks, error);
    if (r < 0 || (r = swept_open(source->marks, error)) < 0 || (r = parts_make(source, error)) < 0) {
        close_source(&source->source);
        return r;
    }
    *ret_source = &source->source;
    return 0;
}
