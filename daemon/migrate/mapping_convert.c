/* Converting a mapping from an older version, or from the other product. */
#include "base/compare.h"
#include "migrate/mapping.h"

typedef struct Conversion {
    json_t *settings;
    const Version *from;
    const Version *to;
} Conversion;

static void remove_keys(json_t *object, const char *const *keys) {
    for (; *keys; keys++)
        json_object_del(object, *keys);
}
#define REMOVE_KEYS(object, ...) remove_keys(object, (const char *const[]){__VA_ARGS__, NULL})

static void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_string(text));
}

static bool is_off(const json_t *flag) {
    return json_is_false(flag) || TEXT_IN(json_string_value(flag), "no", "false");
}

/* Old versions spell flags as "yes", "no", "analyzed" or {"enabled": false}. */
static void convert_flag(json_t *field, const char *key) {
    json_t *flag = json_object_get(field, key);
    if (json_is_object(flag))
        json_object_set_new(field, key, json_boolean(!is_off(json_object_get(flag, "enabled"))));
    else if (json_is_string(flag))
        json_object_set_new(field, key, json_boolean(!is_off(flag)));
}

static void convert_string(json_t *field) {
    json_t *index = json_object_get(field, "index");
    if (is_off(index) || text_equal(json_string_value(index), "not_analyzed")) {
        set_text(field, "type", "keyword");
        REMOVE_KEYS(field, "analyzer", "search_analyzer", "search_quote_analyzer", "position_increment_gap",
                    "term_vector", "fielddata");
        if (!TEXT_IN(json_text_at(field, "index_options"), "docs", "freqs"))
            json_object_del(field, "index_options");
    } else {
        set_text(field, "type", "text");
        REMOVE_KEYS(field, "doc_values", "null_value", "ignore_above");
    }
}

static void rename_key(json_t *object, const char *old, const char *new) {
    json_t *value = json_object_get(object, old);
    if (value)
        json_object_set(object, new, value);
    json_object_del(object, old);
}

/* Date formats were once named in camel case, and patterns hold no lower-case letter before a capital that
 * starts a word, so only known beginnings are rewritten. */
static void convert_date_formats(json_t *field) {
    const char *formats = json_text_at(field, "format");
    if (!formats)
        return;
    _cleanup_(buffer_done) Buffer converted = {0};
    bool named = false;
    for (const char *c = formats; *c; c++) {
        if (c == formats || c[-1] == '|')
            named =
                TEXT_STARTS(c, "date", "basic", "strict", "hour", "ordinal", "time", "tTime", "week", "year");
        if (named && *c >= 'A' && *c <= 'Z')
            buffer_printf(&converted, "_%c", *c - 'A' + 'a');
        else
            buffer_append_char(&converted, *c);
    }
    set_text(field, "format", buffer_string(&converted));
}

/* What Elasticsearch 1 and 2 wrote. An index made by them keeps it under 5. */
static void convert_old_field(json_t *field) {
    rename_key(field, "index_analyzer", "analyzer");
    rename_key(field, "position_offset_gap", "position_increment_gap");
    if (text_equal(mapping_field_type(field), "string"))
        convert_string(field);

    convert_flag(field, "index");
    convert_flag(field, "store");
    convert_flag(field, "norms");
    if (json_is_true(json_object_get(field, "index")))
        json_object_del(field, "index");
    if (json_is_object(json_object_get(field, "fielddata")))
        json_object_del(field, "fielddata");
    REMOVE_KEYS(field, "precision_step", "index_name", "numeric_resolution");

    const char *type = mapping_field_type(field);
    if (!TEXT_IN(type, "text", "keyword", "{dynamic_type}"))
        json_object_del(field, "norms");
    if (!text_equal(type, "alias"))
        json_object_del(field, "path");
    if (text_equal(type, "geo_point"))
        REMOVE_KEYS(field, "lat_lon", "geohash", "geohash_prefix", "geohash_precision", "validate",
                    "validate_lat", "validate_lon", "normalize", "normalize_lat", "normalize_lon", "coerce");
    if (text_equal(type, "completion"))
        json_object_del(field, "payloads");
}

