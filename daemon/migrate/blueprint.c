/* Deciding a new index's mappings and settings. From the bottom up, the layers are the source's, a matching
 * template's and the job's; a job that asks for the source's by name puts them above the template's. */
#include "migrate/blueprint.h"

#include "base/compare.h"
#include "base/memory.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"
#include "migrate/suggested.h"

void blueprint_done(Blueprint *blueprint) {
    template_done(&blueprint->template);
    json_decref(blueprint->types);
    json_decref(blueprint->settings);
    json_decref(blueprint->deferred);
    *blueprint = (Blueprint){0};
}

json_t *origins_all(const Migration *migration) {
    /* In the list's order and not the server's, since the first source gives a merged index its settings. */
    json_t *origins = json_object();
    for (size_t i = 0; migration->sources && i < migration->sources->count; i++)
        if (json_at(migration->source_mappings, migration->sources->items[i].name))
            json_object_set_new(origins, migration->sources->items[i].name, json_null());
    const char *index;
    json_t *mappings;
    json_object_foreach (migration->source_mappings, index, mappings)
        json_object_set_new(origins, index, json_null());
    return origins;
}

json_t *origins_of_hit(const Migration *migration, const Hit *hit) {
    const Address *from = &hit->from;
    /* Hosts that share a job create a target from whichever document each meets first. */
    if (migration->job->source.slice.max > 0 || !from->index.data ||
        !json_object_getn(migration->source_mappings, from->index.data, from->index.size))
        return origins_all(migration);
    bool typed = from->type.data && cluster_can(migration->source_cluster)->many_types;
    return json_pack("{s%:o}", from->index.data, from->index.size,
                     typed ? json_stringn(from->type.data, from->type.size) : json_null());
}

static json_t *parse_raw(const char *raw) {
    return raw ? json_loads(raw, 0, NULL) : NULL;
}

json_t *blueprint_job_settings(const Job *job) {
    json_auto_t *settings = parse_raw(job->dest.create.settings);
    return settings_flatten(settings);
}

static bool keeps_types_apart(const Migration *migration) {
    return cluster_can(migration->dest_cluster)->many_types && !migration->job->dest.type &&
           !chain_traits(migration->chain)->changes_identity;
}

/* Borrows the blueprint's mapping for documents of this type. */
static json_t *type_slot(const Migration *migration, Blueprint *blueprint, const char *type) {
    const Features *can = cluster_can(migration->dest_cluster);
    bool named = can->typed && type[0] != '_';
    if (named && keeps_types_apart(migration))
        return json_ensure_object(blueprint->types, type);
    if (json_object_size(blueprint->types) > 0)
        return json_object_iter_value(json_object_iter(blueprint->types));
    if (can->typed && migration->job->dest.type)
        return json_ensure_object(blueprint->types, migration->job->dest.type);
    return json_ensure_object(blueprint->types, named ? type : can->typed ? can->default_type : "_doc");
}

/* Where types stay apart, each of the job's own mappings is for its type alone. */
static void overlay_types(const Migration *migration, json_t *mapping, const char *type,
                          const json_t *types) {
    const char *name;
    json_t *over;
    json_object_foreach ((json_t *)types, name, over)
        if (name[0] == '_' || text_equal(name, type) || !keeps_types_apart(migration))
            mapping_overlay(mapping, over);
}

bool origins_read_type(const Job *job, const char *type) {
    for (size_t i = 0; i < job->source.types.count; i++)
        if (text_equal(type, job->source.types.items[i]))
            return true;
    return job->source.types.count == 0 || type[0] == '_';
}

/* What is laid over each source before they merge, so that it can settle their differences. */
typedef struct Layers {
    const Template *template; /* or NULL */
    json_t *types;
    json_t *settings;
} Layers;

