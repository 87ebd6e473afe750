/* The sink that writes to a cluster: finds each hit's target, and hands the batch over for delivery. */
#include "endpoints/cluster_sink.h"

#include "base/lock.h"
#include "base/memory.h"
#include "endpoints/bulk_delivery.h"

/* Twice the requests first allowed in flight, so that the next batch is ready whenever one returns. */
#define LANES (2 * BULK_WINDOW_START)

typedef struct ClusterSink {
    Sink sink;
    ClusterSinkOptions options;
    BulkChannel channel;

    pthread_mutex_t mutex;
    bool awaited; /* the requests of an earlier worker have ended */
} ClusterSink;

static void reject(Batch *batch, Hit *hit, const char *type, const char *reason, Slice detail) {
    Failure failure = {
        .stage = "write",
        .type = type,
        .reason = reason,
        .detail = arena_copy(&batch->arena, detail).data,
        .status = 400,
    };
    hit_fail(hit, &batch->arena, OUTCOME_REJECTED, &failure);
}

/* Returns 1 for a hit to send, and 0 for one that got its outcome here. */
static int find_target(ClusterSink *self, Batch *batch, Hit *hit, const Target **ret_target, Error *error) {
    const char *fault = bulk_item_fault(hit);
    if (fault) {
        reject(batch, hit, "action_request_validation_exception", fault, (Slice){0});
        return 0;
    }
    int r = self->options.find_target(self->options.context, hit, ret_target, error);
    if (r == -EBADMSG) {
        reject(batch, hit, "invalid_index_name_exception", error->message, hit->to.index);
        return 0;
    }
    if (r == -ENOENT && hit->operation == OPERATION_DELETE) {
        hit->outcome = OUTCOME_DELETED;
        return 0;
    }
    return r < 0 ? r : 1;
}

static int await_earlier_worker(ClusterSink *self, Error *error) {
    LOCK_SCOPE(&self->mutex);
    if (self->awaited)
        return 0;
    int r = doubt_await_earlier_bulks(&(DoubtScope){self->options.cluster, self->options.job, NULL}, error);
    self->awaited = r >= 0;
    return r;
}

static int cluster_sink_write(Sink *sink, Batch *batch, Error *error) {
    ClusterSink *self = (ClusterSink *)sink;
    BulkItem *items = arena_alloc(&batch->arena, batch->count * sizeof *items);
    size_t count = 0;
    bool any_resent = false;
    for (Hit *hit = batch->hits; hit < batch->hits + batch->count; hit++) {
        const Target *target = NULL;
        int r = hit->outcome == OUTCOME_PENDING ? find_target(self, batch, hit, &target, error) : 0;
        if (r < 0)
            return r;
        if (r > 0)
            items[count++] = (BulkItem){.hit = hit, .target = target, .pending = true};
        any_resent |= hit->resent;
    }
    int r = any_resent ? await_earlier_worker(self, error) : 0;
    return r < 0 ? r : bulk_deliver(&self->channel, batch, items, count, error);
}

static void cluster_sink_close(Sink *sink) {
    ClusterSink *self = (ClusterSink *)sink;
    bulk_channel_done(&self->channel);
    free(self);
}

int cluster_sink_check(const Cluster *cluster, Error *error) {
    if (cluster_can(cluster)->writable)
        return 0;
    error_format(error, -EINVAL, "%s runs %s, which reindexd can only read", cluster_label(cluster),
                 cluster_version(cluster)->name);
    return error_hint(error, "Write to Elasticsearch 5.6 or later, to OpenSearch or to a file.");
}

int cluster_sink_open(const ClusterSinkOptions *options, Sink **ret_sink, Error *error) {
    int r = cluster_sink_check(options->cluster, error);
    if (r < 0)
        return r;

    const JobDest *dest = &options->job->dest;
    ClusterSink *self = xmalloc(sizeof *self);
    *self = (ClusterSink){
        .sink =
            {
                .lanes = LANES,
                .keyed = true,
                .needs_intent =
                    dest->op_type == OP_TYPE_CREATE || dest->version_type == VERSION_TYPE_EXTERNAL,
                .write = cluster_sink_write,
                .close = cluster_sink_close,
            },
        .options = *options,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    bulk_channel_init(&self->channel, options->cluster, options->job);
    *ret_sink = &self->sink;
    return 0;
}
