/* What the keys of a job must satisfy together, and the defaults that depend on other keys. */
#include "job/job_keys.h"

typedef struct Exclusion {
    const char *path;
    const char *other;
    const char *reason;
} Exclusion;

#define NO_SEARCH "A file is read whole. Choose documents with the \"filter\" transform."
#define NO_INDEX "That key is about indices. Remove it."
#define WHOLE_COPY "That needs a copy of all documents."

static const Exclusion exclusions[] = {
    {"source.index", "source.file", "A job reads one or the other."},
    {"source.cluster", "source.file", "A job reads one or the other."},
    {"source.remote", "source.file", "A job reads one or the other."},
    {"source.remote", "source.cluster", "A job reads one or the other."},
    {"source.type", "source.file", NO_SEARCH},
    {"source.query", "source.file", NO_SEARCH},
    {"source.post_filter", "source.file", NO_SEARCH},
    {"source.min_score", "source.file", NO_SEARCH},
    {"source.runtime_mappings", "source.file", NO_SEARCH},
    {"source.slice", "source.file", "Split the file, and give each part a job."},
    {"source.sort", "source.file", "A file is read in the order of its lines."},
    {"cutover", "source.file", "A cutover moves aliases from one index to another."},
    {"cutover", "dest.file", "A cutover moves aliases from one index to another."},
    {"dest.cluster", "dest.file", "A job writes to one or the other."},
    {"dest.pipeline", "dest.file", "Ingest pipelines run in a cluster. Use transforms."},
    {"dest.create", "dest.file", NO_INDEX},
    {"cutover", "max_docs", WHOLE_COPY},
    {"cutover", "size", WHOLE_COPY},
    {"cutover", "source.slice", WHOLE_COPY},
};

static int refuse(Reader *reader, const char *path, const char *other, const char *reason) {
    reader_fail_at(reader, path, "cannot be combined with %s", other);
    return error_hint(reader->error, "%s", reason);
}

static int check_exclusions(Reader *reader) {
    for (size_t i = 0; i < ELEMENTSOF(exclusions); i++) {
        const Exclusion *rule = &exclusions[i];
        if (reader_given(reader, rule->path) && reader_given(reader, rule->other))
            return refuse(reader, rule->path, arena_printf(reader->arena, "\"%s\"", rule->other),
                          rule->reason);
    }
    return 0;
}

static int check_source(Reader *reader, const Job *job) {
    const JobSource *source = &job->source;
    if (!reader_given(reader, "source"))
        return reader_fail_at(reader, "source", "is missing");
    if (!source->file && source->indices.count == 0)
        return reader_fail_at(reader, "source", "needs \"index\" or \"file\"");

    if (reader_given(reader, "source.slice")) {
        if (!reader_given(reader, "source.slice.id") || source->slice.max == 0)
            return reader_fail_at(reader, "source.slice", "needs \"id\" and \"max\"");
        if (source->slice.id >= source->slice.max)
            return reader_fail_at(reader, "source.slice.id", "must be below \"max\": slices count from 0");
        if (job->slices > 1)
            return refuse(reader, "slices", "\"source.slice\"", "Remove \"slices\": it is found by itself.");
    }
    if (job->max_docs > 0 && job->max_docs < job->slices)
        return reader_fail_at(reader, "slices", "must not exceed \"max_docs\"");
    return 0;
}

static int check_dest(Reader *reader, const Job *job) {
    const JobDest *dest = &job->dest;
    if (!dest->file && !dest->index) {
        reader_fail_at(reader, "dest",
                       reader_given(reader, "dest") ? "needs \"index\" or \"file\"" : "is missing");
        return error_hint(reader->error, "To keep the source's names, or to leave them to a transform or "
                                         "script, write \"index\": \"{{_index}}\" in \"dest\".");
    }
    if (job->source.cluster && !dest->cluster && !dest->file) {
        reader_fail_at(reader, "dest", "needs \"cluster\", because \"source\" names one");
        return error_hint(reader->error, "Name the same cluster, or \"" CONFIG_DEFAULT_CLUSTER "\".");
    }

    if (dest->overwrite && !dest->file)
        return reader_fail_at(reader, "dest.overwrite", "applies only to \"dest.file\"");
    if (dest->file && dest->op_type != OP_TYPE_INDEX)
        return refuse(reader, "dest.op_type", "\"dest.file\"", NO_INDEX);
    if (dest->upsert && dest->op_type != OP_TYPE_UPDATE)
        return reader_fail_at(reader, "dest.upsert", "needs \"op_type\": \"update\"");
    if (dest->op_type != OP_TYPE_INDEX && dest->version_type != VERSION_TYPE_INTERNAL)
        return refuse(reader, "dest.version_type", "this \"dest.op_type\"",
                      "Servers take external versions only with \"op_type\": \"index\".");
    if (job->source.file && dest->create.from_source && reader_given(reader, "dest.create.from_source"))
        return refuse(reader, "dest.create.from_source", "\"source.file\"",
                      "A file has no mappings. Give \"dest.create.mappings\".");
    return 0;
}

static int check_migration(Reader *reader, const Job *job) {
    if (job->follow && (job->source.file || job->dest.file))
        return refuse(reader, "follow", "a file", "Only a copy between clusters can follow changes.");
    if (job->follow && job->max_docs > 0)
        return refuse(reader, "follow", "\"max_docs\"", WHOLE_COPY);
    if (job->dest.prune && job->dest.file)
        return refuse(reader, "dest.prune", "\"dest.file\"", NO_INDEX);
    if (job->dest.prune && job_is_partial(job))
        return refuse(reader, "dest.prune", "\"max_docs\" or \"source.slice\"",
                      "It would delete the documents that this job leaves out.");

    if (!reader_given(reader, "cutover"))
        return 0;
    if (!job_has_cutover(job))
        return reader_fail_at(reader, "cutover", "needs \"alias\"");
    if (reader_given(reader, "verify") && job->verify != VERIFY_FULL)
        return refuse(reader, "verify", "\"cutover\" unless it is \"full\"",
                      "Every document is compared before aliases move. Remove \"verify\".");
    return 0;
}

/* One bound that was given moves the default of the other out of its way. */
static int settle_retry(Reader *reader, JobRetry *retry) {
    if (retry->initial_ms <= retry->max_wait_ms)
        return 0;
    if (!reader_given(reader, "retry.initial"))
        retry->initial_ms = retry->max_wait_ms;
    else if (!reader_given(reader, "retry.max_wait"))
        retry->max_wait_ms = retry->initial_ms;
    else
        return reader_fail_at(reader, "retry.initial", "must not exceed \"retry.max_wait\"");
    return 0;
}

int job_apply_rules(Reader *reader, Job *job) {
    if (check_exclusions(reader) < 0 || check_source(reader, job) < 0 || check_dest(reader, job) < 0 ||
        check_migration(reader, job) < 0 || settle_retry(reader, &job->retry) < 0)
        return -EINVAL;

    if (!job->source.file && !job->source.remote.host && !job->source.cluster)
        job->source.cluster = CONFIG_DEFAULT_CLUSTER;
    if (!job->dest.file && !job->dest.cluster)
        job->dest.cluster = CONFIG_DEFAULT_CLUSTER;
    if (job->source.file)
        job->dest.create.from_source = false;
    if (job_has_cutover(job))
        job->verify = VERIFY_FULL;
    job->dest.index_line = reader_given(reader, "dest.index");
    return 0;
}
