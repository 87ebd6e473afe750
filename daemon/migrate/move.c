/* Which alias goes from which index to which, and the guards on that. */
#include "migrate/move.h"

#include "base/compare.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/targets.h"

#define WRITE_INDEX "is_write_index"

static int refuse(Error *error, const char *hint) {
    error_prefix(error, "cannot cut over");
    return error_hint(error, "%s", hint);
}
#define REFUSE(error, hint, ...) (error_format(error, -EINVAL, __VA_ARGS__), refuse(error, hint))

void move_done(Move *move) {
    json_decref(move->actions);
    json_decref(move->undo);
    json_decref(move->replaced);
    *move = (Move){0};
}

static json_t *adding(const char *alias, const char *index, json_t *properties) {
    json_t *action = json_pack("{s:s,s:s}", "index", index, "alias", alias);
    json_object_update(action, properties);
    return json_pack("{s:o}", "add", action);
}

static json_t *removing(const Cluster *cluster, const char *alias, const char *index) {
    return json_pack("{s:{s:s,s:s,s:o*}}", "remove", "index", index, "alias", alias, "must_exist",
                     cluster_can(cluster)->must_exist ? json_true() : NULL);
}

/* A new array of the indices that a source's documents go to, as far as they are known. */
static json_t *destinations_of(Migration *migration, const char *source) {
    _cleanup_(arena_done) Arena arena = {0};
    Slice name = chain_default_index(migration->chain, slice_of(source), &arena);
    if (!name.data || chain_traits(migration->chain)->changes_index)
        return targets_indices(migration->targets);
    const Target *target = targets_known(migration->targets, name);
    return target ? json_pack("[s]", target->index) : json_pack("[s%]", name.data, name.size);
}

/* Gives an index the alias as one more of its sources had it. */
static int inherit(json_t *heirs, const char *alias, const char *index, json_t *properties, Error *error) {
    json_auto_t *merged = json_copy(properties);
    json_auto_t *earlier = json_copy(json_at(heirs, index));
    if (earlier) {
        json_t *writes =
            json_is_true(json_at(earlier, WRITE_INDEX)) ? json_true() : json_at(properties, WRITE_INDEX);
        json_object_del(merged, WRITE_INDEX);
        json_object_del(earlier, WRITE_INDEX);
        if (!json_equal(merged, earlier))
            return REFUSE(error, "Make them alike, or give the sources different destinations.",
                          "alias \"%s\" has different filters or routing on the sources of \"%s\"", alias,
                          index);
        json_object_set(merged, WRITE_INDEX, writes);
    }
    json_object_set(heirs, index, merged);
    return 0;
}

/* `models` are the sources that have the alias. Without any, every destination gets it as `fallback` is. */
static int find_heirs(Migration *migration, const char *alias, const json_t *models, json_t *fallback,
                      json_t *heirs, Error *error) {
    for (size_t i = 0; i < migration->sources->count; i++) {
        const char *source = migration->sources->items[i].name;
        json_t *properties = json_object_size(models) > 0 ? json_at(models, source) : fallback;
        json_auto_t *destinations = properties ? destinations_of(migration, source) : NULL;
        for (size_t k = 0; k < json_array_size(destinations); k++) {
            int r =
                inherit(heirs, alias, json_string_value(json_array_get(destinations, k)), properties, error);
            if (r < 0)
                return r;
        }
    }

    size_t writers = 0;
    const char *index;
    json_t *properties;
    json_object_foreach (heirs, index, properties)
        writers += json_is_true(json_at(properties, WRITE_INDEX));
    if (writers > 1)
        return REFUSE(error, "Leave this alias out of \"cutover.alias\", and move it yourself.",
                      "alias \"%s\" has a write index, whose documents went to several indices", alias);
    if (json_at(heirs, alias))
        return REFUSE(error, "Give the new index a name of its own.",
                      "\"%s\" is both the alias and the destination", alias);
    return 0;
}

static json_t *among_sources(const Migration *migration, const json_t *holders) {
    json_t *models = json_object();
    for (size_t i = 0; i < migration->sources->count; i++)
        json_object_set(models, migration->sources->items[i].name,
                        json_at(holders, migration->sources->items[i].name));
    return models;
}

static int check_replaceable(Migration *migration, const char *name, const json_t *holders, Error *error) {
    if (!cluster_same(migration->source_cluster, migration->dest_cluster) ||
        !indices_find(migration->sources, slice_of(name)))
        return REFUSE(error, "Choose another alias, or remove that index yourself.",
                      "\"%s\" is an index, and none that the job copies", name);
    if (!migration->job->cutover.replace_index)
        return REFUSE(error,
                      "Set \"cutover.replace_index\" to have it cloned and then replaced by the alias.",
                      "\"%s\" is an index, which an alias of that name would delete", name);
    if (!cluster_can(migration->dest_cluster)->clone || migration->job->cutover.block_source == CHOICE_NO)
        return REFUSE(error, "It takes a server that can clone an index, and \"block_source\".",
                      "\"%s\" cannot be cloned", name);

    json_auto_t *names = json_pack("[s]", name);
    json_auto_t *reply = NULL;
    int r = admin_request(migration->dest_cluster, "GET", names, "/_alias", NULL, &reply, error);
    const char *alias;
    json_t *properties;
    json_object_foreach (json_at(reply, name, "aliases"), alias, properties)
        if (!json_at(holders, alias))
            return REFUSE(error, "Add it to \"cutover.alias\".",
                          "alias \"%s\" would vanish with index \"%s\"", alias, name);
    return r;
}

