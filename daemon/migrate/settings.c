/* Flattening, converting and merging index settings. */
#include "migrate/settings.h"

#include "base/compare.h"
#include "base/memory.h"

#define ANALYSIS "index.analysis."

/* Each also stands for the settings beneath it. */
static const char *const not_copied[] = {
    /* The server's own. */
    "uuid", "creation_date", "creation_date_string", "provided_name", "version", "resize", "shrink",
    "history", "legacy", "verified_before_close", "verified_read_only", "mapping.single_type",
    "mapper.dynamic", "soft_deletes.enabled", "remote_store", "store.snapshot", "searchable_snapshot",
    "downsample", "rollup",
    /* Where the old index lay, and what was being done to it. */
    "routing.allocation", "blocks", "frozen", "search.throttled", "lifecycle", "xpack.ccr",
    "plugins.replication", "plugins.index_state_management", "opendistro.index_state_management",
    "time_series.start_time", "time_series.end_time", NULL};

static const char *const method_settings[] = {"knn.space_type", "knn.algo_param.m",
                                              "knn.algo_param.ef_construction", NULL};

static const char *const renamed_analysis[][2] = {
    {"nGram", "ngram"},
    {"edgeNGram", "edge_ngram"},
    {"htmlStrip", "html_strip"},
    {"PathHierarchy", "path_hierarchy"},
    {"delimited_payload_filter", "delimited_payload"},
};

static void flatten_into(json_t *flat, const char *path, json_t *value) {
    if (json_is_object(value)) {
        const char *key;
        json_t *member;
        json_object_foreach (value, key, member) {
            bool rooted = *path || text_equal(key, "index") || text_starts(key, "index.");
            _cleanup_free_ char *inner =
                xasprintf("%s%s%s", rooted ? path : "index", *path || !rooted ? "." : "", key);
            flatten_into(flat, inner, member);
        }
    } else if (json_is_number(value) || json_is_boolean(value)) {
        _cleanup_free_ char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        json_object_set_new(flat, path, json_string(text));
    } else {
        json_object_set_new(flat, path, json_deep_copy(value));
    }
}

/* Old versions give a list as "filter.0", "filter.1" and so on. */
static void gather_lists(json_t *flat) {
    json_auto_t *before = json_copy(flat);
    const char *key;
    json_t *value;
    json_object_foreach (before, key, value) {
        if (!text_ends(key, ".0"))
            continue;
        _cleanup_free_ char *name = xstrndup(key, strlen(key) - 2);
        json_t *list = json_ensure_array(flat, name);
        for (size_t i = 0;; i++) {
            _cleanup_free_ char *numbered = xasprintf("%s.%zu", name, i);
            if (json_array_append(list, json_object_get(before, numbered)) < 0)
                break;
            json_object_del(flat, numbered);
        }
    }
}

json_t *settings_flatten(const json_t *settings) {
    json_t *flat = json_object();
    if (json_is_object(settings))
        flatten_into(flat, "", (json_t *)settings);
    gather_lists(flat);
    return flat;
}

void settings_overlay(json_t *settings, const json_t *over) {
    /* It must be a multiple of the number of shards, so it goes with that. */
    if (json_object_get(over, "index.number_of_shards"))
        json_object_del(settings, "index.number_of_routing_shards");
    if (json_object_get(over, "index.number_of_replicas"))
        json_object_del(settings, "index.auto_expand_replicas");

    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)over, key, value) {
        if (json_is_null(value))
            json_object_del(settings, key);
        else
            json_object_set_new(settings, key, json_deep_copy(value));
    }
}

static bool is_under(const char *key, const char *const *names) {
    const char *rest = text_starts(key, "index.") ? key + strlen("index.") : key;
    for (; *names; names++) {
        size_t size = strlen(*names);
        if (strncmp(rest, *names, size) == 0 && (rest[size] == '\0' || rest[size] == '.'))
            return true;
    }
    return false;
}

static bool is_copied(const char *key, const char *value, const char *name, const Version *to) {
    if (is_under(key, not_copied) || (!to->can.nmslib && is_under(key, method_settings)))
        return false;
    if (!version_is_opensearch(to) && is_under(key, (const char *const[]){"knn", "replication", NULL}))
        return false;
    if (!to->can.index_admin && TEXT_STARTS(key, "index.number_of_", "index.auto_expand_replicas"))
        return false;
    if (text_equal(key, "index.store.type"))
        return !TEXT_IN(value, "snapshot", "remote_snapshot");
    if (text_equal(key, "index.replication.type"))
        return !text_equal(value, "DOCUMENT");
    if (text_equal(key, "index.hidden"))
        return !text_starts(name, ".ds-");
    return true;
}

