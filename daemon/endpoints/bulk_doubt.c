/* A stored document is the job's own if it is newer than the job. */
#include "endpoints/bulk_doubt.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "endpoints/bulk_lookup.h"
#include "endpoints/bulk_rollover.h"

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

static bool began_empty(const Target *target) {
    return target->exclusive || (target->start_count == 0 && !target->start_seq_nos);
}

static bool is_newer_than_job(const Target *target, const Stored *stored) {
    if (began_empty(target))
        return true;
    /* Of an alias only later indices are searched. A stream's are numbered in name order. */
    if (!slice_equal(stored->index, slice_of(target->index)))
        return !target->data_stream || strverscmp(stored->index.data, target->index) > 0;
    if (!target->start_seq_nos)
        return stored->same_body;
    return stored->shard >= 0 && (size_t)stored->shard < target->shards &&
           stored->seq_no > target->start_seq_nos[stored->shard];
}

static bool conflict_is_ours(const DoubtScope *scope, const BulkItem *item, const Stored *stored) {
    bool versioned = bulk_item_is_versioned(item, &scope->job->dest);
    if (!stored->index.data) /* too new for a search to see, or the marker of a newer delete */
        return !versioned || item->target->exclusive;
    return (!versioned || stored->version == item->hit->version) && is_newer_than_job(item->target, stored);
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

/* Some items of one target, and room for what it holds under their ids. */
typedef struct Group {
    BulkItem **items;
    size_t count;
    const Target *target;
    Rollover rollover;
    Stored *stored;
} Group;

static int look_up(const DoubtScope *scope, const Group *group, Error *error) {
    return bulk_lookup(scope, group->rollover.names, group->items, group->count, group->stored, error);
}

/* Counted as the job's own, somebody else's document would pass for a copy, or be overwritten by one. */
static void leave_in_conflict(const DoubtScope *scope, Hit *hit) {
    Failure failure = *hit->failure;
    failure.reason = "the destination already has the document, and the account may not search it to see "
                     "whether the job wrote it earlier";
    hit_fail(hit, scope->arena, OUTCOME_CONFLICT, &failure);
}

static int judge_group(const DoubtScope *scope, const Group *group, Error *error) {
    int r = look_up(scope, group, error);
    for (size_t i = 0; r >= 0 && i < group->count; i++) {
        BulkItem *item = group->items[i];
        if (r == 0 && !began_empty(group->target))
            leave_in_conflict(scope, item->hit);
        else if (conflict_is_ours(scope, item, &group->stored[i]))
            claim(scope, item);
    }
    return r;
}

static void direct_to_copy(const DoubtScope *scope, BulkItem *item, const Stored *stored) {
    bool deletes = item->hit->operation == OPERATION_DELETE;
    if (!stored->index.data) {
        if (deletes && item->target->data_stream) /* which would refuse it */
            conclude(item, OUTCOME_DELETED);
        return;
    }
    if (!deletes && scope->job->dest.op_type == OP_TYPE_CREATE) {
        if (!is_newer_than_job(item->target, stored))
            return;
        claim(scope, item);
    }
    item->index = stored->index;
    item->if_seq_no = stored->seq_no;
    item->if_primary_term = stored->primary_term;
}

static int locate_group(const DoubtScope *scope, const Group *group, Error *error) {
    const Rollover *rollover = &group->rollover;
    int r = group->target->data_stream || rollover->happened ? look_up(scope, group, error) : 0;
    for (size_t i = 0; r >= 0 && i < group->count; i++) {
        BulkItem *item = group->items[i];
        Slice routing = bulk_item_routing(item);
        if (routing.size > 0 && rollover->routing.data && !slice_equal(routing, rollover->routing))
            continue; /* the alias refuses it */

        /* By the index's own name, since the alias may roll over before the request arrives. */
        item->index = rollover->writer;
        item->alias_routing = rollover->routing;
        item->replaces &= !group->target->data_stream;
        if (r > 0)
            direct_to_copy(scope, item, &group->stored[i]);
    }
    return r;
}

static int compare_targets(const void *a, const void *b) {
    return strcmp((*(BulkItem *const *)a)->target->name, (*(BulkItem *const *)b)->target->name);
}

static int visit_groups(const DoubtScope *scope, BulkItem **items, size_t count,
                        int (*visit)(const DoubtScope *, const Group *, Error *), Error *error) {
    if (count == 0)
        return 0;
    _cleanup_free_ Stored *stored = xcalloc(MIN(count, LOOKUP_MAX_ITEMS), sizeof *stored);
    qsort(items, count, sizeof(BulkItem *), compare_targets);
    int r = 0;
    for (size_t first = 0, end = 0; r >= 0 && first < count; first = end) {
        const Target *target = items[first]->target;
        while (end < count && end - first < LOOKUP_MAX_ITEMS && items[end]->target == target)
            end++;
        Group group = {.items = items + first, .count = end - first, .target = target, .stored = stored};
        r = rollover_find(scope->cluster, target, scope->arena, &group.rollover, error);
        if (r >= 0)
            r = visit(scope, &group, error);
        rollover_done(&group.rollover);
    }
    return r;
}

static bool may_have_met_itself(const BulkItem *item, const JobDest *dest) {
    bool guarded = !item->replaces && (dest->op_type == OP_TYPE_CREATE || bulk_item_is_versioned(item, dest));
    return item->hit->outcome == OUTCOME_CONFLICT && item->hit->operation == OPERATION_WRITE && guarded &&
           bulk_item_in_doubt(item);
}

int doubt_judge_conflicts(const DoubtScope *scope, BulkItem **sent, size_t count, Error *error) {
    const JobDest *dest = &scope->job->dest;
    size_t unsure = 0;
    for (size_t i = 0; i < count; i++) {
        if (!may_have_met_itself(sent[i], dest))
            continue;
        if (dest->op_type == OP_TYPE_CREATE && sent[i]->target->exclusive)
            claim(scope, sent[i]);
        else
            sent[unsure++] = sent[i];
    }
    return visit_groups(scope, sent, unsure, judge_group, error);
}

int doubt_locate_copies(const DoubtScope *scope, BulkItem *items, size_t count, Error *error) {
    _cleanup_free_ BulkItem **unsure = NULL;
    size_t found = 0, capacity = 0;
    for (BulkItem *item = items; item < items + count; item++) {
        if (item->pending && (bulk_item_in_doubt(item) || item->hit->operation == OPERATION_DELETE) &&
            target_may_roll_over(item->target)) {
            GROW(unsure, capacity, found + 1);
            unsure[found++] = item;
        }
    }
    return visit_groups(scope, unsure, found, locate_group, error);
}
