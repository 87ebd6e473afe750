/* Reading a job: the console's request line, the body, and what is derived from them. */
#include "job/job.h"

#include <inttypes.h>
#include <strings.h>
#include <xxhash.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/plain_text.h"
#include "document/emit.h"
#include "job/connection.h"
#include "job/job_keys.h"
#include "job/relaxed.h"

static const Job defaults = {
    .dest = {.create.from_source = true, .max_indices = 1000, .tune = true},
    .requests_per_second = JOB_UNLIMITED,
    .timeout_ms = MINUTE_MS,
    .scroll_ms = 5 * MINUTE_MS,
    .retry = {.max = 20, .initial_ms = 250, .max_wait_ms = 30 * SECOND_MS},
    .cutover.max_block_ms = 30 * SECOND_MS,
};

static void draft_done(JobDraft *draft) {
    job_free(draft->job);
    buffer_done(&draft->search);
    free(draft->secrets);
}

static bool shapes_the_reply(Slice name) {
    return slice_equal(name, SLICE("pretty")) || slice_equal(name, SLICE("human")) ||
           slice_equal(name, SLICE("error_trace")) || slice_equal(name, SLICE("filter_path")) ||
           slice_equal(name, SLICE("format"));
}

static int parse_request(Reader *reader, Slice request, Slice *ret_query) {
    Slice method = text_take_until(&request, ' ');
    request = text_trimmed(request);
    *ret_query = text_take_until(&request, ' ');
    Slice path = text_take_until(ret_query, '?');
    request = text_trimmed(request);

    bool is_post = method.size == strlen("POST") && strncasecmp(method.data, "POST", method.size) == 0;
    bool is_reindex = slice_equal(path, SLICE("_reindex")) || slice_equal(path, SLICE("/_reindex")) ||
                      slice_equal(path, SLICE("_reindex/")) || slice_equal(path, SLICE("/_reindex/"));
    if (is_post && is_reindex && (request.size == 0 || request.data[0] == '#' || request.data[0] == '/'))
        return 0;
    error_format(reader->error, -EINVAL, "%s, line %u: expected \"POST _reindex\" or a JSON object",
                 reader->subject, reader->outside_line);
    return error_hint(reader->error, "A job is the body of one _reindex request, without the cluster's URL.");
}

/* Reads the URL's parameters as top-level keys, and appends as members those that the body lacks. */
static int read_parameters(Reader *reader, Slice query, Slice body, Job *job, Buffer *ret_members) {
    _cleanup_(buffer_done) Buffer raw = {0};
    json_auto_t *seen = json_object();
    while (query.size > 0) {
        Slice value = text_take_until(&query, '&');
        Slice name = url_decode(text_take_until(&value, '='), reader->arena);
        if (name.size == 0 || shapes_the_reply(name))
            continue;
        value = value.size > 0 ? url_decode(value, reader->arena) : SLICE("true");
        raw.size = 0;
        emit_string(&raw, value);

        Slice in_body = reader_find(body, name, reader->arena);
        if (in_body.data && in_body.data[0] == '"')
            in_body = scan_decode(in_body, reader->arena);
        if (json_object_getn(seen, name.data, name.size) || (in_body.data && !slice_equal(in_body, value)))
            return error_set(reader->error, -EINVAL, "%s, line %u: the URL's %s is given again elsewhere",
                             reader->subject, reader->outside_line, relaxed_quote(name, reader->arena));
        json_object_setn_new_nocheck(seen, name.data, name.size, json_true());
        if (in_body.data)
            continue;
        if (reader_member(reader, job_keys, name, buffer_slice(&raw), job) < 0)
            return -EINVAL;
        buffer_printf(ret_members, " \"%s\": %s,", name.data, buffer_string(&raw));
    }
    return 0;
}

static const char *redact(const JobDraft *draft, Slice body, Slice url_members) {
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append_char(&text, '{');
    buffer_append(&text, url_members);
    const char *at = body.data + 1;
    for (size_t i = 0; i < draft->secret_count; i++) {
        buffer_append(&text, (Slice){at, (size_t)(draft->secrets[i].data - at)});
        buffer_append(&text, SLICE(JOB_REDACTED));
        at = draft->secrets[i].data + draft->secrets[i].size;
    }
    buffer_append(&text, (Slice){at, (size_t)(body.data + body.size - at)});
    buffer_append_char(&text, '\n');
    return arena_copy(&draft->job->arena, buffer_slice(&text)).data;
}

static void mix_text(uint64_t *hash, const char *text) {
    *hash = XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) + 1 : 0, *hash);
}

