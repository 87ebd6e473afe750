/* Decides whose write a stored document is, by whether it is newer than the job. */
#include "endpoints/bulk_doubt.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "endpoints/bulk_lookup.h"

#define TASK_POLL_MS 100

static int64_t oldest_task_us(const json_t *reply) {
    int64_t oldest = -1;
    const char *id;
    json_t *node;
    json_t *task;
    json_t *nodes = json_object_get(reply, "nodes");
    json_object_foreach (nodes, id, node) {
        json_t *tasks = json_object_get(node, "tasks");
        const char *task_id;
        json_object_foreach (tasks, task_id, task)
            oldest = MAX(oldest, json_integer_value(json_object_get(task, "running_time_in_nanos")) / 1000);
    }
    return oldest;
}

int doubt_await_earlier_bulks(const DoubtScope *scope, Error *error) {
    int64_t start_us = clock_monotonic_us();
    for (int64_t waited_us = 0; waited_us / 1000 < scope->job->timeout_ms;
         waited_us = clock_monotonic_us() - start_us) {
        json_auto_t *reply = NULL;
        int r = cluster_json(scope->cluster, "GET", NULL, &reply, error,
                             "/_tasks?actions=indices:data/write/bulk");

        /* Many accounts may not list tasks. The wait narrows a race; the writes do not depend on it. */
        if (r < 0)
            return r == -ECANCELED || r == -EHOSTUNREACH ? r : 0;
        if (oldest_task_us(reply) < waited_us)
            break;
        r = stop_sleep(TASK_POLL_MS, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static bool is_ours(const DoubtScope *scope, const BulkItem *item, const Stored *stored) {
    const Target *target = item->target;
    bool versioned = bulk_item_is_versioned(item, &scope->job->dest);
    if (!stored->index.data) /* too new for a search to see, or the marker of a newer delete */
        return !versioned || target->exclusive;
    if (versioned && stored->version != item->hit->version)
        return false;
    if (target->exclusive || (target->start_count == 0 && !target->start_seq_nos))
        return true;
    if (!slice_equal(stored->index, slice_of(target->index))) /* generations are numbered in name order */
        return strverscmp(stored->index.data, target->index) > 0;
    if (!target->start_seq_nos)
        return stored->same_body;
    return stored->shard >= 0 && (size_t)stored->shard < target->shards &&
           stored->seq_no > target->start_seq_nos[stored->shard];
}

/* A newer document in a shared index may be an application's, which `create` is there to protect. Only a
 * job that must leave both sides equal overwrites it. */
static bool may_replace(const Job *job, const Target *target) {
    return target->exclusive || job->follow || job->verify == VERIFY_FULL;
}

static void conclude(BulkItem *item, Outcome outcome) {
    item->hit->outcome = outcome;
    item->hit->failure = NULL;
    item->pending = outcome == OUTCOME_PENDING;
}

static void claim(const DoubtScope *scope, BulkItem *item) {
    const Job *job = scope->job;
    if (!item->hit->revisited) {
        bool was_new =
            job->dest.op_type == OP_TYPE_CREATE || item->target->exclusive || item->target->start_count == 0;
        conclude(item, was_new ? OUTCOME_CREATED : OUTCOME_UPDATED);
    } else {
        /* An equal version is no proof of equal content: versions start again some time after a delete. */
        item->replaces = may_replace(job, item->target);
        conclude(item, item->replaces ? OUTCOME_PENDING : OUTCOME_UPDATED);
    }
}

static void judge_conflict(const DoubtScope *scope, BulkItem *item, const Stored *stored) {
    if (is_ours(scope, item, stored))
        claim(scope, item);
}

static void judge_stream(const DoubtScope *scope, BulkItem *item, const Stored *stored) {
    bool deletes = item->hit->operation == OPERATION_DELETE;
    item->replaces = false;
    item->backing_index = (Slice){0};
    if (!stored->index.data) {
        if (deletes)
            conclude(item, OUTCOME_DELETED);
        return;
    }
    if (!deletes && !is_ours(scope, item, stored))
        return;
    if (!deletes)
        claim(scope, item);
    item->backing_index = stored->index;
    item->if_seq_no = stored->seq_no;
    item->if_primary_term = stored->primary_term;
}

static int compare_targets(const void *a, const void *b) {
    return strcmp((*(BulkItem *const *)a)->target->name, (*(BulkItem *const *)b)->target->name);
}

static int look_up_each(const DoubtScope *scope, BulkItem **items, size_t count,
                        void (*judge)(const DoubtScope *, BulkItem *, const Stored *), Error *error) {
    if (count == 0)
        return 0;
    _cleanup_free_ Stored *stored = xcalloc(MIN(count, LOOKUP_MAX_ITEMS), sizeof *stored);
    qsort(items, count, sizeof(BulkItem *), compare_targets);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < LOOKUP_MAX_ITEMS && items[end]->target == items[first]->target)
            end++;
        int r = bulk_lookup(scope, items + first, end - first, stored, error);
        if (r < 0)
            return r;
        for (size_t i = first; i < end; i++)
            judge(scope, items[i], &stored[i - first]);
    }
    return 0;
}

int doubt_judge_conflicts(const DoubtScope *scope, BulkItem **items, size_t count, Error *error) {
    size_t unsure = 0;
    for (size_t i = 0; i < count; i++)
        if (scope->job->dest.op_type == OP_TYPE_CREATE && items[i]->target->exclusive)
            claim(scope, items[i]);
        else
            items[unsure++] = items[i];
    return look_up_each(scope, items, unsure, judge_conflict, error);
}

int doubt_search_streams(const DoubtScope *scope, BulkItem **items, size_t count, Error *error) {
    return look_up_each(scope, items, count, judge_stream, error);
}
