/* The rounds of requests that deliver one batch. */
#include "endpoints/bulk_delivery.h"

#include <inttypes.h>

#include "base/memory.h"
#include "endpoints/bulk_reply.h"

#define INITIAL_SIZE_LIMIT (32 * MIB)
#define ACTION_SIZE_GUESS 64

/* A request that is refused whole this often may be more than the server can take at any time. */
#define REFUSALS_BEFORE_SPLIT 2
#define MIN_SIZE_TO_SPLIT (256 * KIB)

typedef struct Delivery {
    BulkChannel *channel;
    Batch *batch;
    DoubtScope scope;
    Buffer reply;
    BulkItem **sent; /* the items of the present request */
    BulkResult *results;
    size_t output_kept; /* the batch's output holds each item once, as the measure of what was written */
} Delivery;

/* How one request went. */
typedef struct Round {
    size_t count;
    size_t size;
    size_t settled;
    bool split;        /* the rest must go in smaller requests */
    bool lost;         /* no reply says what became of it */
    bool refused;      /* whole, for now */
    Obstacle obstacle; /* why to wait before the next; the error has it in words */
} Round;

void bulk_channel_init(BulkChannel *channel, Cluster *cluster, const Job *job) {
    Buffer path = {0};
    buffer_printf(&path, "/_bulk?filter_path=" BULK_FILTER_PATH "&timeout=%" PRId64 "ms", job->timeout_ms);
    if (job->wait_for_active_shards)
        buffer_printf(&path, "&wait_for_active_shards=%s", job->wait_for_active_shards);
    if (job->require_alias && cluster_can(cluster)->require_alias)
        buffer_append(&path, SLICE("&require_alias=true"));
    if (job->dest.pipeline) {
        buffer_append(&path, SLICE("&pipeline="));
        buffer_append_url_encoded(&path, slice_of(job->dest.pipeline));
    }
    buffer_string(&path);
    *channel = (BulkChannel){
        .cluster = cluster,
        .job = job,
        .path = path.data,
        .window = BULK_WINDOW_INIT,
        .size_limit = INITIAL_SIZE_LIMIT,
    };
}

void bulk_channel_done(BulkChannel *channel) {
    free(channel->path);
}

static Outcome outcome_of_success(const BulkItem *item, int status) {
    const Hit *hit = item->hit;
    if (hit->operation == OPERATION_DELETE)
        return OUTCOME_DELETED;
    bool met_own_write = (item->uncertain || hit->resent) && !hit->revisited && item->target->exclusive;
    return status == 201 || met_own_write ? OUTCOME_CREATED : OUTCOME_UPDATED;
}

static void fail_item(Delivery *delivery, BulkItem *item, Outcome outcome, const BulkResult *result) {
    Failure failure = bulk_result_failure(result, &delivery->batch->arena);
    hit_fail(item->hit, &delivery->batch->arena, outcome, &failure);
    item->pending = false;
}

/* A lasting refusal is about the index, but a passing one may print the request that met it. */
static int describe(const Delivery *delivery, const BulkItem *item, const BulkResult *result, int code,
                    Error *error) {
    return error_set(error, code, "%s refused a write to \"%s\" with status %d, %.*s%s%.*s",
                     cluster_label(delivery->channel->cluster), item->target->name, result->status,
                     SLICE_ARGS(result->error->type), code == -EAGAIN ? "" : ": ",
                     SLICE_ARGS(code == -EAGAIN ? SLICE("") : result->error->reason));
}

static int take_result(Delivery *delivery, BulkItem *item, const BulkResult *result, Round *round,
                       Error *error) {
    Verdict verdict = bulk_result_verdict(result);
    switch (verdict) {
    case VERDICT_DONE:
        item->pending = false;
        if (item->hit->outcome != OUTCOME_PENDING) /* it only followed another, and is no progress */
            return 0;
        item->hit->outcome = outcome_of_success(item, result->status);
        break;
    case VERDICT_CONFLICT:
    case VERDICT_REJECT:
        fail_item(delivery, item, verdict == VERDICT_CONFLICT ? OUTCOME_CONFLICT : OUTCOME_REJECTED, result);
        break;
    case VERDICT_FATAL:
        return describe(delivery, item, result, -EPERM, error);
    case VERDICT_DISK_FULL:
        round->obstacle = OBSTACLE_DISK_FULL;
        error_format(error, -ENOSPC, "the disk of %s is nearly full, which blocks writes to \"%s\"",
                     cluster_label(delivery->channel->cluster), item->target->name);
        return 0;
    case VERDICT_BUSY:
    case VERDICT_UNKNOWN:
        item->uncertain |= verdict == VERDICT_UNKNOWN;
        if (round->obstacle == OBSTACLE_NONE) {
            round->obstacle = verdict == VERDICT_BUSY ? OBSTACLE_OVERLOADED : OBSTACLE_UNREACHABLE;
            describe(delivery, item, result, -EAGAIN, error);
        }
        return 0;
    }
    round->settled++;
    return 0;
}