static int add_source(Migration *migration, const char *index, const json_t *wanted, const Layers *layers,
                      Blueprint *blueprint, Error *error) {
    const Version *to = cluster_version(migration->dest_cluster);
    const IndexInfo *info = indices_find(migration->sources, slice_of(index));
    json_auto_t *settings = settings_flatten(info ? info->settings : NULL);
    json_auto_t *types = mapping_types(json_at(migration->source_mappings, index));
    const char *type;
    json_t *mapping;
    json_object_foreach (types, type, mapping) {
        if (json_is_string(wanted) ? !text_equal(type, json_string_value(wanted))
                                   : !origins_read_type(migration->job, type))
            continue;
        mapping_convert(mapping, settings, cluster_version(migration->source_cluster), to);
        if (layers->template)
            mapping_overlay(mapping, layers->template->mapping);
        overlay_types(migration, mapping, type, layers->types);
        if (mapping_merge(type_slot(migration, blueprint, type), mapping, error) < 0)
            return error_prefix(error, "the mapping of \"%s%s%s\" conflicts with one before it", index,
                                type[0] == '_' ? "" : "/", type[0] == '_' ? "" : type);
    }

    settings_convert(settings, index, to);
    json_object_update_missing_new(blueprint->deferred, settings_take_deferred(settings));
    if (layers->template)
        settings_overlay(settings, layers->template->settings);
    settings_overlay(settings, layers->settings);
    if (json_object_size(blueprint->settings) == 0)
        json_object_update(blueprint->settings, settings);
    else if (settings_merge(blueprint->settings, settings, error) < 0)
        return error_prefix(error, "the settings of \"%s\" conflict with those before it", index);
    return 0;
}

static int add_sources(Migration *migration, const json_t *origins, const Layers *layers,
                       Blueprint *blueprint, Error *error) {
    const char *index;
    json_t *wanted;
    json_object_foreach ((json_t *)origins, index, wanted) {
        if (add_source(migration, index, wanted, layers, blueprint, error) < 0) {
            error->code = -EINVAL;
            return error_hint(error,
                              "Settle it in \"dest.create.mappings\" or \"dest.create.settings\", or give "
                              "the sources different destinations.");
        }
    }
    return 0;
}

static Blueprint empty_blueprint(const char *basis) {
    return (Blueprint){
        .basis = basis, .types = json_object(), .settings = json_object(), .deferred = json_object()};
}

int blueprint_of_sources(Migration *migration, const json_t *origins, Blueprint *ret_blueprint,
                         Error *error) {
    *ret_blueprint = empty_blueprint("source");
    return add_sources(migration, origins, &(Layers){0}, ret_blueprint, error);
}

static int refuse_to_guess(const Migration *migration, const char *name, Error *error) {
    const char *cause = migration->job->source.file   ? "a file has no mappings to copy"
                        : !migration->source_mappings ? "the account may not read the source's mappings"
                        : migration->job->dest.create.mode == CREATE_EXPLICIT
                            ? "\"dest.create\" gives no mappings"
                            : "the source's mappings may not fit the transformed documents";
    error_format(error, -EINVAL, "the destination \"%s\" does not exist, and %s", name, cause);
    return error_hint(error,
                      "Create the index or an index template with mappings, or set \"dest.create\" to "
                      "%s{\"mappings\": {...}} or, to let the server guess, \"dynamic\". "
                      "\"reindexctl plan\" proposes a mapping.",
                      migration->source_mappings ? "{\"from_source\": true}, " : "");
}

/* NULL where nothing gives mappings. */
static const char *choose_basis(const Migration *migration, const Template *template) {
    const Job *job = migration->job;
    const JobCreate *create = &job->dest.create;
    bool template_maps = json_object_size(template->mapping) > 0;
    if (create->mode == CREATE_DYNAMIC)
        return "dynamic";
    if (create->mode == CREATE_EXPLICIT && create->from_source)
        return migration->source_mappings ? "source" : NULL;
    if (create->mode == CREATE_EXPLICIT && create->mappings)
        return "job";

    bool transforms =
        chain_traits(migration->chain)->changes_content || settings_run_pipeline(NULL, job->dest.pipeline);
    if (create->mode == CREATE_AUTO && migration->source_mappings && !transforms &&
        !(template->data_stream && template_maps))
        return "source";
    return template_maps ? "template" : NULL;
}

