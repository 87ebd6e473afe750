/* Recording the stages of a cutover, and bringing each to an end. */
#include "migrate/cutover_record.h"

#include "base/clock.h"
#include "base/compare.h"
#include "base/stop.h"
#include "cluster/admin.h"
#include "migrate/aliases.h"
#include "migrate/block.h"
#include "migrate/targets.h"

#define RECORD_KEY "cutover"

int record_load(Migration *migration, json_t **ret_record, Error *error) {
    int r = state_get(migration->state, RECORD_KEY, ret_record, error);
    if (r == 0 && !*ret_record)
        *ret_record = json_object();
    return r;
}

bool record_is(const json_t *record, const char *stage) {
    return text_equal(json_text_at(record, "stage"), stage);
}

int record_enter(Migration *migration, json_t *record, const char *stage, Error *error) {
    json_object_set_new(record, "stage", json_string(stage));
    return state_record(migration->state, RECORD_KEY, record, error);
}

static int conclude(Migration *migration, json_t *record, const char *stage, Error *error) {
    json_t *summary = json_ensure_object(record, "summary");
    int64_t now = clock_epoch_ms();
    bool blocked = json_array_size(json_at(record, "blocked")) > 0;
    if (!record_is(record, STAGE_RETURNING))
        json_object_set_new(summary, "blocked_millis",
                            json_integer(blocked ? now - json_count(json_at(record, "since")) : 0));
    json_object_set_new(summary, "source_blocked",
                        json_boolean(blocked && text_equal(stage, STAGE_SWITCHED)));
    json_object_set_new(summary, "state", json_string(stage));
    json_object_set_new(summary, "at", json_integer(now));
    int r = migration_report(migration, "cutover", json_deep_copy(summary), error);
    return r < 0 ? r : record_enter(migration, record, stage, error);
}

static json_t *backups_of(const json_t *record) {
    json_t *clones = json_array();
    const char *index;
    json_t *clone;
    json_object_foreach (json_at(record, "backups"), index, clone)
        json_array_append(clones, clone);
    return clones;
}

static int abandon(Migration *migration, json_t *record, Error *error) {
    json_auto_t *backups = backups_of(record);
    int r = block_lift(migration->source_cluster, json_at(record, "blocked"), error);
    if (r < 0 || (r = admin_request(migration->dest_cluster, "DELETE", backups, "?ignore_unavailable=true",
                                    NULL, NULL, error)) < 0)
        return r;
    if (record_is(record, STAGE_SWITCHING) && (r = targets_reopen(migration->targets, error)) < 0)
        return r;
    json_object_del(json_at(record, "summary"), "backups");
    return conclude(migration, record, STAGE_ABANDONED, error);
}

static int end_return(Migration *migration, json_t *record, bool returned, Error *error) {
    int r = 0;
    if (returned) {
        json_auto_t *serving = backups_of(record);
        json_array_extend(serving, json_at(record, "blocked"));
        /* A replaced index's name is now an alias of its clone, so the block goes under either. */
        r = block_lift(migration->source_cluster, serving, error);
    }
    if (r < 0 || (r = block_lift(migration->dest_cluster, json_at(record, "held"), error)) < 0)
        return r;
    json_object_del(record, "held");
    return returned ? conclude(migration, record, STAGE_ROLLED_BACK, error)
                    : record_enter(migration, record, STAGE_SWITCHED, error);
}

int record_complete(Migration *migration, json_t *record, Error *error) {
    return record_is(record, STAGE_RETURNING) ? end_return(migration, record, true, error)
                                              : conclude(migration, record, STAGE_SWITCHED, error);
}

static int settle(Migration *migration, json_t *record, Error *error) {
    bool returning = record_is(record, STAGE_RETURNING), moved = false;
    bool only_blocked = record_is(record, STAGE_BLOCKING);
    if (!only_blocked && !returning && !record_is(record, STAGE_SWITCHING))
        return 0;
    if (!migration->source_cluster ||
        (!migration->dest_cluster && (!only_blocked || json_at(record, "backups"))))
        return error_set(error, -ENOTCONN, "a cluster was not reached");
    if (only_blocked)
        return abandon(migration, record, error);
    int r = aliases_applied(migration, json_at(record, returning ? "undo" : "actions"), &moved, error);
    if (r < 0)
        return r;
    if (moved)
        return record_complete(migration, record, error);
    return returning ? end_return(migration, record, false, error) : abandon(migration, record, error);
}

int record_settle(Migration *migration, json_t *record, Error *error) {
    const Stop *stop = stop_attach(NULL);
    int r = settle(migration, record, error);
    stop_attach(stop);
    if (r >= 0)
        return 0;
    error_prefix(error, "could not settle the cutover, so writes may still be blocked");
    return error_hint(
        error, "Resume the job once the cluster answers. By hand: see where the aliases point, and set "
               "\"index.blocks.write\" to false on those indices.");
}
