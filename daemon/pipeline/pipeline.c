/* Lanes: threads that each take one batch from the source to the sink, again and again. While some wait
 * for a cluster, the others read or transform, so the stages overlap without a queue between them. */
#include "pipeline/pipeline.h"

#include <sched.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "pipeline/books.h"

#define TICK_MS 50

/* No lane starts to read while the others hold this much input. A batch takes about three times its input. */
#define INPUT_BUDGET (24 * MIB)

#define NO_SEQUENCE UINT64_MAX

typedef struct Pipeline Pipeline;

typedef struct Lane {
    Pipeline *pipeline;
    pthread_t thread;
    Batch batch;
    const DocumentKey *keys;
    ChainThread *chain_thread;
    StepCounts *counts;
    LaneWatch *watch; /* NULL in a pass without books */
    int64_t stage_start_us;

    uint64_t sequence;      /* of the batch in hand */
    size_t input_size;      /* likewise */
    _Atomic int64_t ticket; /* while the batch is admitted and not yet written */
} Lane;

struct Pipeline {
    const Pass *pass;
    Books *books;
    size_t steps;
    bool serial; /* batches are written one at a time, in sequence */
    int64_t allowance;
    Stop stop;
    pthread_mutex_t own_settle_mutex;
    pthread_mutex_t *settle_mutex; /* the state's, if there are books */

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_cond_t lane_ended;
    Lane lanes[MAX_LANES];
    unsigned lane_count;
    unsigned running;
    uint64_t admit_turn;
    uint64_t settle_turn;
    bool satisfied; /* the pass has all that it wants, though the source has more */
    Error error;
};

static void fail(Pipeline *pipeline, const Error *error) {
    LOCK_SCOPE(&pipeline->mutex);
    if (pipeline->error.code == 0 || pipeline->error.code == -ECANCELED)
        pipeline->error = *error;
    stop_request(&pipeline->stop);
    pthread_cond_broadcast(&pipeline->changed);
}

static void end_stage(Lane *lane, Stage stage) {
    int64_t now = clock_monotonic_us();
    if (lane->pipeline->books)
        lane->pipeline->books->progress->busy_us[stage] += now - lane->stage_start_us;
    lane->stage_start_us = now;
}

static void hold(Lane *lane, uint64_t sequence, size_t input_size) {
    LOCK_SCOPE(&lane->pipeline->mutex);
    lane->sequence = sequence;
    lane->input_size = input_size;
    lane->ticket = 0;
    pthread_cond_broadcast(&lane->pipeline->changed);
}

static size_t input_held(const Pipeline *pipeline) {
    size_t size = 0;
    for (unsigned i = 0; i < pipeline->lane_count; i++)
        size += pipeline->lanes[i].input_size;
    return size;
}

static int await_memory(Pipeline *pipeline, Error *error) {
    LOCK_SCOPE(&pipeline->mutex);
    while (input_held(pipeline) > INPUT_BUDGET && !stop_requested())
        condition_wait_ms(&pipeline->changed, &pipeline->mutex, TICK_MS);
    return stop_check(error);
}

static bool is_in_hand(const Pipeline *pipeline, uint64_t sequence) {
    for (unsigned i = 0; i < pipeline->lane_count; i++)
        if (pipeline->lanes[i].sequence == sequence)
            return true;
    return false;
}

/* After a stop, batches that are already written are still settled for as long as none is missing. */
static int await_turn(Lane *lane, const uint64_t *turn, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    LOCK_SCOPE(&pipeline->mutex);
    while (*turn != lane->sequence) {
        if (stop_requested() && !is_in_hand(pipeline, *turn))
            return stop_check(error);
        condition_wait_ms(&pipeline->changed, &pipeline->mutex, TICK_MS);
    }
    return 0;
}

static void pass_turn(Pipeline *pipeline, uint64_t *turn) {
    LOCK_SCOPE(&pipeline->mutex);
    ++*turn;
    pthread_cond_broadcast(&pipeline->changed);
}