static void take_loss(Delivery *delivery, Round *round) {
    for (size_t i = 0; i < round->count; i++)
        delivery->sent[i]->uncertain = true;
    round->lost = true;
    round->obstacle = OBSTACLE_UNREACHABLE;
}

static int take_results(Delivery *delivery, Round *round, Error *error) {
    if (bulk_reply_parse(buffer_slice(&delivery->reply), &delivery->batch->arena, delivery->results,
                         round->count) < 0) {
        take_loss(delivery, round);
        error_format(error, -EBADMSG, "the reply of %s to a bulk request does not account for its items",
                     cluster_label(delivery->channel->cluster));
        return 0;
    }
    for (size_t i = 0; i < round->count; i++) {
        int r = take_result(delivery, delivery->sent[i], &delivery->results[i], round, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static int take_refusal(Delivery *delivery, const Request *request, int status, Round *round, Error *error) {
    BulkChannel *channel = delivery->channel;
    ServerError cause = server_error_of_reply(buffer_slice(&delivery->reply), &delivery->batch->arena);
    BulkResult result = {status, &cause};
    if (server_error_is_disk_full(&cause))
        return take_result(delivery, delivery->sent[0], &result, round, error);

    /* Nothing was written, and one item may be to blame: halving finds it. */
    if (status == 413 || (status == 400 && cause.type.data)) {
        round->split = round->count > 1;
        if (!round->split)
            fail_item(delivery, delivery->sent[0], OUTCOME_REJECTED, &result);
        else if (status == 413 && round->size * 2 / 3 < channel->size_limit)
            channel->size_limit = round->size * 2 / 3;
        return 0;
    }

    bool may_quote_document = status != 403 && status != 429;
    int r = cluster_refusal(channel->cluster, request, status,
                            may_quote_document ? SLICE("") : buffer_slice(&delivery->reply), error);
    if (r != -EAGAIN)
        return r;
    round->refused = status == 429 || slice_equal(cause.type, SLICE("circuit_breaking_exception"));
    if (round->refused)
        round->obstacle = OBSTACLE_OVERLOADED;
    else
        take_loss(delivery, round);
    return 0;
}

static int send_round(Delivery *delivery, Round *round, Backoff *backoff, Error *error) {
    BulkChannel *channel = delivery->channel;
    Buffer *body = &delivery->batch->output;
    body->size = delivery->output_kept;
    delivery->reply.size = 0;
    buffer_reserve(body, round->size);
    for (size_t i = 0; i < round->count; i++)
        bulk_item_encode(delivery->sent[i], channel->job, cluster_can(channel->cluster), body);
    Request request = {
        .method = "POST",
        .path = channel->path,
        .body = {body->data + delivery->output_kept, body->size - delivery->output_kept},
        .content_type = "application/x-ndjson",
        .once = true,
        .patience_ms = channel->job->timeout_ms,
        .retry_after_ms = &backoff->retry_after_ms,
    };

    unsigned ticket;
    int r = bulk_window_enter(&channel->window, &ticket, error);
    if (r < 0)
        return r;
    int status = cluster_send(channel->cluster, &request, &delivery->reply, error);
    if (status == 200)
        r = take_results(delivery, round, error);
    else if (status > 0)
        r = take_refusal(delivery, &request, status, round, error);
    else if (status == -ECONNRESET)
        take_loss(delivery, round);
    else
        r = status;
    bulk_window_leave(&channel->window, ticket, round->obstacle != OBSTACLE_NONE);
    return r;
}

static int compare_documents(const BulkItem *a, const BulkItem *b) {
    Slice first = a->hit->to.id;
    Slice second = b->hit->to.id;
    if (first.size != second.size)
        return first.size < second.size ? -1 : 1;
    int order = memcmp(first.data, second.data, first.size);
    return order != 0 ? order : strcmp(a->target->name, b->target->name);
}

static int compare_documents_then_places(const void *a, const void *b) {
    const BulkItem *first = *(BulkItem *const *)a;
    const BulkItem *second = *(BulkItem *const *)b;
    int order = compare_documents(first, second);
    return order != 0 ? order : (first > second) - (first < second);
}

/* A resent item would land on top of a later one for the same document, so that one follows it again. */
static void keep_order(Delivery *delivery, BulkItem *items, size_t count) {
    const JobDest *dest = &delivery->channel->job->dest;
    if (dest->op_type == OP_TYPE_CREATE || dest->version_type != VERSION_TYPE_INTERNAL)
        return;
    BulkItem **sorted = delivery->sent;
    size_t size = 0;
    for (BulkItem *item = items; item < items + count; item++)
        if (!item->hit->failure)
            sorted[size++] = item;
    qsort(sorted, size, sizeof(BulkItem *), compare_documents_then_places);
    for (size_t i = 1; i < size; i++)
        if (sorted[i - 1]->pending && compare_documents(sorted[i - 1], sorted[i]) == 0)
            sorted[i]->pending = true;
}

static Round gather_pending(Delivery *delivery, BulkItem *items, size_t count) {
    Round round = {0};
    for (BulkItem *item = items; item < items + count; item++) {
        if (!item->pending)
            continue;
        delivery->sent[round.count++] = item;
        round.size += item->hit->body.size + item->hit->to.id.size + ACTION_SIZE_GUESS;
    }
    round.split = round.count > 1 && round.size > delivery->channel->size_limit;
    return round;
}

static int recover(Delivery *delivery, const Round *round, Backoff *backoff, Error *error) {
    if (round->obstacle == OBSTACLE_NONE)
        return 0;
    if (round->settled > 0)
        backoff_reset(backoff);
    int r = backoff_wait(backoff, round->obstacle, error);
    return r >= 0 && round->lost ? doubt_await_earlier_bulks(&delivery->scope, error) : r;
}

/* Returns 1 if the items that are still pending must be delivered in halves. */
static int deliver_together(Delivery *delivery, BulkItem *items, size_t count, Error *error) {
    Backoff backoff = cluster_backoff(delivery->channel->cluster);
    size_t kept_before = delivery->output_kept;
    for (int refusals = 0;;) {
        int r = doubt_locate_copies(&delivery->scope, items, count, error);
        if (r < 0)
            return r;
        Round round = gather_pending(delivery, items, count);
        if (round.count == 0 || round.split)
            return round.split;

        r = send_round(delivery, &round, &backoff, error);
        if (r < 0 || round.split)
            return r < 0 ? r : 1;
        if (round.settled > 0 && delivery->output_kept == kept_before)
            delivery->output_kept = delivery->batch->output.size;
        r = recover(delivery, &round, &backoff, error);
        if (r >= 0)
            r = doubt_judge_conflicts(&delivery->scope, delivery->sent, round.count, error);
        if (r < 0)
            return r;
        if (round.obstacle != OBSTACLE_NONE)
            keep_order(delivery, items, count);
        refusals = round.refused ? refusals + 1 : 0;
        if (refusals >= REFUSALS_BEFORE_SPLIT && round.count > 1 && round.size > MIN_SIZE_TO_SPLIT)
            return 1;
    }
}

static int deliver(Delivery *delivery, BulkItem *items, size_t count, Error *error) {
    int r = deliver_together(delivery, items, count, error);
    if (r <= 0)
        return r;
    r = deliver(delivery, items, count / 2, error);
    return r < 0 ? r : deliver(delivery, items + count / 2, count - count / 2, error);
}

int bulk_deliver(BulkChannel *channel, Batch *batch, BulkItem *items, size_t count, Error *error) {
    Delivery delivery = {
        .channel = channel,
        .batch = batch,
        .scope = {channel->cluster, channel->job, &batch->arena},
        .sent = arena_alloc(&batch->arena, count * sizeof(BulkItem *)),
        .results = arena_alloc(&batch->arena, count * sizeof(BulkResult)),
    };
    int r = deliver(&delivery, items, count, error);
    batch->output.size = delivery.output_kept;
    buffer_done(&delivery.reply);
    return r;
}
