/* What is asked of a target before anything is written to it. Nothing here changes the destination. */
#include <ctype.h>

#include "base/compare.h"
#include "base/memory.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/fit.h"
#include "migrate/mapping.h"
#include "migrate/targets_table.h"
#include "migrate/tuning.h"

#define NAME_SIZE 255

static const char *name_fault(Slice name, const Features *can) {
    if (name.size == 0 || name.size > NAME_SIZE)
        return "must have 1 to 255 bytes";
    if (strchr("_-+", name.data[0]) || slice_equal(name, SLICE(".")) || slice_equal(name, SLICE("..")))
        return "must not start with _, - or +, or be . or ..";
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (byte <= ' ' || strchr("\\/*?\"<>|,#", byte) || (byte == ':' && !can->colon_in_index_name))
            return "must hold no space, control character or any of \\ / * ? \" < > | , # :";
    }
    json_auto_t *text = json_stringn(name.data, name.size);
    return text ? NULL : "must be valid Unicode";
}

int targets_check_name(const Targets *targets, Slice name, Slice source_index, Error *error) {
    const char *fault = name_fault(name, cluster_can(targets->migration->dest_cluster));
    /* A document's value must not lead into the cluster's own indices. */
    if (!fault && name.data[0] == '.' && targets->migration->job->dest.index[0] != '.' &&
        !(source_index.size > 0 && source_index.data[0] == '.'))
        fault = "may start with a dot only where \"dest.index\" or the source's name does";
    return fault ? error_set(error, -EBADMSG, "an index name %s", fault) : 0;
}

static int blame_job(const Job *job, Error *error) {
    error_prefix(error, "%s, line %u: \"dest.index\" gives no usable name", job->name, job->dest.index_line);
    return error->code = -EINVAL;
}

static int foresee_for(Targets *targets, const char *source, json_t *foreseen, Error *error) {
    Migration *migration = targets->migration;
    _cleanup_(arena_done) Arena arena = {0};
    Slice name = chain_default_index(migration->chain, slice_of(source), &arena);
    if (!name.data)
        return 0;
    if (targets_check_name(targets, name, slice_of(source), error) < 0)
        return blame_job(migration->job, error);
    Entry *entry = targets_entry(targets, name);
    if (entry->ready)
        return 0;
    json_t *origins = json_ensure_object(foreseen, entry->name);
    if (source && json_at(migration->source_mappings, source))
        json_object_set_new(origins, source, json_null());
    return 0;
}

int targets_foresee(Targets *targets, json_t **ret_foreseen, Error *error) {
    Migration *migration = targets->migration;
    *ret_foreseen = json_object();
    if (chain_traits(migration->chain)->changes_index)
        return 0;

    json_auto_t *sources = origins_all(migration);
    for (size_t i = 0; migration->sources && !migration->sources->opaque && i < migration->sources->count;
         i++)
        json_object_set_new(sources, migration->sources->items[i].name, json_null());
    /* Wildcards that match nothing give no mapping to copy, and no document. */
    if (json_object_size(sources) == 0 && (!migration->sources || migration->sources->opaque))
        return foresee_for(targets, NULL, *ret_foreseen, error);

    const char *source;
    json_t *type;
    int r = 0;
    json_object_foreach (sources, source, type)
        if (r == 0)
            r = foresee_for(targets, source, *ret_foreseen, error);
    return r;
}

int targets_survey(Targets *targets, const json_t *names, Error *error) {
    json_auto_t *unseen = json_array();
    _cleanup_free_ Survey **surveys = xcalloc(json_array_size(names) + 1, sizeof(Survey *));
    for (size_t i = 0; i < json_array_size(names); i++) {
        Entry *entry = targets_entry(targets, slice_of(json_string_value(json_array_get(names, i))));
        if (entry->survey.kind != KIND_UNSURVEYED)
            continue;
        int r = config_check_writable(cluster_config(targets->migration->dest_cluster), entry->name, error);
        if (r < 0)
            return r;
        surveys[json_array_size(unseen)] = &entry->survey;
        json_array_append(unseen, json_array_get(names, i));
    }
    return survey_names(targets->migration->dest_cluster, unseen, surveys, error);
}

