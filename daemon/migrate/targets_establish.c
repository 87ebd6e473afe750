/* Takes targets from a name to a place that may be written to. Each step handles all of them together, so
 * that hundreds cost few more requests than their creation does. */
#include "base/memory.h"
#include "cluster/admin.h"
#include "job/job.h"
#include "migrate/mapping.h"
#include "migrate/suggested.h"
#include "migrate/targets_table.h"
#include "migrate/tuning.h"

typedef struct Group {
    Targets *targets;
    Entry **entries;
    size_t count;
    json_t *made; /* {NAME: true} for those created just now, which need no measuring and no tuning */
} Group;

/* Where the account may not look, creating is the one way to keep the server from guessing the mapping.
 * Returns 1 if it made the index, which is then known to be empty. */
static int create_unseen(Targets *targets, Entry *entry, const json_t *origins, Error *error) {
    _cleanup_(blueprint_done) Blueprint blueprint = {0};
    if (targets->migration->job->require_alias ||
        blueprint_make(targets->migration, NULL, entry->name, origins, &blueprint, error) < 0)
        return 0;
    _cleanup_free_ char *name = url_encode(entry->name);
    Cluster *cluster = targets->migration->dest_cluster;
    json_auto_t *body = json_pack("{s:O,s:o}", "settings", blueprint.settings, "mappings",
                                  blueprint_mappings(&blueprint, cluster_version(cluster)));
    int r = cluster_json(cluster, "PUT", body, NULL, error, "/%s", name);
    return r == 0 ? 1 : admin_unavailable(r) ? 0 : r;
}

static int create_missing(Group *group, const json_t *wanted, Error *error) {
    /* A write waits for its shard anyway. Of many indices, some may get none before they are counted. */
    bool eager = !chain_traits(group->targets->migration->chain)->changes_index;
    for (size_t i = 0; i < group->count; i++) {
        Entry *entry = group->entries[i];
        const json_t *origins = json_at(wanted, entry->name);
        _cleanup_(blueprint_done) Blueprint blueprint = {0};
        int r = entry_check(group->targets, entry, origins, &blueprint, error);
        if (r == 0 && entry->survey.kind == KIND_SECRET)
            r = create_unseen(group->targets, entry, origins, error);
        if (r == 0 && entry->survey.kind == KIND_MISSING)
            r = entry_create(group->targets, entry, origins, &blueprint, eager && i + 1 == group->count,
                             error);
        if (r < 0)
            return r;
        if (r > 0)
            json_object_set_new(group->made, entry->name, json_true());
        if (entry->survey.kind == KIND_MISSING)
            survey_done(&entry->survey);
    }
    return 0;
}

static bool is_unwritten(const json_t *seq_nos) {
    for (size_t i = 0; i < json_array_size(seq_nos); i++)
        if (json_count(json_array_get(seq_nos, i)) >= 0)
            return false;
    return seq_nos != NULL;
}

/* Leaves `count` unset where the account may not ask. */
static int count_documents(Cluster *cluster, Entry *entry, Error *error) {
    json_auto_t *reply = NULL;
    _cleanup_free_ char *name = url_encode(entry->survey.streamed ? entry->name : entry->survey.index);
    int r = cluster_json(cluster, "GET", NULL, &reply, error, "/%s/_count", name);
    if (r == 0 && json_count(json_at(reply, "_shards", "failed")) == 0)
        json_object_set(entry->record, "count", json_at(reply, "count"));
    return r == -EPERM || r == -ENOENT ? 0 : r;
}