static bool defines(const json_t *settings, const char *kind, const char *name) {
    _cleanup_free_ char *key = xasprintf(ANALYSIS "%s.%s.type", kind, name);
    return json_object_get(settings, key) != NULL;
}

/* `kind` is that of the part which the name refers to, or NULL where it is a built-in type. */
static void rename_analysis_part(json_t *name, const char *kind, const json_t *settings) {
    for (size_t i = 0; i < ELEMENTSOF(renamed_analysis); i++)
        if (text_equal(json_string_value(name), renamed_analysis[i][0]) &&
            !(kind && defines(settings, kind, renamed_analysis[i][0])))
            json_string_set(name, renamed_analysis[i][1]);
}

static void convert_analysis(const char *key, json_t *value, const json_t *settings) {
    const char *last = strrchr(key, '.') + 1;
    if (!TEXT_IN(last, "type", "tokenizer", "filter", "char_filter"))
        return;
    rename_analysis_part(value, text_equal(last, "type") ? NULL : last, settings);

    for (size_t i = json_array_size(value); i-- > 0;) {
        json_t *name = json_array_get(value, i);
        rename_analysis_part(name, last, settings);
        /* The "standard" filter never did anything. */
        if (text_equal(json_string_value(name), "standard") && !defines(settings, last, "standard"))
            json_array_remove(value, i);
    }
}

/* Old versions had no limit on the spread of n-grams and shingles. */
static void allow_spread(json_t *settings, const char *least, const char *most, const char *limit,
                         long long allowed) {
    long long widest = allowed;
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        if (!text_starts(key, ANALYSIS) || !text_ends(key, most))
            continue;
        _cleanup_free_ char *other = xasprintf("%.*s%s", (int)(strlen(key) - strlen(most)), key, least);
        _cleanup_free_ char *type = xasprintf("%.*s.type", (int)(strlen(key) - strlen(most)), key);
        long long low = json_object_get(settings, other) ? json_count(json_object_get(settings, other)) : 1;
        if (!text_equal(json_text_at(settings, type), "edge_ngram"))
            widest = MAX(widest, json_count(value) - low + 1);
    }
    if (widest > allowed && !json_object_get(settings, limit))
        json_object_set_new(settings, limit, json_sprintf("%lld", widest));
}

void settings_convert(json_t *settings, const char *name, const Version *to) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (settings, next, key, value) {
        if (!is_copied(key, json_string_value(value), name, to))
            json_object_del(settings, key);
        else if (text_starts(key, ANALYSIS))
            convert_analysis(key, value, settings);
    }
    if (!to->can.many_types) {
        allow_spread(settings, ".min_gram", ".max_gram", "index.max_ngram_diff", 2);
        allow_spread(settings, ".min_shingle_size", ".max_shingle_size", "index.max_shingle_diff", 3);
    }
}

json_t *settings_take_deferred(json_t *settings) {
    static const char *const keys[] = {"index.default_pipeline", "index.final_pipeline",
                                       "index.translog.durability"};
    json_t *deferred = json_object();
    for (size_t i = 0; i < ELEMENTSOF(keys); i++) {
        json_object_set(deferred, keys[i], json_object_get(settings, keys[i]));
        json_object_del(settings, keys[i]);
    }
    return deferred;
}

bool settings_run_pipeline(const json_t *settings, const char *requested) {
    const char *first = requested ?: json_text_at(settings, "index.default_pipeline");
    const char *last = json_text_at(settings, "index.final_pipeline");
    return (first && !text_equal(first, "_none")) || (last && !text_equal(last, "_none"));
}

/* {"index.analysis.filter.NAME": {KEY: value}}, since a part is only ever taken or compared whole. */
static json_t *analysis_parts(const json_t *settings) {
    json_t *parts = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        if (!TEXT_STARTS(key, ANALYSIS, "index.similarity."))
            continue;
        _cleanup_free_ char *part = xstrndup(key, (size_t)(strrchr(key, '.') - key));
        json_object_set(json_ensure_object(parts, part), key, value);
    }
    return parts;
}

int settings_merge(json_t *settings, const json_t *other, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)other, key, value) {
        bool limit = text_starts(key, "index.max_") ||
                     (text_starts(key, "index.mapping.") && text_ends(key, ".limit"));
        if ((limit && json_count(value) > json_count(json_object_get(settings, key))) ||
            (text_equal(key, "index.knn") && text_equal(json_string_value(value), "true")))
            json_object_set(settings, key, value);
    }

    int r = 0;
    json_auto_t *mine = analysis_parts(settings);
    json_auto_t *theirs = analysis_parts(other);
    json_object_foreach (theirs, key, value) {
        json_t *part = json_object_get(mine, key);
        if (!part)
            json_object_update(settings, value);
        else if (!json_equal(part, value))
            r = error_set(error, -EEXIST, "they define \"%s\" differently", key);
    }
    return r;
}
