#include "job/job_keys.h"

#include <math.h>

#include "base/memory.h"
#include "job/connection.h"

#define MOST_SLICES 1024
#define MOST_STEPS 1000

static JobDraft *draft_of(const Reader *reader) {
    return reader->context;
}

static bool is_word(Slice raw, const char *word) {
    if (raw.data[0] == '"')
        raw = (Slice){raw.data + 1, raw.size - 2};
    return slice_equal(raw, slice_of(word));
}

static int read_file_name(Reader *reader, const Key *key, Slice raw, void *field) {
    int r = read_text(reader, key, raw, field);
    if (r < 0 || strcmp(*(const char **)field, "-") != 0)
        return r;
    reader_fail(reader, raw, "cannot be standard input or output, where a job could not be resumed");
    return error_hint(reader->error, "Name a file. For one that is called \"-\", write \"./-\".");
}

/* source */

static int read_secret(Reader *reader, const Key *key, Slice raw, void *field) {
    if (slice_equal(raw, SLICE(JOB_REDACTED))) {
        reader_fail(reader, raw, "was blanked when this job was stored");
        return error_hint(reader->error, "Put the real value back.");
    }
    JobDraft *draft = draft_of(reader);
    GROW(draft->secrets, draft->secret_capacity, draft->secret_count + 1);
    draft->secrets[draft->secret_count++] = raw;
    return read_text(reader, key, raw, field);
}

static int read_headers(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    return connection_read_headers(reader, raw, read_secret, field);
}

static const Key remote_keys[] = {
    {"host", read_url, .offset = offsetof(JobRemote, host)},
    {"username", read_text, .offset = offsetof(JobRemote, username)},
    {"password", read_secret, .offset = offsetof(JobRemote, password)},
    {"api_key", read_secret, .offset = offsetof(JobRemote, api_key)},
    {"headers", read_headers, .offset = offsetof(JobRemote, headers)},
    {"socket_timeout", read_duration, offsetof(JobRemote, socket_timeout_ms), .min = 1},
    {"connect_timeout", read_duration, offsetof(JobRemote, connect_timeout_ms), .min = 1},
    {0},
};

static int read_remote(Reader *reader, const Key *key, Slice raw, void *field) {
    const JobRemote *remote = field;
    if (read_object(reader, key, raw, field) < 0)
        return -EINVAL;
    if (!remote->host)
        return reader_fail(reader, raw, "needs \"host\"");
    ClusterConfig login = {
        .username = remote->username, .password = remote->password, .api_key = remote->api_key};
    return connection_check_login(reader, raw, &login);
}

static const Key slice_keys[] = {
    {"id", read_integer, offsetof(JobSlice, id), .max = MOST_SLICES - 1},
    {"max", read_integer, offsetof(JobSlice, max), .min = 2, .max = MOST_SLICES},
    {"field", read_text, .offset = offsetof(JobSlice, field)},
    {0},
};

static const Key filter_keys[] = {
    {"includes", read_texts, .offset = offsetof(JobSource, includes)},
    {"excludes", read_texts, .offset = offsetof(JobSource, excludes)},
    {"include", read_texts, .offset = offsetof(JobSource, includes)},
    {"exclude", read_texts, .offset = offsetof(JobSource, excludes)},
    {0},
};

static int read_filter(Reader *reader, const Key *key, Slice raw, void *field) {
    JobSource *source = field;
    if (slice_equal(raw, SLICE("true")))
        return 0;
    if (slice_equal(raw, SLICE("false")))
        return reader_fail(reader, raw, "cannot be false: there would be nothing to copy");
    if (raw.data[0] != '{')
        return read_texts(reader, key, raw, &source->includes);

    if (read_object(reader, key, raw, field) < 0)
        return -EINVAL;
    if (reader_count(raw) > (size_t)(source->includes.items != NULL) + (source->excludes.items != NULL))
        return reader_fail(reader, raw, "has one key in two spellings");
    return 0;
}

static int read_sort(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    if (!strchr("{[\"", raw.data[0]))
        return reader_fail(reader, raw, "must be a field name, an object or an array of them");
    if (reader_count(raw) > 0)
        *(const char **)field = reader_compact(reader, raw);
    return 0;
}

static int read_search_key(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)field;
    Buffer *search = &draft_of(reader)->search;
    buffer_printf(search, "%s\"%s\":", search->size > 0 ? "," : "", key->name);
    reader_append_compact(search, raw);
    return 0;
}

#define USE_QUERY "Choose documents with \"source.query\" and \"max_docs\"."

