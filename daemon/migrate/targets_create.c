/* Creating a target, and widening its mapping when documents come from a further source. */
#include <xxhash.h>

#include "base/compare.h"
#include "base/lock.h"
#include "base/memory.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"
#include "migrate/targets_table.h"
#include "migrate/tuning.h"

bool targets_may_tune(const Targets *targets) {
    const Job *job = targets->migration->job;
    bool needs_replicas = job->wait_for_active_shards && !TEXT_IN(job->wait_for_active_shards, "0", "1");
    return targets->loading && job->dest.tune && !needs_replicas &&
           cluster_can(targets->migration->dest_cluster)->index_admin;
}

int targets_templates(Targets *targets, const json_t **ret_templates, Error *error) {
    LOCK_SCOPE(&targets->lore_mutex);
    int r = targets->templates
                ? 0
                : templates_fetch(targets->migration->dest_cluster, &targets->templates, error);
    *ret_templates = targets->templates;
    return r;
}

/* {HASH: true} for the mappings of the origins' types. Daily indices mostly have the same. */
static json_t *shapes_of(const Migration *migration, const json_t *origins) {
    json_t *shapes = json_object();
    const char *index, *type;
    json_t *wanted, *mapping;
    json_object_foreach ((json_t *)origins, index, wanted) {
        json_auto_t *types = mapping_types(json_at(migration->source_mappings, index));
        json_object_foreach (types, type, mapping) {
            if (json_is_string(wanted) && !text_equal(type, json_string_value(wanted)))
                continue;
            _cleanup_free_ char *text = json_dumps(mapping, JSON_SORT_KEYS | JSON_COMPACT);
            _cleanup_free_ char *hash =
                xasprintf("%016llx", (unsigned long long)XXH3_64bits(text, strlen(text)));
            json_object_set_new(shapes, hash, json_true());
        }
    }
    return shapes;
}

/* Analyzers cannot be added to an open index, and any source may yet turn out to feed this one. */
static void add_all_analysis(Targets *targets, json_t *settings) {
    const Migration *migration = targets->migration;
    Error conflict; /* It matters only if those two meet in one index, which entry_extend() notices. */
    LOCK_SCOPE(&targets->lore_mutex);
    if (!targets->analysis) {
        targets->analysis = json_object();
        for (size_t i = 0; i < migration->sources->count; i++) {
            json_auto_t *own = settings_flatten(migration->sources->items[i].settings);
            settings_convert(own, migration->sources->items[i].name,
                             cluster_version(migration->dest_cluster));
            (void)settings_merge(targets->analysis, own, &conflict);
        }
        json_object_del(targets->analysis, "index.knn");
    }
    (void)settings_merge(settings, targets->analysis, &conflict);
}

static void drop_refused_settings(Targets *targets, json_t *settings) {
    LOCK_SCOPE(&targets->lore_mutex);
    settings_overlay(settings, targets->refused_settings);
}

/* No list could name every plugin's settings, so the server's refusal says which of the source's must go. */
static bool learn_refused_settings(Targets *targets, const json_t *reply, const json_t *settings) {
    _cleanup_free_ char *text = json_dumps(reply, 0);
    json_auto_t *stated = blueprint_job_settings(targets->migration->job);
    bool learnt = false;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        _cleanup_free_ char *unknown = xasprintf("unknown setting [%s]", key);
        _cleanup_free_ char *private = xasprintf("private index setting [%s]", key);
        if (!text || json_at(stated, key) || !(strstr(text, unknown) || strstr(text, private)))
            continue;
        migration_note(targets->migration, "the destination does not take the source's setting \"%s\"", key);
        LOCK_SCOPE(&targets->lore_mutex);
        json_object_set_new(targets->refused_settings, key, json_null());
        learnt = true;
    }
    return learnt;
}

/* Returns 1, 0 if it exists, or a failure. */
static int interpret(int r, const json_t *reply, Entry *entry, Error *error) {
    const char *type = json_text_at(reply, "error", "type");
    if (r == 0 || TEXT_IN(type, "resource_already_exists_exception", "index_already_exists_exception"))
        return r == 0;
    if (!text_equal(type, "invalid_index_name_exception"))
        return r;
    entry->misnamed = true;
    return error_set(error, -EBADMSG, "the server does not take the index name");
}

static int put_index(Targets *targets, Entry *entry, const Blueprint *blueprint, const json_t *tuned,
                     bool wait, Error *error) {
    Cluster *cluster = targets->migration->dest_cluster;
    _cleanup_free_ char *name = url_encode(entry->name);
    json_auto_t *settings = json_deep_copy(blueprint->settings);
    if (json_at(entry->record, "shapes") && chain_traits(targets->migration->chain)->changes_index)
        add_all_analysis(targets, settings);
    json_object_update(settings, (json_t *)tuned);
    json_auto_t *body = json_pack("{s:O,s:o}", "settings", settings, "mappings",
                                  blueprint_mappings(blueprint, cluster_version(cluster)));
    for (;;) {
        json_auto_t *reply = NULL;
        drop_refused_settings(targets, settings);
        int r = cluster_json(cluster, "PUT", body, &reply, error, "/%s%s", name,
                             wait || !cluster_can(cluster)->index_admin ? "" : "?wait_for_active_shards=0");
        if (r != -EBADR || !learn_refused_settings(targets, reply, settings))
            return interpret(r, reply, entry, error);
    }
}