/* An index's UUID is its own in any cluster, so it also sees through two URLs for one cluster. */
static bool is_source(const Migration *migration, const Survey *survey) {
    if (!migration->sources)
        return false;
    const IndexInfo *source = indices_find(migration->sources, slice_of(survey->index));
    const char *one = cluster_uuid(migration->source_cluster), *other = cluster_uuid(migration->dest_cluster);
    if (source && source->uuid && survey_uuid(survey) && !(one && other))
        return text_equal(source->uuid, survey_uuid(survey));
    return (source || json_at(migration->source_mappings, survey->index)) &&
           cluster_same(migration->source_cluster, migration->dest_cluster);
}

static int check_stream(const Job *job, const char *name, Error *error) {
    if (job_has_cutover(job)) {
        error_format(error, -EINVAL, "cannot cut over to the data stream \"%s\"", name);
        return error_hint(error, "Remove \"cutover\", and point the writers at the stream yourself.");
    }
    if (job->dest.prune) {
        error_format(error, -EINVAL, "cannot prune the data stream \"%s\"", name);
        return error_hint(error, "Remove \"dest.prune\", or write to a new stream.");
    }
    if (job->dest.op_type == OP_TYPE_CREATE)
        return 0;
    error_format(error, -EINVAL, "the destination \"%s\" is a data stream, which only takes new documents",
                 name);
    return error_hint(error, "Set \"dest.op_type\" to \"create\".");
}

static int check_existing(const Migration *migration, const Entry *entry, Error *error) {
    const Survey *survey = &entry->survey;
    if (is_source(migration, survey)) {
        error_format(error, -EINVAL,
                     "the destination \"%s\" writes to \"%s\", an index that the job reads from", entry->name,
                     survey->index);
        return error_hint(error, "Write to another index, or leave this one out of \"source.index\".");
    }
    if (survey->streamed)
        return check_stream(migration->job, entry->name, error);
    if (TEXT_IN("true", json_text_at(survey->settings, "index.blocks.write") ?: "",
                json_text_at(survey->settings, "index.blocks.read_only") ?: "")) {
        error_format(error, -EPERM, "the destination \"%s\" is blocked for writes", survey->index);
        return error_hint(error, "Remove its \"index.blocks.write\" or \"index.blocks.read_only\" setting.");
    }
    return config_check_writable(cluster_config(migration->dest_cluster), survey->index, error);
}

static int check_missing(Targets *targets, const Entry *entry, const json_t *origins,
                         Blueprint *ret_blueprint, Error *error) {
    bool misnamed = entry->misnamed;
    for (const char *c = entry->name; *c; c++)
        misnamed |= isupper((unsigned char)*c) != 0;
    if (misnamed)
        return error_set(error, -EBADMSG, "an index name must be in lower case");

    const json_t *templates = NULL;
    int r = targets_templates(targets, &templates, error);
    if (r == 0)
        r = blueprint_make(targets->migration, templates, entry->name, origins, ret_blueprint, error);
    if (r == 0 && ret_blueprint->template.data_stream)
        r = check_stream(targets->migration->job, entry->name, error);
    return r;
}

/* Left to guess, the server would take the documents, and queries would not find them. */
static int check_required_types(const Migration *migration, const Entry *entry, const Blueprint *blueprint,
                                Error *error) {
    json_t *required = chain_traits(migration->chain)->required_types;
    if (json_object_size(required) == 0 || entry->survey.kind == KIND_SECRET)
        return 0;
    json_auto_t *mapping = blueprint ? blueprint_outcome_mapping(blueprint) : fit_mapping(&entry->survey);
    const char *name;
    json_t *wanted;
    json_object_foreach (required, name, wanted) {
        const char *type = json_string_value(wanted);
        if (text_equal(mapping_field_type(mapping_field(mapping, name)), type))
            continue;
        error_format(error, -EINVAL, "a transform needs the destination \"%s\" to map \"%s\" as \"%s\"",
                     entry->name, name, type);
        return error_hint(error, "Add that field to %s.",
                          blueprint ? "\"dest.create.mappings\"" : "the index's mappings");
    }
    return 0;
}