static void mix_list(uint64_t *hash, const TextList *list) {
    for (size_t i = 0; i < list->count; i++)
        mix_text(hash, list->items[i]);
    mix_text(hash, NULL);
}

static uint64_t fingerprint(const Job *job) {
    const JobSource *source = &job->source;
    const JobDest *dest = &job->dest;
    /* A ledger that began halfway would lack what came before, and pruning would delete that. */
    bool needs_ledger = job->follow || job->verify == VERIFY_FULL || dest->prune;
    _cleanup_free_ char *numbers = xasprintf(
        "%" PRId64 " %" PRId64 " %" PRId64 " %u %u %u %d %d", source->slice.id, source->slice.max,
        job->max_docs, dest->op_type, dest->version_type, dest->routing, dest->upsert, needs_ledger);
    const char *texts[] = {
        numbers,
        source->file,
        source->cluster,
        source->remote.host,
        source->query,
        source->sort,
        source->search,
        source->runtime_mappings,
        source->slice.field,
        dest->file,
        dest->cluster,
        dest->index,
        dest->type,
        dest->routing_value,
        dest->pipeline,
    };

    uint64_t hash = 0;
    for (size_t i = 0; i < ELEMENTSOF(texts); i++)
        mix_text(&hash, texts[i]);
    mix_list(&hash, &source->indices);
    mix_list(&hash, &source->types);
    mix_list(&hash, &source->includes);
    mix_list(&hash, &source->excludes);
    for (size_t i = 0; i < job->step_count; i++) {
        mix_text(&hash, job->steps[i].name);
        mix_text(&hash, job->steps[i].parameters);
    }
    return hash;
}

static void put_script_first(Job *job, const JobStep *script) {
    JobStep *steps = arena_alloc(&job->arena, (job->step_count + 1) * sizeof *steps);
    steps[0] = *script;
    for (size_t i = 0; i < job->step_count; i++)
        steps[i + 1] = job->steps[i];
    job->steps = steps;
    job->step_count++;
}

static int read_job(Reader *reader, Slice request, JobDraft *draft) {
    Job *job = draft->job;
    Slice body = text_trimmed(reader->text);
    Slice query = {0};
    _cleanup_(buffer_done) Buffer url_members = {0};
    if ((request.data && parse_request(reader, request, &query) < 0) ||
        read_object(reader, &(Key){.members = job_keys}, body, job) < 0 ||
        read_parameters(reader, query, body, job, &url_members) < 0 || job_apply_rules(reader, job) < 0)
        return -EINVAL;

    if (draft->script.name)
        put_script_first(job, &draft->script);
    if (draft->search.size > 0)
        job->source.search = arena_printf(&job->arena, "{%s}", buffer_string(&draft->search));
    job->fingerprint = fingerprint(job);
    job->redacted = redact(draft, body, buffer_slice(&url_members));
    job->has_secrets = draft->secret_count > 0;
    return 0;
}

static const char *join_names(const TextList *names, Arena *arena) {
    _cleanup_(buffer_done) Buffer list = {0};
    for (size_t i = 0; i < names->count; i++)
        buffer_printf(&list, "%s%s", i > 0 ? "," : "", names->items[i]);
    return arena_copy(arena, buffer_slice(&list)).data;
}

int job_parse(Slice text, const char *name, Job **ret_job, Error *error) {
    _cleanup_(draft_done) JobDraft draft = {.job = xmalloc(sizeof(Job))};
    Job *job = draft.job;
    *job = defaults;
    job->name = arena_copy(&job->arena, slice_of(name)).data;
    job->subject = arena_printf(&job->arena, "job %s", relaxed_quote(slice_of(name), &job->arena));
    if (text.size > LIMIT_JOB_SIZE)
        return error_set(error, -EINVAL, "%s is larger than the limit of %zu MiB", job->subject,
                         LIMIT_JOB_SIZE / MIB);

    _cleanup_(relaxed_done) Relaxed relaxed = {0};
    int r = relaxed_read(text, job->subject, &relaxed, error);
    if (r < 0)
        return r;

    _cleanup_(reader_done) Reader reader = {
        .subject = job->subject,
        .text = buffer_slice(&relaxed.json),
        .outside_line = relaxed.request_line,
        .arena = &job->arena,
        .error = error,
        .context = &draft,
    };
    r = read_job(&reader, relaxed.request, &draft);
    if (r < 0)
        return r;
    job->source.expression = join_names(&job->source.indices, &job->arena);
    *ret_job = TAKE_PTR(draft.job);
    return 0;
}

void job_free(Job *job) {
    if (job)
        arena_done(&job->arena);
    free(job);
}