static const Key source_keys[] = {
    {"index", read_names, .offset = offsetof(JobSource, indices)},
    {"type", read_names, .offset = offsetof(JobSource, types)},
    {"cluster", read_text, .offset = offsetof(JobSource, cluster)},
    {"file", read_file_name, .offset = offsetof(JobSource, file)},
    {"remote", read_remote, offsetof(JobSource, remote), .members = remote_keys},
    {"query", read_raw, .offset = offsetof(JobSource, query)},
    {"sort", read_sort, .offset = offsetof(JobSource, sort)},
    {"runtime_mappings", read_raw, .offset = offsetof(JobSource, runtime_mappings)},
    {"_source", read_filter, .members = filter_keys},
    {"size", read_integer, offsetof(JobSource, size), .min = 1},
    {"slice", read_object, offsetof(JobSource, slice), .members = slice_keys},

    /* The rest of a search body. These have a say in which documents match... */
    {"post_filter", .read = read_search_key},
    {"min_score", .read = read_search_key},
    {"indices_boost", .read = read_search_key},
    {"derived", .read = read_search_key},
    {"ext", .read = read_search_key},
    {"stats", .read = read_search_key},
    /* ...these only add to a reply what no reindex uses... */
    {"aggregations", .read = read_ignored},
    {"aggs", .read = read_ignored},
    {"docvalue_fields", .read = read_ignored},
    {"explain", .read = read_ignored},
    {"fields", .read = read_ignored},
    {"highlight", .read = read_ignored},
    {"profile", .read = read_ignored},
    {"script_fields", .read = read_ignored},
    {"seq_no_primary_term", .read = read_ignored},
    {"timeout", .read = read_ignored},
    {"track_scores", .read = read_ignored},
    {"track_total_hits", .read = read_ignored},
    {"version", .read = read_ignored},
    /* ...and these make no sense across pages. */
    {"collapse", read_refused, .advice = USE_QUERY},
    {"from", read_refused, .advice = USE_QUERY},
    {"knn", read_refused, .advice = USE_QUERY},
    {"pit", read_refused, .advice = USE_QUERY},
    {"rescore", read_refused, .advice = USE_QUERY},
    {"search_after", read_refused, .advice = USE_QUERY},
    {"terminate_after", read_refused, .advice = USE_QUERY},
    {"stored_fields", read_refused, .advice = "Choose fields with \"source._source\"."},
    {0},
};

/* dest */

static int read_version_type(Reader *reader, const Key *key, Slice raw, void *field) {
    if (!is_word(raw, "external_gt"))
        return read_word(reader, key, raw, field);
    *(VersionType *)field = VERSION_TYPE_EXTERNAL;
    return 0;
}

static int read_routing(Reader *reader, const Key *key, Slice raw, void *field) {
    JobDest *dest = field;
    const char *text;
    if (read_text(reader, key, raw, &text) < 0)
        return -EINVAL;
    if (text[0] == '=' && text[1] != '\0') {
        dest->routing = ROUTING_SET;
        dest->routing_value = text + 1;
    } else if (strcmp(text, "discard") == 0) {
        dest->routing = ROUTING_DISCARD;
    } else if (strcmp(text, "keep") != 0) {
        return reader_fail(reader, raw, "must be \"keep\", \"discard\" or \"=\" and a value");
    }
    return 0;
}

static const Key create_keys[] = {
    {"from_source", read_boolean, .offset = offsetof(JobCreate, from_source)},
    {"mappings", read_raw, .offset = offsetof(JobCreate, mappings)},
    {"settings", read_raw, .offset = offsetof(JobCreate, settings)},
    {0},
};

static int read_create(Reader *reader, const Key *key, Slice raw, void *field) {
    JobCreate *create = field;
    if (raw.data[0] == '{') {
        create->mode = CREATE_EXPLICIT;
        return read_object(reader, key, raw, field);
    }
    if (!is_word(raw, "auto") && !is_word(raw, "dynamic"))
        return reader_fail(reader, raw, "must be \"auto\", \"dynamic\" or {from_source, mappings, settings}");
    create->mode = is_word(raw, "auto") ? CREATE_AUTO : CREATE_DYNAMIC;
    return 0;
}