int entry_check(Targets *targets, Entry *entry, const json_t *origins, Blueprint *ret_blueprint,
                Error *error) {
    Migration *migration = targets->migration;
    Kind kind = entry->survey.kind;
    if (migration->job->require_alias && kind != KIND_ALIAS && kind != KIND_SECRET) {
        error_format(error, -EINVAL, "\"require_alias\" is set, but the destination \"%s\" is no alias",
                     entry->name);
        return error_hint(error, "Create the alias, or remove \"require_alias\".");
    }
    if (kind == KIND_SECRET)
        migration_note(migration, "the account may not look at the destination, so it could not be checked");
    bool missing = kind == KIND_MISSING;
    int r = missing ? check_missing(targets, entry, origins, ret_blueprint, error)
                    : check_existing(migration, entry, error);
    return r < 0 ? r : check_required_types(migration, entry, missing ? ret_blueprint : NULL, error);
}

static int show(Targets *targets, Entry *entry, const json_t *origins, bool foreseen, ProspectVisitor visit,
                void *context, Error *error) {
    _cleanup_(blueprint_done) Blueprint blueprint = {0};
    Error refusal;
    int r = entry_check(targets, entry, origins, &blueprint, &refusal);
    if (r == -EBADMSG) {
        *error = refusal;
        return foreseen ? blame_job(targets->migration->job, error) : r;
    }
    Prospect prospect = {entry->name, &entry->survey, blueprint.types ? &blueprint : NULL, origins,
                         r < 0 ? &refusal : NULL};
    return visit(context, &prospect, error);
}

/* A checkpoint counts documents that a deleted index took with it. */
static int check_unchanged(Migration *migration, const Entry *entry, Error *error) {
    const Survey *survey = &entry->survey;
    const char *uuid = json_text_at(entry->record, "uuid");
    bool replaced = uuid && survey->kind == KIND_INDEX && !text_equal(uuid, survey_uuid(survey));
    if (survey->kind != KIND_MISSING && !replaced)
        return 0;
    int r = tuning_forget(migration, entry->name, error);
    if (r < 0)
        return r;
    error_format(error, -ESTALE, "the destination \"%s\" was deleted after the job began to fill it",
                 entry->name);
    return error_hint(error, "Start again, with \"reindexctl run --fresh\" or by submitting the job anew.");
}

static int check_recorded(Targets *targets, Error *error) {
    json_auto_t *names = json_array();
    for (size_t i = 0; i < targets->ready_count; i++)
        json_array_append_new(names, json_string(targets->ready[i]->name));
    int r = targets_survey(targets, names, error);
    for (size_t i = 0; r == 0 && i < targets->ready_count; i++) {
        r = check_unchanged(targets->migration, targets->ready[i], error);
        if (r == 0)
            r = check_existing(targets->migration, targets->ready[i], error);
    }
    return r;
}

int targets_review(Targets *targets, ProspectVisitor visit, void *context, Error *error) {
    const Job *job = targets->migration->job;
    json_auto_t *foreseen = NULL;
    int r = check_recorded(targets, error);
    if (r < 0 || (r = targets_foresee(targets, &foreseen, error)) < 0)
        return r;
    json_auto_t *names = json_keys(foreseen);
    r = targets_survey(targets, names, error);

    int64_t created = targets->created;
    const char *name;
    json_t *origins;
    json_object_foreach (foreseen, name, origins) {
        Entry *entry = targets_entry(targets, slice_of(name));
        created += entry->survey.kind == KIND_MISSING && !json_at(entry->record, "created");
        if (r == 0)
            r = show(targets, entry, origins, true, visit, context, error);
    }
    return r < 0 ? r : targets_check_count(job, created, error);
}

int targets_check_count(const Job *job, int64_t created, Error *error) {
    if (created <= job->dest.max_indices)
        return 0;
    error_format(error, -EDQUOT, "the job would create more indices than \"dest.max_indices\", which is %lld",
                 (long long)job->dest.max_indices);
    return error_hint(error, "Check how the index is chosen, or raise \"dest.max_indices\".");
}

int targets_review_hit(Targets *targets, const Hit *hit, ProspectVisitor visit, void *context, Error *error) {
    int r = targets_check_name(targets, hit->to.index, hit->from.index, error);
    if (r < 0)
        return r;
    Entry *entry = targets_entry(targets, hit->to.index);
    json_auto_t *names = json_pack("[s]", entry->name);
    json_auto_t *origins = origins_of_hit(targets->migration, hit);
    r = targets_survey(targets, names, error);
    return r < 0 ? r : show(targets, entry, origins, false, visit, context, error);
}
