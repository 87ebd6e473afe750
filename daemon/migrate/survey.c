/* Resolving names to the indices that take their writes. */
#include "migrate/survey.h"

#include "base/compare.h"
#include "base/memory.h"
#include "cluster/admin.h"
#include "migrate/settings.h"

void survey_done(Survey *survey) {
    free(survey->index);
    json_decref(survey->settings);
    json_decref(survey->mappings);
    *survey = (Survey){0};
}

static void describe(Survey *survey, Kind kind, const char *index, const json_t *description) {
    survey_done(survey);
    *survey = (Survey){
        .kind = kind,
        .index = xstrdup(index),
        .streamed = json_at(description, "data_stream") != NULL,
        .aliased = json_object_size(json_at(description, "aliases")) > 0,
        .settings = settings_flatten(json_at(description, "settings")),
        .mappings = json_incref(json_at(description, "mappings")),
    };
}

static long long generation(const char *backing_index) {
    const char *dash = strrchr(backing_index, '-');
    return dash ? strtoll(dash + 1, NULL, 10) : 0;
}

/* With `alone`, all of the reply answers this name. Only that reveals an alias of data streams. */
static int resolve(const json_t *reply, const char *name, bool alone, Survey *survey, Error *error) {
    const char *newest = NULL, *writer = NULL, *only = NULL;
    size_t holders = 0;
    const char *index;
    json_t *description;
    json_object_foreach ((json_t *)reply, index, description) {
        const char *stream = json_text_at(description, "data_stream");
        json_t *alias = json_at(description, "aliases", name);
        if (stream && (alone || text_equal(stream, name))) {
            if (!newest || generation(index) > generation(newest))
                newest = index;
        } else if (alias) {
            holders++;
            if (json_is_true(json_at(alias, "is_write_index")))
                writer = index;
            if (!json_at(alias, "is_write_index"))
                only = index;
        }
    }
    if (!writer && holders == 1)
        writer = only;

    if (newest) {
        bool direct = text_equal(json_text_at(reply, newest, "data_stream"), name);
        describe(survey, direct ? KIND_DATA_STREAM : KIND_ALIAS, newest, json_at(reply, newest));
    } else if (writer) {
        describe(survey, KIND_ALIAS, writer, json_at(reply, writer));
    } else if (holders > 0) {
        error_format(error, -EINVAL, "the destination \"%s\" is an alias without a write index", name);
        return error_hint(error, "Set \"is_write_index\" on one of its indices, or name that index.");
    } else {
        describe(survey, KIND_MISSING, name, NULL);
    }
    return 0;
}

int survey_names(Cluster *cluster, const json_t *names, Survey *const *surveys, Error *error) {
    json_auto_t *reply = NULL;
    int asked = admin_request(cluster, "GET", names, "?ignore_unavailable=true&flat_settings=true", NULL,
                              &reply, error);
    if (asked < 0 && asked != -EPERM && asked != -ENOENT)
        return asked;

    int r = 0;
    for (size_t i = 0; r == 0 && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (asked == -EPERM)
            describe(surveys[i], KIND_SECRET, name, NULL);
        else if (json_at(reply, name))
            describe(surveys[i], KIND_INDEX, name, json_at(reply, name));
        else
            r = resolve(reply, name, json_array_size(names) == 1, surveys[i], error);
    }
    return r;
}

int survey_name(Cluster *cluster, const char *name, Survey *survey, Error *error) {
    json_auto_t *names = json_pack("[s]", name);
    return survey_names(cluster, names, &survey, error);
}

/* NULL unless every shard's primary has answered. */
static json_t *highest_seq_nos(const json_t *shards) {
    json_auto_t *highest = json_array();
    for (size_t shard = 0; shard < json_object_size(shards); shard++) {
        _cleanup_free_ char *key = xasprintf("%zu", shard);
        size_t i;
        json_t *copy;
        json_array_foreach (json_at(shards, key), i, copy)
            if (json_is_true(json_at(copy, "routing", "primary")) && json_array_size(highest) == shard)
                json_array_append(highest, json_at(copy, "seq_no", "max_seq_no"));
        if (json_array_size(highest) <= shard)
            return NULL;
    }
    return json_array_size(highest) > 0 ? json_incref(highest) : NULL;
}

int survey_seq_nos(Cluster *cluster, const json_t *indices, json_t **ret_seq_nos, Error *error) {
    json_auto_t *reply = NULL;
    if (cluster_can(cluster)->seq_no) {
        int r = admin_request(cluster, "GET", indices, "/_stats/docs?level=shards", NULL, &reply, error);
        if (r < 0 && !admin_unavailable(r))
            return r;
    }
    *ret_seq_nos = json_object();
    const char *index;
    json_t *statistics;
    json_object_foreach (json_at(reply, "indices"), index, statistics)
        json_object_set_new(*ret_seq_nos, index, highest_seq_nos(json_at(statistics, "shards")));
    return 0;
}