/* For a name that is no alias yet. */
static int plan_new_name(Migration *migration, const char *alias, const json_t *holders, Move *move,
                         Error *error) {
    _cleanup_(survey_done) Survey survey = {0};
    int r = survey_name(migration->dest_cluster, alias, &survey, error);
    if (r < 0 || survey.kind == KIND_MISSING || survey.kind == KIND_SECRET)
        return r;
    if (survey.streamed)
        return REFUSE(error, "Choose another alias.", "\"%s\" is a data stream", alias);
    if ((r = check_replaceable(migration, alias, holders, error)) < 0)
        return r;
    json_array_append_new(move->replaced, json_string(alias));
    json_array_append_new(move->actions, json_pack("{s:{s:s}}", "remove_index", "index", alias));
    return 0;
}

static bool lists(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

static void add_actions(Cluster *cluster, const char *alias, json_t *holders, json_t *leavers, json_t *heirs,
                        Move *move) {
    const char *index;
    json_t *properties;
    json_object_foreach (leavers, index, properties) {
        if (json_at(heirs, index))
            continue;
        if (!lists(move->replaced, index))
            json_array_append_new(move->actions, removing(cluster, alias, index));
        json_array_append_new(move->undo, adding(alias, index, properties));
    }
    json_object_foreach (heirs, index, properties) {
        json_t *before = json_at(holders, index);
        json_array_append_new(move->actions, adding(alias, index, properties));
        json_array_append_new(move->undo,
                              before ? adding(alias, index, before) : removing(cluster, alias, index));
    }
}

/* An alias leaves the sources and stays on other indices. One that is on no source leaves wherever it is. */
static int plan_alias(Migration *migration, const char *alias, json_t *holders, const json_t *source_holders,
                      Move *move, Error *error) {
    json_auto_t *models = among_sources(migration, source_holders);
    bool on_source =
        lists(move->replaced, alias) ||
        (json_object_size(models) > 0 && cluster_same(migration->source_cluster, migration->dest_cluster));
    json_auto_t *fallback = json_object_size(holders) > 0
                                ? json_copy(json_object_iter_value(json_object_iter(holders)))
                                : json_object();
    if (json_is_false(json_at(fallback, WRITE_INDEX)))
        json_object_del(fallback, WRITE_INDEX);
    json_auto_t *heirs = json_object();
    int r = find_heirs(migration, alias, models, fallback, heirs, error);
    if (r < 0)
        return r;
    if (lists(move->replaced, alias))
        json_array_append_new(move->undo, adding(alias, alias, NULL));
    add_actions(migration->dest_cluster, alias, holders, on_source ? models : holders, heirs, move);
    move->block_source |= on_source;
    return 0;
}

static int check_sources(const Migration *migration, Error *error) {
    if (migration->sources->opaque || migration->sources->count == 0)
        return REFUSE(error, "Check \"source.index\", and that the account may view the indices' metadata.",
                      "the source resolves to no index");
    for (size_t i = 0; i < migration->sources->count; i++)
        if (text_starts(migration->sources->items[i].name, ".ds-"))
            return REFUSE(error, "Remove \"cutover\", and point the writers at the new place yourself.",
                          "the source \"%s\" belongs to a data stream", migration->sources->items[i].name);
    return 0;
}

static int check_writable(const Cluster *cluster, json_t *names, Error *error) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_array_size(names); i++)
        r = config_check_writable(cluster_config(cluster), json_string_value(json_array_get(names, i)),
                                  error);
    json_decref(names);
    return r < 0 ? error_prefix(error, "cannot cut over") : 0;
}

static int decide_block(Migration *migration, Move *move, Error *error) {
    Choice stated = migration->job->cutover.block_source;
    if (stated == CHOICE_UNSET && !move->block_source)
        return REFUSE(
            error,
            "Set \"cutover.block_source\": true if writers move to the destination, so that none of "
            "their writes is lost, or false to leave the source in service.",
            "no alias points at the source in the destination's cluster, so the job must say whether to "
            "block the source");
    move->block_source = stated != CHOICE_NO;
    return move->block_source ? check_writable(migration->source_cluster, aliases_sources(migration), error)
                              : 0;
}

int move_plan(Migration *migration, Move *ret_move, Error *error) {
    Move *move = ret_move;
    *move = (Move){.actions = json_array(), .undo = json_array(), .replaced = json_array()};
    Cluster *cluster = migration->dest_cluster;
    json_auto_t *aliases = aliases_of_job(migration->job);
    json_auto_t *holders = NULL;
    json_auto_t *source_holders = NULL;
    int r = check_sources(migration, error);
    if (r < 0 || (r = check_writable(cluster, json_incref(aliases), error)) < 0 ||
        (r = aliases_fetch_holders(cluster, migration->job, &holders, error)) < 0)
        return r;
    if (cluster_same(migration->source_cluster, cluster))
        source_holders = json_incref(holders);
    else
        r = aliases_fetch_holders(migration->source_cluster, migration->job, &source_holders, error);

    size_t i;
    json_t *alias;
    json_array_foreach (aliases, i, alias)
        if (r == 0 && !json_at(holders, json_string_value(alias)))
            r = plan_new_name(migration, json_string_value(alias), holders, move, error);
    json_array_foreach (aliases, i, alias) {
        const char *name = json_string_value(alias);
        if (r == 0)
            r = plan_alias(migration, name, json_at(holders, name), json_at(source_holders, name), move,
                           error);
    }
    if (r < 0 || (r = check_writable(cluster, aliases_indices(move->actions, "remove"), error)) < 0)
        return r;
    return decide_block(migration, move, error);
}