/* Two writes of one document are never in flight together. */
static int await_overlap(Pipeline *pipeline, int64_t overlap, Error *error) {
    LOCK_SCOPE(&pipeline->mutex);
    for (unsigned i = 0; i < pipeline->lane_count; i++) {
        const Lane *other = &pipeline->lanes[i];
        while (other->ticket != 0 && other->ticket <= overlap && !stop_requested())
            condition_wait_ms(&pipeline->changed, &pipeline->mutex, TICK_MS);
    }
    return stop_check(error);
}

static size_t count_pending(const Batch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        count += batch->hits[i].outcome == OUTCOME_PENDING;
    return count;
}

static int transform(Lane *lane, Error *error) {
    Chain *chain = lane->pipeline->pass->chain;
    Books *books = lane->pipeline->books;
    Batch *batch = &lane->batch;
    memset(lane->counts, 0, lane->pipeline->steps * sizeof *lane->counts);

    int r = books ? books_screen(books, batch, &lane->keys, error) : 0;
    if (r >= 0 && chain && !lane->chain_thread && batch->count > 0)
        r = chain_thread_open(chain, books ? &lane->watch->step : NULL, &lane->chain_thread, error);
    for (size_t i = 0; r >= 0 && i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        if (hit->outcome != OUTCOME_PENDING)
            continue;
        if (!chain) {
            hit->to = hit->from;
            hit->body = hit->source;
        } else if (books) {
            r = suspects_apply(books->suspects, lane->chain_thread, lane->watch, lane->keys[i].low, hit,
                               &batch->arena, lane->counts, error);
        } else {
            r = chain_apply(lane->chain_thread, hit, &batch->arena, lane->counts, error);
        }
    }
    return r;
}

static int admit(Lane *lane, const DocumentKey *keys, int64_t *ret_overlap, Error *error) {
    Books *books = lane->pipeline->books;
    int r = stop_check(error);
    return r < 0 || !books ? r : books_admit(books, &lane->batch, keys, &lane->ticket, ret_overlap, error);
}

static int encode(Lane *lane, Error *error) {
    Sink *sink = lane->pipeline->pass->sink;
    return sink->encode && count_pending(&lane->batch) > 0 ? sink->encode(sink, &lane->batch, error) : 0;
}

static int write_pending(Lane *lane, Error *error) {
    Sink *sink = lane->pipeline->pass->sink;
    return count_pending(&lane->batch) > 0 ? sink->write(sink, &lane->batch, error) : 0;
}

static int settle(Lane *lane, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    const Pass *pass = pipeline->pass;
    LOCK_SCOPE(pipeline->settle_mutex);
    int r =
        pipeline->books ? books_settle(pipeline->books, &lane->batch, lane->keys, lane->counts, error) : 0;
    pass->source->settle(pass->source, &lane->batch);
    for (size_t step = 0; pass->counts && step < pipeline->steps; step++) {
        pass->counts[step].changed += lane->counts[step].changed;
        pass->counts[step].missed += lane->counts[step].missed;
        pass->counts[step].failed += lane->counts[step].failed;
    }
    if (r >= 0 && pass->observe && lane->batch.count > 0)
        r = pass->observe(pass->context, &lane->batch, error);
    if (r >= 0 && (r > 0 || (pass->max_docs > 0 && pipeline->allowance == 0))) {
        pipeline->satisfied = true;
        stop_request(&pipeline->stop);
    }
    return r;
}

/* Conflicts and noops do not use up max_docs, so it takes portion after portion until that many have
 * succeeded. What lies beyond is cut off the batch. */