static const Key dest_keys[] = {
    {"index", read_text, .offset = offsetof(JobDest, index)},
    {"type", read_text, .offset = offsetof(JobDest, type)},
    {"cluster", read_text, .offset = offsetof(JobDest, cluster)},
    {"file", read_file_name, .offset = offsetof(JobDest, file)},
    {"overwrite", read_boolean, .offset = offsetof(JobDest, overwrite)},
    {"op_type", read_word, offsetof(JobDest, op_type), .words = WORDS("index", "create", "update")},
    {"upsert", read_boolean, .offset = offsetof(JobDest, upsert)},
    {"version_type", read_version_type, offsetof(JobDest, version_type),
     .words = WORDS("internal", "external", "external_gte")},
    {"routing", .read = read_routing},
    {"pipeline", read_text, .offset = offsetof(JobDest, pipeline)},
    {"create", read_create, offsetof(JobDest, create), .members = create_keys},
    {"max_indices", read_integer, offsetof(JobDest, max_indices), .min = 0},
    {"tune", read_boolean, .offset = offsetof(JobDest, tune)},
    {"prune", read_boolean, .offset = offsetof(JobDest, prune)},
    {"remote", read_refused,
     .advice = "Add the cluster to the configuration, and name it in \"dest.cluster\"."},
    {0},
};

/* script and transforms */

typedef struct Script {
    const char *source;
    const char *id;
    const char *params;
    unsigned language;
} Script;

/* Keeps the string as JSON text. */
static int read_quoted(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    *(const char **)field = arena_copy(reader->arena, raw).data;
    return raw.data[0] == '"' ? 0 : reader_fail(reader, raw, "must be a string");
}

static const Key script_keys[] = {
    {"source", read_quoted, .offset = offsetof(Script, source)},
    {"inline", read_quoted, .offset = offsetof(Script, source)},
    {"id", read_quoted, .offset = offsetof(Script, id)},
    {"stored", read_quoted, .offset = offsetof(Script, id)},
    {"params", read_raw, .offset = offsetof(Script, params)},
    {"lang", read_word, offsetof(Script, language), .words = WORDS("painless")},
    {0},
};

static int read_script(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)field;
    Script script = {0};
    if (raw.data[0] == '"') {
        script.source = arena_copy(reader->arena, raw).data;
    } else {
        if (read_object(reader, key, raw, &script) < 0)
            return -EINVAL;
        if (reader_count(raw) - (script.params != NULL) - (reader_given(reader, "script.lang") > 0) != 1)
            return reader_fail(reader, raw, "needs either \"source\" or \"id\"");
    }
    draft_of(reader)->script = (JobStep){
        .name = "painless",
        .parameters = arena_printf(reader->arena, "{\"%s\":%s%s%s}", script.id ? "id" : "source",
                                   script.id ? script.id : script.source, script.params ? ",\"params\":" : "",
                                   script.params ? script.params : ""),
        .line = reader_line(reader, raw),
        .is_script = true,
    };
    return 0;
}

static int add_step(Reader *reader, const char *name, Slice raw, void *context) {
    Job *job = context;
    if (name[strspn(name, ALPHANUMERIC "_-")] != '\0') {
        reader_fail(reader, raw, "is no plugin name, which has only letters, digits, \"_\" and \"-\"");
        return error_hint(reader->error, "\"reindexctl plugins\" lists the names.");
    }
    JobStep *step = &job->steps[job->step_count++];
    /* What is no object is the plugin's shorthand, which the host checks. */
    *step =
        (JobStep){.name = name, .parameters = reader_compact(reader, raw), .line = reader_line(reader, raw)};
    return 0;
}

static int read_transform(Reader *reader, Slice raw, void *job) {
    if (raw.data[0] != '{' || reader_count(raw) != 1)
        return reader_fail(reader, raw,
                           "must have entries of the form {\"NAME\": {PARAMETERS}}, one name each");
    return reader_each_member(reader, raw, add_step, job);
}

static int read_transforms(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    Job *job = field;
    size_t count = reader_count(raw);
    if (raw.data[0] != '[' || count > MOST_STEPS)
        return reader_fail(reader, raw, "must be an array of at most %d transforms", MOST_STEPS);
    job->steps = arena_alloc(reader->arena, count * sizeof *job->steps);
    return reader_each_element(reader, raw, read_transform, job);
}

/* The top level */

static int read_slices(Reader *reader, const Key *key, Slice raw, void *field) {
    if (is_word(raw, "auto") || read_integer(reader, key, raw, field) == 0)
        return 0;
    return reader_fail(reader, raw, "must be \"auto\" or a whole number from 1 to %d", MOST_SLICES);
}

static int read_max_docs(Reader *reader, const Key *key, Slice raw, void *field) {
    int64_t earlier = *(int64_t *)field;
    int r = read_integer(reader, key, raw, field);
    if (r == 0 && earlier != 0 && earlier != *(int64_t *)field)
        return reader_fail(reader, raw,
                           "differs from the other of \"size\" and \"max_docs\", which mean the same");
    return r;
}

