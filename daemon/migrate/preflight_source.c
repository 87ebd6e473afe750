/* A copy can hold only what `_source` holds. Fields that are merely indexed would vanish without a sign. */
#include "base/compare.h"
#include "base/match.h"
#include "base/memory.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/blueprint.h"
#include "migrate/mapping.h"
#include "migrate/preflight_checks.h"

#define MOST_NAMED 12

typedef struct Loss {
    const JobSource *job;
    const json_t *rules; /* the mapping's `_source` */
    bool disabled;
    Buffer names;
    size_t lost;
    size_t unwanted; /* lost, but left out by the job's own filter anyway */
} Loss;

/* A pattern that names an object covers all that is in it. */
static bool covers(const char *pattern, const char *path) {
    _cleanup_free_ char *inside = xasprintf("%s.*", pattern);
    return match_wildcard(slice_of(pattern), slice_of(path)) ||
           match_wildcard(slice_of(inside), slice_of(path));
}

static bool mapping_lists(const json_t *patterns, const char *path) {
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (covers(json_string_value(json_array_get(patterns, i)) ?: "", path))
            return true;
    return false;
}

static bool job_lists(const TextList *patterns, const char *path) {
    for (size_t i = 0; i < patterns->count; i++)
        if (covers(patterns->items[i], path))
            return true;
    return false;
}

static void consider(Loss *loss, const char *path) {
    const json_t *includes = json_at(loss->rules, "includes");
    if (!loss->disabled && !mapping_lists(json_at(loss->rules, "excludes"), path) &&
        (json_array_size(includes) == 0 || mapping_lists(includes, path)))
        return;
    if (job_lists(&loss->job->excludes, path) ||
        (loss->job->includes.count > 0 && !job_lists(&loss->job->includes, path)))
        loss->unwanted++;
    else if (++loss->lost <= MOST_NAMED)
        buffer_printf(&loss->names, "%s\"%s\"", loss->lost > 1 ? ", " : "", path);
}

static void consider_fields(Loss *loss, const json_t *object, const char *path) {
    const char *name;
    json_t *field;
    json_object_foreach (json_at(object, "properties"), name, field) {
        _cleanup_free_ char *inner = xasprintf("%s%s%s", path, *path ? "." : "", name);
        if (json_at(field, "properties"))
            consider_fields(loss, field, inner);
        else if (!text_equal(mapping_field_type(field), "alias"))
            consider(loss, inner);
    }
}

static void loss_done(Loss *loss) {
    buffer_done(&loss->names);
}

static int check_mapping(const Preflight *preflight, const char *index, const json_t *mapping,
                         const json_t *settings, Error *error) {
    const Job *job = preflight->migration->job;
    const json_t *rules = json_at(mapping, "_source");
    const char *mode = json_text_at(rules, "mode") ?: json_text_at(settings, "index.mapping.source.mode");
    if (TEXT_IN(mode, "synthetic", "SYNTHETIC") ||
        text_equal(json_text_at(settings, "index.derived_source.enabled"), "true") ||
        (!mode && TEXT_IN(json_text_at(settings, "index.mode"), "logsdb", "time_series")))
        migration_note(preflight->migration,
                       "the source rebuilds \"_source\" from its fields, so the copy's key order, "
                       "arrays and precision may differ from what was first written");

    _cleanup_(loss_done) Loss loss = {.job = &job->source, .rules = rules};
    loss.disabled = json_is_false(json_at(rules, "enabled")) || TEXT_IN(mode, "disabled", "DISABLED");
    if (!loss.disabled &&
        json_array_size(json_at(rules, "includes")) + json_array_size(json_at(rules, "excludes")) == 0)
        return 0;
    consider_fields(&loss, mapping, "");
    if (loss.lost > MOST_NAMED)
        buffer_printf(&loss.names, " and %zu more", loss.lost - MOST_NAMED);

    if (loss.disabled) {
        error_format(error, -ENODATA,
                     "index \"%s\" has \"_source\" disabled, so a copy would lose every field%s%s", index,
                     loss.lost > 0 ? ": " : "", buffer_string(&loss.names));
        return error_hint(error, "No reindex can read it. Index the data again from where it came.");
    }
    if (loss.lost == 0 && loss.unwanted > 0)
        return 0;
    if (loss.lost == 0) {
        buffer_append(&loss.names, SLICE("whatever is left out by "));
        buffer_append_json(&loss.names, rules);
    }
    error_format(error, -ENODATA,
                 "index \"%s\" keeps only part of each document in \"_source\", so a copy would lose %s",
                 index, buffer_string(&loss.names));
    return preflight_object(preflight, job->accept.partial_source, "partial_source",
                            "Index the data again from where it came", error);
}

int preflight_whole_source(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    if (migration->sources && migration->sources->count > 0 && !migration->source_mappings)
        migration_note(
            migration,
            "the account may not read the source's mappings, so \"_source\" is not known to be whole");

    const char *index, *type;
    json_t *mappings, *mapping;
    json_object_foreach (migration->source_mappings, index, mappings) {
        const IndexInfo *info = indices_find(migration->sources, slice_of(index));
        json_auto_t *types = mapping_types(mappings);
        json_object_foreach (types, type, mapping) {
            int r = origins_read_type(migration->job, type)
                        ? check_mapping(preflight, index, mapping, info ? info->settings : NULL, error)
                        : 0;
            if (r < 0)
                return r;
        }
    }
    return 0;
}
