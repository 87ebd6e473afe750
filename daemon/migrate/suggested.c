#include "migrate/suggested.h"

#include "base/compare.h"
#include "base/match.h"
#include "base/memory.h"
#include "cluster/admin.h"
#include "migrate/fit.h"
#include "migrate/mapping.h"

/* `patterns` is one, a list, or NULL. */
static bool matches(const json_t *patterns, const char *text, bool if_absent) {
    if (!patterns)
        return if_absent;
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (matches(json_array_get(patterns, i), text, false))
            return true;
    return json_is_string(patterns) && match_wildcard(slice_of(json_string_value(patterns)), slice_of(text));
}

static bool rule_may_take(const json_t *rule, const char *path, const char *kind) {
    const char *dot = strrchr(path, '.'), *key = dot ? dot + 1 : path;
    if (!matches(json_at(rule, "match_mapping_type"), kind, true))
        return false;
    if (text_equal(json_text_at(rule, "match_pattern"), "regex"))
        return true;
    return matches(json_at(rule, "match"), key, true) && !matches(json_at(rule, "unmatch"), key, false) &&
           matches(json_at(rule, "path_match"), path, true) &&
           !matches(json_at(rule, "path_unmatch"), path, false);
}

static bool left_to_rule(const json_t *mapping, const char *path, const char *kind) {
    size_t i;
    json_t *named;
    json_array_foreach (json_at(mapping, "dynamic_templates"), i, named)
        if (rule_may_take(json_object_iter_value(json_object_iter(named)), path, kind))
            return true;
    return false;
}

static bool left_to_guess(const json_t *mapping, const char *path) {
    /* Mapping the field would make a plain object of what a rule makes nested or a geo_point. */
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        _cleanup_free_ char *outer = xstrndup(path, (size_t)(dot - path));
        if (!mapping_field(mapping, outer) && left_to_rule(mapping, outer, "object"))
            return false;
    }
    return !left_to_rule(mapping, path, "long") && !mapping_field(mapping, path) &&
           !json_at(mapping, "runtime", path) && text_equal(fit_dynamic_at(mapping, path), "true");
}

/* Objects on the way are restated, or the server would take their options for reset. */
static json_t *field_slot(json_t *fields, const json_t *mapping, const char *path) {
    for (const char *key = path;; key++) {
        size_t size = strcspn(key, ".");
        _cleanup_free_ char *name = xstrndup(key, size);
        fields = json_ensure_object(json_ensure_object(fields, "properties"), name);
        key += size;
        if (!*key)
            return fields;
        _cleanup_free_ char *outer = xstrndup(path, (size_t)(key - path));
        json_auto_t *options = json_copy(mapping_field(mapping, outer));
        json_object_del(options, "properties");
        json_object_update(fields, options);
    }
}

json_t *suggested_fields(const Migration *migration, const json_t *mapping) {
    json_auto_t *fields = json_object();
    const char *path;
    json_t *type;
    json_object_foreach (chain_traits(migration->chain)->suggested_types, path, type)
        if (left_to_guess(mapping, path))
            json_object_set(field_slot(fields, mapping, path), "type", type);
    return json_object_size(fields) > 0 ? json_incref(fields) : NULL;
}

static void note_whole_fields(Migration *migration, const char *name, const json_t *mapping) {
    const char *path;
    json_t *type;
    json_object_foreach (chain_traits(migration->chain)->suggested_types, path, type) {
        const char *mapped = mapping_field_type(mapping_field(mapping, path));
        if (TEXT_IN(json_string_value(type), "double", "float") &&
            TEXT_IN(mapped, "byte", "short", "integer", "long", "unsigned_long"))
            migration_note(migration, "\"%s\" maps \"%s\" as %s, so searches will not see its fractions",
                           name, path, mapped);
    }
}

int suggested_put(Migration *migration, const char *name, const char *type, Survey *survey, Error *error) {
    if (survey->kind == KIND_SECRET || json_object_size(chain_traits(migration->chain)->suggested_types) == 0)
        return 0;
    json_auto_t *mapping = fit_mapping(survey);
    note_whole_fields(migration, name, mapping);
    json_auto_t *fields = suggested_fields(migration, mapping);
    if (!fields)
        return 0;

    Cluster *cluster = migration->dest_cluster;
    if (admin_put_mapping(cluster, survey->index, type, fields, error) == 0)
        return survey_name(cluster, name, survey, error);
    _cleanup_free_ char *text = json_dumps(fields, JSON_COMPACT);
    error_prefix(error, "could not map the fields that the transforms make in \"%s\"", name);
    return error_hint(error, "Add them to its mappings yourself: %s", text);
}