static int read_rate(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    const char *text;
    if (reader_scalar(reader, raw, &text) < 0)
        return -EINVAL;
    char *end;
    double rate = strtod(text, &end);
    if (*end != '\0' || !isfinite(rate) || (rate <= 0 && rate != JOB_UNLIMITED))
        return reader_fail(reader, raw, "must be a number above 0, or -1 for no limit");
    *(double *)field = rate;
    return 0;
}

static int read_active_shards(Reader *reader, const Key *key, Slice raw, void *field) {
    int64_t count;
    if (!is_word(raw, "all") && read_integer(reader, key, raw, &count) < 0)
        return reader_fail(reader, raw, "must be \"all\" or a whole number");
    return reader_scalar(reader, raw, field);
}

static int read_unused_boolean(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)field;
    bool unused;
    return read_boolean(reader, key, raw, &unused);
}

static int read_choice(Reader *reader, const Key *key, Slice raw, void *field) {
    bool yes = false;
    int r = read_boolean(reader, key, raw, &yes);
    *(Choice *)field = yes ? CHOICE_YES : CHOICE_NO;
    return r;
}

static int read_when(Reader *reader, const Key *key, Slice raw, void *field) {
    unsigned word = 0;
    int r = read_word(reader, key, raw, &word);
    *(bool *)field = word == 1;
    return r;
}

static const Key retry_keys[] = {
    {"max", read_integer, offsetof(JobRetry, max), .max = INT32_MAX},
    {"initial", read_duration, offsetof(JobRetry, initial_ms), .min = 1},
    {"max_wait", read_duration, offsetof(JobRetry, max_wait_ms), .min = 1},
    {0},
};

static const Key cutover_keys[] = {
    {"alias", read_names, .offset = offsetof(JobCutover, aliases)},
    {"when", read_when, offsetof(JobCutover, manual), .words = WORDS("auto", "manual")},
    {"block_source", read_choice, .offset = offsetof(JobCutover, block_source)},
    {"max_block", read_duration, offsetof(JobCutover, max_block_ms), .min = 1},
    {"allow_rejects", read_boolean, .offset = offsetof(JobCutover, allow_rejects)},
    {"replace_index", read_boolean, .offset = offsetof(JobCutover, replace_index)},
    {0},
};

static const Key accept_keys[] = {
    {"partial_source", read_boolean, .offset = offsetof(JobAccept, partial_source)},
    {"restricted_account", read_boolean, .offset = offsetof(JobAccept, restricted_account)},
    {"lifecycle_policy", read_boolean, .offset = offsetof(JobAccept, lifecycle_policy)},
    {"low_disk", read_boolean, .offset = offsetof(JobAccept, low_disk)},
    {0},
};

const Key job_keys[] = {
    {"source", read_object, offsetof(Job, source), .members = source_keys},
    {"dest", read_object, offsetof(Job, dest), .members = dest_keys},
    {"script", read_script, .members = script_keys},
    {"transforms", .read = read_transforms},
    {"conflicts", read_word, offsetof(Job, conflicts), .words = WORDS("abort", "proceed")},
    {"max_docs", read_max_docs, offsetof(Job, max_docs), .min = 1},
    {"size", read_max_docs, offsetof(Job, max_docs), .min = 1},
    {"slices", read_slices, offsetof(Job, slices), .min = 1, .max = MOST_SLICES},
    {"requests_per_second", read_rate, .offset = offsetof(Job, requests_per_second)},
    {"refresh", read_boolean, .offset = offsetof(Job, refresh)},
    {"require_alias", read_boolean, .offset = offsetof(Job, require_alias)},
    {"timeout", read_duration, .offset = offsetof(Job, timeout_ms)},
    {"scroll", read_duration, offsetof(Job, scroll_ms), .min = 1},
    {"wait_for_active_shards", read_active_shards, .offset = offsetof(Job, wait_for_active_shards)},
    {"wait_for_completion", .read = read_unused_boolean},
    {"max_failures", read_integer, offsetof(Job, max_failures), .min = JOB_UNLIMITED},
    {"rejects", read_word, offsetof(Job, rejects), .words = WORDS("", "documents", "ids")},
    {"collisions", read_word, offsetof(Job, collisions), .words = WORDS("fail", "overwrite")},
    {"retry", read_object, offsetof(Job, retry), .members = retry_keys},
    {"verify", read_word, offsetof(Job, verify), .words = WORDS("counts", "full", "none")},
    {"follow", read_boolean, .offset = offsetof(Job, follow)},
    {"cutover", read_object, offsetof(Job, cutover), .members = cutover_keys},
    {"accept", read_object, offsetof(Job, accept), .members = accept_keys},
    {"$schema", .read = read_ignored},
    {0},
};