static int measure(Group *group, Error *error) {
    Cluster *cluster = group->targets->migration->dest_cluster;
    json_auto_t *indices = json_array();
    for (size_t i = 0; i < group->count; i++)
        if (!json_at(group->made, group->entries[i]->name))
            json_array_append_new(indices, json_string(group->entries[i]->survey.index));
    json_auto_t *seq_nos = NULL;
    int r = survey_seq_nos(cluster, indices, &seq_nos, error);

    /* Only an index that looks empty needs a refresh to tell, and one in use is spared it. */
    json_auto_t *doubtful = json_array();
    for (size_t i = 0; r == 0 && i < group->count; i++) {
        Entry *entry = group->entries[i];
        json_t *highest = json_at(seq_nos, entry->survey.index);
        if (json_at(group->made, entry->name) || (is_unwritten(highest) && !entry->survey.streamed)) {
            json_object_set_new(entry->record, "count", json_integer(0));
            continue;
        }
        json_object_set(entry->record, "seq_nos", highest);
        r = count_documents(cluster, entry, error);
        if (json_count(json_at(entry->record, "count")) == 0) {
            json_object_del(entry->record, "count");
            json_array_append_new(doubtful, json_string(entry->name));
        }
    }
    if (r == 0 && cluster_can(cluster)->index_admin)
        r = admin_request(cluster, "POST", doubtful, "/_refresh?ignore_unavailable=true", NULL, NULL, error);
    r = r == -EPERM ? 0 : r;
    for (size_t i = 0; r == 0 && i < group->count; i++)
        if (!json_at(group->entries[i]->record, "count"))
            r = count_documents(cluster, group->entries[i], error);
    return r;
}

/* The type that an index already has, or else the one that its first document will give it. */
static json_t *type_of(const Migration *migration, const Survey *survey) {
    const Features *can = cluster_can(migration->dest_cluster);
    if (!can->typed)
        return NULL;
    json_auto_t *types = mapping_types(survey->mappings);
    json_object_del(types, "_default_");
    const char *own =
        json_object_size(survey->mappings) > 0 ? json_object_iter_key(json_object_iter(types)) : NULL;
    return json_string(migration->job->dest.type ?: own ?: can->default_type);
}

static int describe(Group *group, Entry *entry, json_t *tunable, Error *error) {
    Targets *targets = group->targets;
    const Survey *survey = &entry->survey;
    json_t *record = entry->record, *count = json_at(record, "count");
    if (survey->kind == KIND_MISSING)
        return error_set(error, -ESTALE, "the destination \"%s\" vanished as it was created", entry->name);

    bool vacant = count && json_count(count) == 0 && !survey->aliased &&
                  (survey->kind == KIND_INDEX || survey->kind == KIND_DATA_STREAM);
    json_object_set_new(record, "index", json_string(survey->index));
    json_object_set_new(record, "uuid", survey->kind == KIND_INDEX ? json_string(survey_uuid(survey)) : NULL);
    json_object_set_new(record, "type", type_of(targets->migration, survey));
    json_object_set_new(record, "data_stream", json_boolean(survey->streamed));
    json_object_set_new(record, "vacant", json_boolean(vacant));
    json_object_set(record, "created_ms", json_at(survey->settings, "index.creation_date"));
    json_object_set(record, "shards", json_at(survey->settings, "index.number_of_shards"));
    if (vacant && !survey->streamed && targets_may_tune(targets) && !json_at(group->made, entry->name))
        json_object_set(tunable, survey->index, survey->settings);
    int r =
        suggested_put(targets->migration, entry->name, json_text_at(record, "type"), &entry->survey, error);
    return r < 0 ? r : entry_save(targets, entry, error);
}

static int establish(Group *group, const json_t *wanted, Error *error) {
    Targets *targets = group->targets;
    json_auto_t *names = json_keys(wanted);
    int r = targets_survey(targets, names, error);
    if (r < 0 || (r = create_missing(group, wanted, error)) < 0 ||
        (r = targets_survey(targets, names, error)) < 0 || (r = measure(group, error)) < 0)
        return r;

    json_auto_t *tunable = json_object();
    for (size_t i = 0; r == 0 && i < group->count; i++)
        r = describe(group, group->entries[i], tunable, error);
    if (r < 0 || (r = tuning_apply(targets->migration, tunable, error)) < 0 ||
        (r = state_commit(targets->migration->state, error)) < 0)
        return r;
    for (size_t i = 0; i < group->count; i++)
        entry_publish(targets, group->entries[i]);
    return 0;
}

int targets_establish(Targets *targets, const json_t *wanted, Error *error) {
    if (json_object_size(wanted) == 0)
        return 0;
    _cleanup_free_ Entry **entries = xcalloc(json_object_size(wanted), sizeof(Entry *));
    json_auto_t *made = json_object();
    Group group = {.targets = targets, .entries = entries, .made = made};
    const char *name;
    json_t *origins;
    json_object_foreach ((json_t *)wanted, name, origins)
        entries[group.count++] = targets_entry(targets, slice_of(name));
    return establish(&group, wanted, error);
}
