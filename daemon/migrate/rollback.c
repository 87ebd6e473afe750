/* Takes a cutover back. */
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/block.h"
#include "migrate/cutover_record.h"
#include "migrate/targets.h"

static int check_unwritten(Migration *migration, const json_t *record, Error *error) {
    int64_t then = json_count(json_at(record, "mark")), now = -1;
    int r = block_write_mark(migration->dest_cluster, json_at(record, "summary", "to"), &now, error);
    if (r < 0 || (now == then && now >= 0))
        return r;
    error_format(error, -EBUSY, "cannot roll back: %s",
                 now < 0 || then < 0
                     ? "the server does not tell whether the destination has taken writes since the cutover"
                     : "the destination has taken writes since the cutover, which the source lacks");
    return error_hint(error, "Pass --force to switch back without them. They stay in the destination.");
}

/* The first look spares writers a block that would end in a refusal. Only the second, behind it, is sure. */
static int hold_destination(Migration *migration, json_t *record, Error *error) {
    json_auto_t *held = NULL;
    int r = check_unwritten(migration, record, error);
    if (r < 0 ||
        (r = block_find_open(migration->dest_cluster, json_at(record, "summary", "to"), &held, error)) < 0)
        return r;
    json_object_set(record, "held", held);
    if ((r = record_enter(migration, record, STAGE_RETURNING, error)) < 0 ||
        (r = block_set(migration->dest_cluster, held, error)) < 0)
        return r;
    return check_unwritten(migration, record, error);
}

static int switch_back(Migration *migration, json_t *record, bool force, Error *error) {
    int r = force ? record_enter(migration, record, STAGE_RETURNING, error)
                  : hold_destination(migration, record, error);
    if (r < 0 || (r = aliases_apply(migration->dest_cluster, json_at(record, "undo"), error)) < 0)
        return r;
    return record_complete(migration, record, error);
}

static int roll_back(Migration *migration, json_t *record, bool force, Error *error) {
    int r = record_settle(migration, record, error);
    if (r < 0 || record_is(record, STAGE_ROLLED_BACK))
        return r;
    if (!record_is(record, STAGE_SWITCHED))
        return error_set(error, -EINVAL, "the job has not cut over, so there is nothing to roll back");

    bool standing = false;
    if ((r = aliases_applied(migration, json_at(record, "actions"), &standing, error)) < 0)
        return r;
    if (!standing) {
        error_format(error, -EBUSY, "cannot roll back: the aliases have been moved since the cutover");
        return error_hint(error, "Roll back the later job first, or move them yourself and set "
                                 "\"index.blocks.write\" to false on the source.");
    }
    if (switch_back(migration, record, force, error) >= 0)
        return 0;

    Error cause = *error;
    if ((r = record_settle(migration, record, error)) < 0 || record_is(record, STAGE_ROLLED_BACK))
        return r;
    *error = cause;
    return cause.code;
}

int migration_rollback(Migration *migration, bool force, Error *error) {
    if (!job_has_cutover(migration->job))
        return error_set(error, -EINVAL, "the job has no \"cutover\", so there is nothing to roll back");
    json_auto_t *record = NULL;
    int r = record_load(migration, &record, error);
    if (r < 0 || (r = migration_open_clusters(migration, error)) < 0 ||
        (r = roll_back(migration, record, force, error)) < 0)
        return r;
    /* A second cutover would otherwise send its changes through the pipelines. */
    return targets_reopen(migration->targets, error);
}