static int write_within_allowance(Lane *lane, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    Batch *batch = &lane->batch;
    Hit *hits = batch->hits;
    size_t count = batch->count;
    size_t end = 0;
    int r = 0;
    while (r >= 0 && end < count && pipeline->allowance > 0) {
        size_t start = end;
        for (int64_t room = pipeline->allowance; end < count && room > 0; end++)
            room -= hits[end].outcome == OUTCOME_PENDING;
        batch->hits = hits + start;
        batch->count = end - start;
        batch->output.size = 0;

        int64_t overlap = 0;
        r = admit(lane, lane->keys ? lane->keys + start : NULL, &overlap, error);
        if (r >= 0 && (r = encode(lane, error)) >= 0)
            r = write_pending(lane, error);
        for (size_t i = start; i < end; i++)
            pipeline->allowance -= hits[i].outcome == OUTCOME_CREATED || hits[i].outcome == OUTCOME_UPDATED ||
                                   hits[i].outcome == OUTCOME_DELETED;
    }
    batch->hits = hits;
    batch->count = end;
    return r;
}

static int deliver_serially(Lane *lane, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    bool limited = pipeline->pass->max_docs > 0;
    int r = limited ? 0 : encode(lane, error);
    if (r < 0 || (r = await_turn(lane, &pipeline->settle_turn, error)) < 0 || (r = stop_check(error)) < 0)
        return r;

    /* No checkpoint may see a file's new extent without the cursor that goes with it. */
    bool atomic = pipeline->pass->sink->ordered;
    if (atomic)
        pthread_mutex_lock(pipeline->settle_mutex);
    r = limited ? write_within_allowance(lane, error) : write_pending(lane, error);
    if (r >= 0)
        r = settle(lane, error);
    if (atomic)
        pthread_mutex_unlock(pipeline->settle_mutex);
    if (r >= 0)
        pass_turn(pipeline, &pipeline->settle_turn);
    return r;
}

static int deliver_concurrently(Lane *lane, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    bool ordered = pipeline->pass->source->ordered;
    int64_t overlap = 0;
    int r = ordered ? await_turn(lane, &pipeline->admit_turn, error) : 0;
    if (r < 0 || (r = admit(lane, lane->keys, &overlap, error)) < 0)
        return r;
    if (ordered)
        pass_turn(pipeline, &pipeline->admit_turn);

    if ((r = encode(lane, error)) < 0 || (r = await_overlap(pipeline, overlap, error)) < 0 ||
        (r = write_pending(lane, error)) < 0)
        return r;
    hold(lane, lane->sequence, lane->input_size);

    if (ordered && (r = await_turn(lane, &pipeline->settle_turn, error)) < 0)
        return r;
    r = settle(lane, error);
    if (ordered)
        pass_turn(pipeline, &pipeline->settle_turn);
    return r;
}

/* Returns 1, or 0 at the end of the source. */
static int carry_batch(Lane *lane, Error *error) {
    Pipeline *pipeline = lane->pipeline;
    Source *source = pipeline->pass->source;
    Books *books = pipeline->books;
    Batch *batch = &lane->batch;

    int r = await_memory(pipeline, error);
    if (r >= 0 && books)
        r = throttle_wait(&books->throttle, books_tally(books), &batch->limit, error);
    if (r < 0)
        return r;

    lane->stage_start_us = clock_monotonic_us();
    int read = source->read(source, batch, error);
    end_stage(lane, STAGE_SOURCE);
    if (read > 0) {
        hold(lane, batch->sequence, batch->input.size);
        r = transform(lane, error);
        end_stage(lane, STAGE_TRANSFORM);
    }
    if (books)
        throttle_correct(&books->throttle, batch->limit, count_pending(batch));
    if (read <= 0 || r < 0)
        return MIN(read, r);

    r = pipeline->serial ? deliver_serially(lane, error) : deliver_concurrently(lane, error);
    end_stage(lane, STAGE_DESTINATION);
    return r < 0 ? r : 1;
}

