/* Turns batches into lines. With gzip each batch is a member of its own, so that lanes compress side by side
 * and the file can be cut after any batch. */
#include "endpoints/file_sink.h"

#include "base/gzip.h"
#include "base/memory.h"
#include "document/hit_json.h"
#include "endpoints/file_output.h"

#define GZIP_LEVEL 3 /* higher levels cost much time for little space */

typedef struct FileSink {
    Sink sink;
    bool gzip;
    FileOutput output;
} FileSink;

static int compress_in_place(Buffer *bytes, Error *error) {
    _cleanup_(buffer_done) Buffer member = {0};
    if (!gzip_append(&member, buffer_slice(bytes), GZIP_LEVEL))
        return error_set(error, -ENOMEM, "could not compress %zu bytes: %m", bytes->size);
    bytes->size = 0;
    buffer_append(bytes, buffer_slice(&member));
    return 0;
}

/* A document that a transform deletes is just left out. A delete that the source file held is passed on, in
 * bulk form, since an earlier line may hold the document. */
static void encode_hit(const Hit *hit, Buffer *lines) {
    if (hit->operation == OPERATION_WRITE) {
        hit_emit_line(lines, &hit->to, hit->version, hit->body);
    } else if (!hit->source.data) {
        buffer_append(lines, SLICE("{\"delete\":{"));
        hit_emit_members(lines, &hit->to, hit->version, (Slice){0});
        buffer_append(lines, SLICE("}}\n"));
    }
}

static int encode(Sink *base, Batch *batch, Error *error) {
    for (size_t i = 0; i < batch->count; i++)
        if (batch->hits[i].outcome == OUTCOME_PENDING)
            encode_hit(&batch->hits[i], &batch->output);
    return ((FileSink *)base)->gzip ? compress_in_place(&batch->output, error) : 0;
}

static int write_batch(Sink *base, Batch *batch, Error *error) {
    int r = file_output_append(&((FileSink *)base)->output, buffer_slice(&batch->output), error);
    return r < 0 ? r : sink_accept_all(base, batch, error);
}

static int save(Sink *base, Error *error) {
    return file_output_save(&((FileSink *)base)->output, error);
}

static int finish(Sink *base, Error *error) {
    FileSink *sink = (FileSink *)base;
    /* A file of no bytes is not valid gzip. */
    if (sink->gzip && sink->output.extent == 0) {
        _cleanup_(buffer_done) Buffer member = {0};
        int r = compress_in_place(&member, error);
        if (r < 0 || (r = file_output_append(&sink->output, buffer_slice(&member), error)) < 0)
            return r;
    }
    return file_output_publish(&sink->output, error);
}

static void close_sink(Sink *base) {
    file_output_close(&((FileSink *)base)->output);
    free(base);
}

int file_sink_check(const Job *job, const Config *config, Error *error) {
    _cleanup_(job_file_done) JobFile file = {0};
    int r = job_file_open(config, job->dest.file, &file, error);
    return r < 0 ? r : file_output_check(job, config, &file, error);
}

int file_sink_open(const Job *job, const Config *config, State *state, Sink **ret_sink, Error *error) {
    const char *ending = strrchr(job->dest.file, '.');
    FileSink *sink = xmalloc(sizeof *sink);
    *sink = (FileSink){
        .sink = {.ordered = true,
                 .encode = encode,
                 .write = write_batch,
                 .save = save,
                 .finish = finish,
                 .close = close_sink},
        .gzip = ending && strcasecmp(ending, ".gz") == 0,
    };
    int r = file_output_open(&sink->output, job, config, state, error);
    if (r < 0) {
        close_sink(&sink->sink);
        return r;
    }
    *ret_sink = &sink->sink;
    return 0;
}