static int put_mappings(Migration *migration, const Entry *entry, const Blueprint *blueprint, Error *error) {
    Cluster *cluster = migration->dest_cluster;
    const Features *can = cluster_can(cluster);
    const char *type;
    json_t *mapping;
    int r = 0;
    json_object_foreach (blueprint->types, type, mapping) {
        const char *dest_type = !can->many_types && entry->target.type ? entry->target.type : type;
        json_auto_t *body = json_pack("{s:O*}", "properties", json_at(mapping, "properties"));
        if (r == 0 && json_object_size(body) > 0)
            r = admin_put_mapping(cluster, entry->name, can->typed ? dest_type : NULL, body, error);
    }
    return r;
}

static int put_data_stream(Targets *targets, Entry *entry, Error *error) {
    _cleanup_free_ char *name = url_encode(entry->name);
    json_auto_t *reply = NULL;
    int r =
        cluster_json(targets->migration->dest_cluster, "PUT", NULL, &reply, error, "/_data_stream/%s", name);
    return interpret(r, reply, entry, error);
}

static int count_creation(Targets *targets, Entry *entry, Error *error) {
    LOCK_SCOPE(&targets->mutex);
    if (json_at(entry->record, "created"))
        return 0;
    int r = targets_check_count(targets->migration->job, targets->created + 1, error);
    if (r == 0) {
        targets->created++;
        json_object_set_new(entry->record, "created", json_true());
    }
    return r;
}

static int record_intent(Targets *targets, Entry *entry, const json_t *origins, const Blueprint *blueprint,
                         json_t **ret_tuned, Error *error) {
    Migration *migration = targets->migration;
    const Template *template = &blueprint->template;
    int r = count_creation(targets, entry, error);
    if (r < 0)
        return r;
    /* A data stream takes no mappings with its creation, so it starts by covering none. */
    if (text_equal(blueprint->basis, "source") ||
        (template->data_stream && text_equal(blueprint->basis, "job")))
        json_object_set_new(entry->record, "shapes",
                            template->data_stream ? json_object() : shapes_of(migration, origins));
    json_object_set(entry->record, "deferred", blueprint->deferred);

    json_auto_t *settings = blueprint_outcome_settings(blueprint);
    if (targets_may_tune(targets) && !template->aliased && !template->data_stream)
        r = tuning_intend(migration, entry->name, settings, ret_tuned, error);
    if (r == 0)
        r = entry_save(targets, entry, error);
    return r < 0 ? r : state_commit(migration->state, error);
}

/* An index that somebody makes by hand after a refusal is not the job's. */
static int withdraw_intent(Targets *targets, Entry *entry, Error *error) {
    json_object_clear(entry->record);
    int r = tuning_forget(targets->migration, entry->name, error);
    if (r == 0)
        r = entry_save(targets, entry, error);
    LOCK_SCOPE(&targets->mutex);
    targets->created--;
    return r;
}

int entry_create(Targets *targets, Entry *entry, const json_t *origins, const Blueprint *blueprint, bool wait,
                 Error *error) {
    Migration *migration = targets->migration;
    json_auto_t *tuned = NULL;
    int r = record_intent(targets, entry, origins, blueprint, &tuned, error);
    if (r < 0)
        return r;
    r = blueprint->template.data_stream ? put_data_stream(targets, entry, error)
                                        : put_index(targets, entry, blueprint, tuned, wait, error);

    /* Some clusters insist on replicas. */
    if (tuned && r == -EBADR && (r = tuning_forget(migration, entry->name, error)) == 0)
        r = put_index(targets, entry, blueprint, NULL, wait, error);
    if (r != -EBADR && r != -EPERM && r != -EBADMSG)
        return r;

    Error unsaved; /* The next commit reports it. */
    (void)withdraw_intent(targets, entry, &unsaved);
    if (r == -EBADMSG)
        return r;
    error_prefix(error, "could not create \"%s\"", entry->name);
    return error_hint(
        error, "%s",
        r == -EPERM ? "Give the account the right to create the index, or create it yourself."
                    : "Mend or override it in \"dest.create\", where null removes a field or a setting.");
}

int entry_extend(Targets *targets, Entry *entry, const json_t *origins, Error *error) {
    Migration *migration = targets->migration;
    json_t *covered = json_at(entry->record, "shapes");
    json_auto_t *shapes = shapes_of(migration, origins);
    json_object_update(shapes, covered);
    if (json_object_size(covered) > 0 && json_object_size(shapes) == json_object_size(covered))
        return 0;

    const json_t *templates = NULL;
    _cleanup_(blueprint_done) Blueprint blueprint = {0};
    int r = targets_templates(targets, &templates, error);
    if (r < 0 || (r = blueprint_make(migration, templates, entry->name, origins, &blueprint, error)) < 0)
        return r;
    json_auto_t *settings = json_deep_copy(entry->survey.settings) ?: json_object();
    r = settings_merge(settings, blueprint.settings, error);
    if (r == 0)
        r = put_mappings(migration, entry, &blueprint, error);
    if (r == -EEXIST || r == -EBADR) {
        error_prefix(error, "\"%s\" conflicts with what \"%s\" already has",
                     json_object_iter_key(json_object_iter((json_t *)origins)) ?: "dest.create", entry->name);
        return error_hint(error, "Settle it in \"dest.create\", or give the sources different destinations.");
    }
    if (r < 0)
        return r;
    json_object_set(entry->record, "shapes", shapes);
    entry->sampled = true; /* Its survey is out of date. */
    return entry_save(targets, entry, error);
}