static void convert_between_products(json_t *field, const Version *to) {
    const char *type = mapping_field_type(field);
    if (version_is_opensearch(to)) {
        REMOVE_KEYS(field, "time_series_dimension", "time_series_metric", "synthetic_source_keep");
        if (text_equal(type, "flattened") && to->can.flat_object) {
            json_object_clear(field);
            set_text(field, "type", "flat_object");
        }
    } else if (text_equal(type, "flat_object")) {
        set_text(field, "type", "flattened");
    }
}

static void convert_members(json_t *members, const Conversion *conversion);

static void convert_field(json_t *field, const Conversion *conversion) {
    const Features *from = &conversion->from->can, *to = &conversion->to->can;
    if (from->many_types)
        convert_old_field(field);
    if (!to->many_types)
        json_object_del(field, "include_in_all");
    if (from->typed && !to->typed) {
        json_object_del(field, "boost");
        if (text_equal(mapping_field_type(field), "geo_shape"))
            REMOVE_KEYS(field, "tree", "tree_levels", "precision", "strategy", "distance_error_pct",
                        "points_only");
    }
    if (text_equal(mapping_field_type(field), "date"))
        convert_date_formats(field);
    convert_between_products(field, conversion->to);
    mapping_convert_vector(field, conversion->settings, conversion->to);

    convert_members(json_object_get(field, "properties"), conversion);
    convert_members(json_object_get(field, "fields"), conversion);
}

static void convert_members(json_t *members, const Conversion *conversion) {
    const char *name;
    json_t *field;
    json_object_foreach (members, name, field)
        convert_field(field, conversion);
}

static void convert_dynamic_templates(json_t *rules, const Conversion *conversion) {
    size_t i;
    json_t *entry;
    json_array_foreach (rules, i, entry) {
        json_t *rule = json_object_iter_value(json_object_iter(entry));
        json_t *field = json_object_get(rule, "mapping");
        const char *type = json_text_at(field, "type");
        if (conversion->from->can.many_types && (!type || text_equal(type, "{dynamic_type}")) &&
            text_equal(json_text_at(rule, "match_mapping_type"), "string"))
            set_text(field, "type", "string");
        convert_field(field, conversion);
    }
}

/* An old type's analyzers were the default of its fields. */
static void hand_down_analyzer(json_t *properties, const char *key, json_t *analyzer) {
    const char *name;
    json_t *field;
    json_object_foreach (properties, name, field) {
        if (text_equal(mapping_field_type(field), "text") && !json_object_get(field, key))
            json_object_set(field, key, analyzer);
        hand_down_analyzer(json_object_get(field, "properties"), key, analyzer);
    }
}

static void convert_old_root(json_t *mapping) {
    rename_key(mapping, "index_analyzer", "analyzer");
    if (json_object_get(mapping, "analyzer"))
        hand_down_analyzer(json_object_get(mapping, "properties"), "analyzer",
                           json_object_get(mapping, "analyzer"));
    REMOVE_KEYS(mapping, "analyzer", "search_analyzer", "_timestamp", "_ttl", "_id", "_uid", "_type",
                "_index", "_boost", "_analyzer", "transform");
    json_object_del(json_object_get(mapping, "_routing"), "path");
    REMOVE_KEYS(json_object_get(mapping, "_source"), "compress", "compress_threshold", "format");
}

void mapping_convert(json_t *mapping, json_t *settings, const Version *from, const Version *to) {
    const Conversion conversion = {settings, from, to};
    convert_members(json_object_get(mapping, "properties"), &conversion);
    convert_dynamic_templates(json_object_get(mapping, "dynamic_templates"), &conversion);

    if (from->can.many_types)
        convert_old_root(mapping);
    if (!to->can.many_types) {
        /* The routing that `_parent` demanded is no longer every document's. */
        if (json_object_get(mapping, "_parent"))
            json_object_del(mapping, "_routing");
        REMOVE_KEYS(mapping, "_all", "_parent", "include_in_all");
    }
    if (version_is_opensearch(to))
        json_object_del(json_object_get(mapping, "_source"), "mode");
    REMOVE_KEYS(mapping, "_data_stream_timestamp", "_field_names");
}
