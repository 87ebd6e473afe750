#include "migrate/sources.h"

#include "base/memory.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/targets.h"

#define SOURCES_KEY "sources"

static int fetch_mappings(Migration *migration, Error *error) {
    json_auto_t *mappings = NULL;
    int r = indices_fetch_mappings(migration->source_cluster, migration->sources, &mappings, error);
    if (r < 0)
        return r == -EPERM ? 0 : r;
    if (!migration->source_mappings)
        migration->source_mappings = json_object();
    json_object_update_missing(migration->source_mappings, mappings);
    return 0;
}

int sources_record(Migration *migration, Error *error) {
    json_auto_t *sources = migration->sources ? indices_to_json(migration->sources) : NULL;
    return state_put(migration->state, SOURCES_KEY, sources, error);
}

static bool is_named(const JobSource *source, const char *index) {
    for (size_t i = 0; i < source->indices.count; i++)
        if (strcmp(source->indices.items[i], index) == 0)
            return true;
    return false;
}

int sources_find_deleted(Migration *migration, Error *error) {
    if (migration->sources->opaque)
        return 0;
    json_auto_t *names = aliases_sources(migration);
    json_auto_t *reply = NULL;
    int r = admin_request(migration->source_cluster, "GET", names,
                          "/_settings?flat_settings=true&ignore_unavailable=true", NULL, &reply, error);
    if (r < 0)
        return admin_unavailable(r) ? 0 : r;
    for (size_t i = 0; r == 0 && i < migration->sources->count; i++) {
        IndexInfo *index = &migration->sources->items[i];
        const json_t *settings = json_at(reply, index->name, "settings");
        r = indices_check_uuid(index, json_text_at(settings, "index.uuid"), error);
        /* Servers also pass over an index whose settings the account may not see. */
        if (settings || !index->settings || is_named(&migration->job->source, index->name))
            continue;
        index->deleted = true;
        migration_note(migration, "source index \"%s\" has been deleted; its copies stay", index->name);
    }
    return r;
}

int sources_find(Migration *migration, Error *error) {
    json_auto_t *stored = NULL;
    int r = state_get(migration->state, SOURCES_KEY, &stored, error);
    if (r < 0)
        return r;
    if (!stored)
        r = indices_resolve(migration->source_cluster, migration->job->source.expression, &migration->sources,
                            error);
    else if ((r = indices_from_json(stored, &migration->sources, error)) == 0)
        r = sources_find_deleted(migration, error);
    if (r == -ENOENT)
        return error_hint(error,
                          "Check \"source.index\" and the source cluster; _cat/indices lists the names.");
    return r < 0 ? r : fetch_mappings(migration, error);
}

static bool is_target(Migration *migration, const char *index) {
    if (!cluster_same(migration->source_cluster, migration->dest_cluster))
        return false;
    for (size_t i = 0; i < targets_count(migration->targets); i++)
        if (strcmp(targets_get(migration->targets, i)->index, index) == 0)
            return true;
    return false;
}

int sources_find_new(Migration *migration, Error *error) {
    const JobSource *source = &migration->job->source;
    bool all_concrete = true;
    for (size_t i = 0; i < source->indices.count; i++)
        all_concrete &= indices_find(migration->sources, slice_of(source->indices.items[i])) != NULL;
    if (all_concrete || migration->sources->opaque)
        return 0;

    _cleanup_(indices_freep) IndexList *now = NULL;
    int r = indices_resolve(migration->source_cluster, source->expression, &now, error);
    IndexList *known = migration->sources;
    size_t before = known->count;
    for (size_t i = 0; r == 0 && !now->opaque && i < now->count; i++) {
        IndexInfo *index = &now->items[i];
        IndexInfo *earlier = (IndexInfo *)indices_find(known, slice_of(index->name));
        if (earlier)
            earlier->deleted = false; /* reading it shows whether it is another of that name */
        if (earlier || is_target(migration, index->name))
            continue;
        migration_note(migration, "index \"%s\" has joined the source and is copied too", index->name);
        /* At the end, so that every part keeps its number. */
        known->items = xreallocarray(known->items, known->count + 1, sizeof *known->items);
        known->items[known->count++] = *index;
        *index = (IndexInfo){0};
    }
    if (r < 0 || known->count == before)
        return r;
    migration->ledger->rules.may_collide = true;
    if ((r = sources_find_deleted(migration, error)) == 0)
        r = fetch_mappings(migration, error);
    return r < 0 ? r : sources_record(migration, error);
}
