/* Taking mappings apart and combining them. */
#include "migrate/mapping.h"

#include "base/compare.h"
#include "base/memory.h"

/* A mapping's own keys, apart from those that start with "_". Any other key is the name of a type. */
static const char *const root_keys[] = {
    "properties",
    "dynamic",
    "dynamic_templates",
    "dynamic_date_formats",
    "date_detection",
    "numeric_detection",
    "runtime",
    "derived",
    "enabled",
    "subobjects",
    NULL,
};

static bool is_wrapped(const json_t *mappings) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)mappings, key, value) {
        if (text_any(key, text_equal, root_keys) || !json_is_object(value))
            return false;
        if (key[0] == '_' && !text_equal(key, "_doc") && !text_equal(key, "_default_"))
            return false;
    }
    return json_object_size(mappings) > 0;
}

json_t *mapping_types(const json_t *mappings) {
    if (!is_wrapped(mappings))
        return json_pack("{s:o}", "_doc", mappings ? json_deep_copy(mappings) : json_object());

    /* Real types already hold what they took from the default; old percolator queries are no documents. */
    json_t *types = json_deep_copy(mappings);
    json_object_del(types, ".percolator");
    if (json_object_size(types) > 1)
        json_object_del(types, "_default_");
    return types;
}

const char *mapping_field_type(const json_t *field) {
    const char *type = json_string_value(json_object_get(field, "type"));
    return type ? type : "object";
}

json_t *mapping_field(const json_t *mapping, const char *path) {
    json_t *properties = json_object_get(mapping, "properties");
    json_t *field = json_object_get(properties, path);
    for (const char *dot = strchr(path, '.'); dot && !field; dot = strchr(dot + 1, '.')) {
        json_t *parent = json_object_getn(properties, path, (size_t)(dot - path));
        if (parent)
            field = mapping_field(parent, dot + 1);
    }
    return field;
}

static bool holds_fields(const json_t *field) {
    const char *type = mapping_field_type(field);
    return json_is_object(field) && (text_equal(type, "object") || text_equal(type, "nested"));
}

static void overlay_field(json_t *mapping, const char *name, const json_t *over) {
    json_t *properties = json_ensure_object(mapping, "properties");
    json_t *field = json_object_get(properties, name);

    /* Servers keep "a.b" as b within a, so that is where it must be replaced. */
    const char *dot = strchr(name, '.');
    json_t *parent = dot && !field ? json_object_getn(properties, name, (size_t)(dot - name)) : NULL;
    if (holds_fields(parent))
        overlay_field(parent, dot + 1, over);
    else if (json_is_null(over))
        json_object_del(properties, name);
    else if (holds_fields(field) && holds_fields(over))
        mapping_overlay(field, over);
    else
        json_object_set_new(properties, name, json_deep_copy(over));
}

void mapping_overlay(json_t *mapping, const json_t *over) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)over, key, value) {
        if (json_is_null(value)) {
            json_object_del(mapping, key);
        } else if (text_equal(key, "properties") && json_is_object(value)) {
            const char *name;
            json_t *field;
            json_object_foreach (value, name, field)
                overlay_field(mapping, name, field);
        } else {
            json_object_set_new(mapping, key, json_deep_copy(value));
        }
    }
}

static int merge_definition(json_t *field, const json_t *other, const char *path, Error *error);

static int merge_members(json_t *members, const json_t *others, const char *path, Error *error) {
    const char *name;
    json_t *other;
    json_object_foreach ((json_t *)others, name, other) {
        json_t *member = json_object_get(members, name);
        if (!member) {
            json_object_set_new(members, name, json_deep_copy(other));
        } else if (!json_equal(member, other)) {
            _cleanup_free_ char *inner = xasprintf("%s%s%s", path, *path ? "." : "", name);
            int r = merge_definition(member, other, inner, error);
            if (r < 0)
                return r;
        }
    }
    return 0;
}

static int conflict(const char *path, const char *key, const json_t *one, const json_t *other, Error *error) {
    _cleanup_free_ char *first = one ? json_dumps(one, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
    _cleanup_free_ char *second = other ? json_dumps(other, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
    return error_set(error, -EEXIST, "%s%s%s has %s %.200s in one and %.200s in the other",
                     *path ? "field \"" : "the mapping", path, *path ? "\"" : "", key,
                     first ? first : "unset", second ? second : "unset");
}

/* Each entry is {NAME: rule}. Their order matters, so new ones go last. */
static int merge_dynamic_templates(json_t *mapping, const json_t *others, Error *error) {
    json_t *rules = json_ensure_array(mapping, "dynamic_templates");
    size_t i, j;
    json_t *other, *rule;
    json_array_foreach (others, i, other) {
        const char *name = json_object_iter_key(json_object_iter(other));
        json_t *same_name = NULL;
        json_array_foreach (rules, j, rule)
            if (name && json_object_get(rule, name))
                same_name = rule;
        if (!same_name)
            json_array_append_new(rules, json_deep_copy(other));
        else if (!json_equal(same_name, other))
            return conflict("", "the dynamic template", same_name, other, error);
    }
    return 0;
}

static const char *const member_keys[] = {"properties", "fields", "runtime", "derived", NULL};

static int merge_key(json_t *field, const json_t *other, const char *key, const char *path, Error *error) {
    json_t *mine = json_object_get(field, key);
    json_t *theirs = json_object_get(other, key);
    if (json_equal(mine, theirs) || text_equal(key, "type"))
        return 0;
    if (text_any(key, text_equal, member_keys))
        return theirs ? merge_members(json_ensure_object(field, key), theirs, path, error) : 0;
    if (text_equal(key, "dynamic_templates"))
        return merge_dynamic_templates(field, theirs, error);

    /* Remarks change nothing, so the first stays. */
    if (text_equal(key, "_meta") || text_equal(key, "meta")) {
        json_object_update_missing(json_ensure_object(field, key), theirs);
        return 0;
    }
    /* Only some of the documents have a routing. */
    if (text_equal(key, "_routing")) {
        json_object_del(field, key);
        return 0;
    }
    return conflict(path, key, mine, theirs, error);
}

static int merge_definition(json_t *field, const json_t *other, const char *path, Error *error) {
    const char *type = mapping_field_type(field), *other_type = mapping_field_type(other);
    if (!text_equal(type, other_type))
        return error_set(error, -EEXIST, "field \"%s\" is %s in one and %s in the other", path, type,
                         other_type);

    json_auto_t *keys = json_copy(field);
    json_object_update(keys, (json_t *)other);
    const char *key;
    json_t *value;
    json_object_foreach (keys, key, value) {
        int r = merge_key(field, other, key, path, error);
        if (r < 0)
            return r;
    }
    return 0;
}

int mapping_merge(json_t *mapping, const json_t *other, Error *error) {
    if (json_object_size(other) == 0)
        return 0;
    if (json_object_size(mapping) > 0)
        return merge_definition(mapping, other, "", error);
    json_object_update_new(mapping, json_deep_copy(other));
    return 0;
}