static void *run_lane(void *argument) {
    Lane *lane = argument;
    Pipeline *pipeline = lane->pipeline;
    stop_attach(&pipeline->stop);
    for (int r = 1; r > 0;) {
        Error error;
        r = carry_batch(lane, &error);
        if (r < 0)
            fail(pipeline, &error);
        batch_reset(&lane->batch);
        hold(lane, NO_SEQUENCE, 0);
    }
    batch_done(&lane->batch);
    chain_thread_close(lane->chain_thread);

    LOCK_SCOPE(&pipeline->mutex);
    pipeline->running--;
    pthread_cond_signal(&pipeline->lane_ended);
    return NULL;
}

static unsigned lanes_wanted(const Pass *pass) {
    cpu_set_t processors;
    unsigned per_processor =
        sched_getaffinity(0, sizeof processors, &processors) == 0 ? (unsigned)CPU_COUNT(&processors) : 1;
    /* Past this, lanes only queue for the file or the ledger, and each holds a batch's memory. */
    per_processor = MIN(per_processor, 8);
    return MIN(MAX(pass->source->lanes ?: per_processor, pass->sink->lanes ?: per_processor), MAX_LANES);
}

static int start_lanes(Pipeline *pipeline, Error *error) {
    LOCK_SCOPE(&pipeline->mutex);
    for (unsigned wanted = lanes_wanted(pipeline->pass); pipeline->lane_count < wanted;) {
        Lane *lane = &pipeline->lanes[pipeline->lane_count];
        lane->pipeline = pipeline;
        lane->sequence = NO_SEQUENCE;
        lane->counts = xcalloc(pipeline->steps, sizeof *lane->counts);
        lane->watch = pipeline->books ? &pipeline->books->progress->lanes[pipeline->lane_count] : NULL;
        int r = -pthread_create(&lane->thread, NULL, run_lane, lane);
        if (r < 0) {
            free(lane->counts);
            return error_set(error, r, "could not start a thread: %m");
        }
        pipeline->lane_count++;
        pipeline->running++;
    }
    return 0;
}

/* Returns false once every lane has ended. */
static bool await_tick(Pipeline *pipeline) {
    LOCK_SCOPE(&pipeline->mutex);
    for (int64_t due = clock_monotonic_ms() + TICK_MS; pipeline->running > 0 && clock_monotonic_ms() < due;)
        condition_wait_ms(&pipeline->lane_ended, &pipeline->mutex, due - clock_monotonic_ms());
    return pipeline->running > 0;
}

int pipeline_run(const Pass *pass, Error *error) {
    Books *books = pass->books;
    Pipeline pipeline = {
        .pass = pass,
        .books = books,
        .steps = pass->chain ? chain_traits(pass->chain)->steps : 0,
        .serial = pass->sink->ordered || pass->max_docs > 0,
        .allowance = pass->max_docs,
        .stop = {.parent = stop_attached()},
        .own_settle_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .lane_ended = PTHREAD_COND_INITIALIZER,
    };
    pipeline.settle_mutex = books ? state_mutex(books->state) : &pipeline.own_settle_mutex;
    if (books)
        books_begin(books, pass->source, pass->sink);

    if (start_lanes(&pipeline, error) < 0)
        fail(&pipeline, error);
    while (await_tick(&pipeline)) {
        if (!books)
            continue;
        /* By ticks, not by the clock, so that a suspended machine is not taken for a hang. */
        suspects_patrol(books->suspects, TICK_MS);
        if (books_tick(books, error) < 0)
            fail(&pipeline, error);
    }
    for (unsigned i = 0; i < pipeline.lane_count; i++) {
        pthread_join(pipeline.lanes[i].thread, NULL);
        free(pipeline.lanes[i].counts);
    }
    if (books && books_end(books, error) < 0)
        fail(&pipeline, error);

    if (pipeline.error.code == 0 || (pipeline.satisfied && pipeline.error.code == -ECANCELED))
        return 0;
    *error = pipeline.error;
    return error->code;
}