static void forget_deferred(json_t *deferred, const json_t *stated) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)stated, key, value)
        json_object_del(deferred, key);
}

static int check_readable(const char *raw, Error *error) {
    json_error_t fault;
    json_auto_t *value = raw ? json_loads(raw, 0, &fault) : NULL;
    if (value || !raw)
        return 0;
    error_format(error, -EINVAL, "could not read \"dest.create\": %s", fault.text);
    return error_hint(error, "Write a number past 64 bits as a string.");
}

static void add_suggested_types(const Migration *migration, Blueprint *blueprint) {
    json_auto_t *outcome = blueprint_outcome_mapping(blueprint);
    json_auto_t *fields = suggested_fields(migration, outcome);
    const char *type;
    json_t *mapping;
    if (fields && json_object_size(blueprint->types) == 0)
        type_slot(migration, blueprint, "_doc");
    json_object_foreach (blueprint->types, type, mapping)
        mapping_overlay(mapping, fields);
}

int blueprint_make(Migration *migration, const json_t *templates, const char *name, const json_t *origins,
                   Blueprint *ret_blueprint, Error *error) {
    const JobCreate *create = &migration->job->dest.create;
    Blueprint *blueprint = ret_blueprint;
    *blueprint = empty_blueprint(NULL);
    template_match(templates, name, &blueprint->template);
    blueprint->basis = choose_basis(migration, &blueprint->template);
    if (!blueprint->basis)
        return refuse_to_guess(migration, name, error);
    if (check_readable(create->mappings, error) < 0 || check_readable(create->settings, error) < 0)
        return error->code;
    if (blueprint->template.data_stream && create->settings) {
        error_format(error, -EINVAL,
                     "\"%s\" would be a data stream, which takes its settings from template \"%s\"", name,
                     blueprint->template.name);
        return error_hint(error, "Move \"dest.create.settings\" into the template.");
    }

    json_auto_t *mappings = parse_raw(create->mappings);
    json_auto_t *types = mappings ? mapping_types(mappings) : NULL;
    json_auto_t *settings = blueprint_job_settings(migration->job);
    if (text_equal(blueprint->basis, "source")) {
        Layers layers = {create->mode == CREATE_AUTO ? &blueprint->template : NULL, types, settings};
        int r = add_sources(migration, origins, &layers, blueprint, error);
        if (r < 0)
            return error_prefix(error, "could not create \"%s\"", name);
        forget_deferred(blueprint->deferred, layers.template ? layers.template->settings : NULL);
        forget_deferred(blueprint->deferred, settings);
    }
    const char *type;
    json_t *mapping;
    json_object_foreach (types, type, mapping)
        mapping_overlay(type_slot(migration, blueprint, type), mapping);
    add_suggested_types(migration, blueprint);
    settings_overlay(blueprint->settings, settings);
    if (blueprint->template.data_stream) {
        json_object_clear(blueprint->settings);
        json_object_clear(blueprint->deferred);
    }
    return 0;
}

json_t *blueprint_mappings(const Blueprint *blueprint, const Version *version) {
    if (version->can.typed || json_object_size(blueprint->types) == 0)
        return json_deep_copy(blueprint->types);
    return json_deep_copy(json_object_iter_value(json_object_iter(blueprint->types)));
}

json_t *blueprint_outcome_mapping(const Blueprint *blueprint) {
    json_t *outcome = json_deep_copy(blueprint->template.mapping) ?: json_object();
    const char *type;
    json_t *mapping;
    json_object_foreach (blueprint->types, type, mapping)
        mapping_overlay(outcome, mapping);
    return outcome;
}

json_t *blueprint_outcome_settings(const Blueprint *blueprint) {
    json_t *outcome = json_deep_copy(blueprint->template.settings) ?: json_object();
    json_object_update(outcome, blueprint->settings);
    return outcome;
}
