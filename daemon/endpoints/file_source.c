/* Hands out runs of a file as batches, and keeps the cursor.
 *
 * The cursor holds a sum of the hashes of the records before it, leaving out the rejected ones. A file that
 * was touched, copied, added to or mended can so be told from one whose copied part is no longer the same. */
#include "endpoints/file_source.h"

#include <inttypes.h>
#include <stdatomic.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/compare.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "endpoints/file_splitter.h"

#define STATE_KEY "file_source"

/* Rejected lines past this many count into the sum, so mending them means starting afresh. */
#define MOST_MENDABLE 10000

typedef struct Claim {
    FilePlace end;
    size_t count;
    uint64_t hashes[];
} Claim;

typedef struct FileSource {
    Source source;
    const Job *job;
    int64_t resent_lines; /* an earlier worker handed out this many */
    _Atomic int64_t handed_lines;
    _Atomic int64_t expected;

    pthread_mutex_t mutex; /* for these two */
    Splitter splitter;
    uint64_t sequence;

    FilePlace cursor;
    uint64_t sum;
    json_t *mendable; /* line numbers, rising */
} FileSource;

static uint64_t hash_record(const Record *record, const Buffer *input) {
    Slice head = line_text(&record->head, input);
    Slice body = line_text(&record->body, input);
    uint64_t parts[] = {(uint64_t)record->head.number, XXH3_64bits(head.data, head.size),
                        XXH3_64bits(body.data, body.size)};
    return XXH3_64bits(parts, sizeof parts);
}

static int64_t estimate_records(const Splitter *splitter) {
    const FileStream *stream = &splitter->stream;
    double file_share = (double)(stream->consumed - stream->inflater.avail_in) / (double)stream->size;
    double share = file_share * (double)splitter->place.offset / (double)stream->offset;
    return (int64_t)((double)splitter->place.records / share);
}

static int claim_run(FileSource *source, Batch *batch, Run *ret_run, Error *error) {
    size_t most = MIN(batch->limit ?: SIZE_MAX, (size_t)source->job->source.size ?: SIZE_MAX);
    LOCK_SCOPE(&source->mutex);
    int r = splitter_next(&source->splitter, (RunLimit){most, INT64_MAX}, batch, ret_run, error);
    if (r > 0) {
        batch->sequence = source->sequence++;
        source->handed_lines = MAX(ret_run->end.lines, source->resent_lines);
        source->expected = estimate_records(&source->splitter);
    }
    return r;
}

static int read_batch(Source *base, Batch *batch, Error *error) {
    FileSource *source = (FileSource *)base;
    Run run;
    int r = claim_run(source, batch, &run, error);
    if (r <= 0)
        return r;

    Claim *claim = batch->claim = arena_alloc(&batch->arena, sizeof *claim + run.count * sizeof(uint64_t));
    *claim = (Claim){run.end, run.count};
    for (size_t i = 0; i < run.count; i++) {
        Hit *hit = file_record_parse(&run.records[i], source->splitter.addressed, source->job, batch);
        hit->resent = hit->position <= source->resent_lines;
        claim->hashes[i] = hash_record(&run.records[i], &batch->input);
    }
    return 1;
}

static void settle(Source *base, const Batch *batch) {
    FileSource *source = (FileSource *)base;
    const Claim *claim = batch->claim;
    for (size_t i = 0; i < claim->count; i++) {
        bool rejected = i < batch->count && batch->hits[i].outcome == OUTCOME_REJECTED;
        if (rejected && json_array_size(source->mendable) < MOST_MENDABLE)
            json_array_append_new(source->mendable, json_integer(batch->hits[i].position));
        else
            source->sum += claim->hashes[i];
    }
    source->cursor = claim->end;
}

static int save(Source *base, State *state, Error *error) {
    FileSource *source = (FileSource *)base;
    json_auto_t *record =
        json_pack("{ss sI sI sI sI sI sO}", "stamp", source->splitter.stream.stamp, "offset",
                  (json_int_t)source->cursor.offset, "lines", (json_int_t)source->cursor.lines, "records",
                  (json_int_t)source->cursor.records, "handed", (json_int_t)source->handed_lines, "sum",
                  (json_int_t)source->sum, "mendable", source->mendable);
    return state_put(state, STATE_KEY, record, error);
}

static int64_t expected(Source *base) {
    return ((FileSource *)base)->expected;
}

static void close_source(Source *base) {
    FileSource *source = (FileSource *)base;
    splitter_close(&source->splitter);
    json_decref(source->mendable);
    free(source);
}

static bool is_mendable(const FileSource *source, int64_t line, size_t *next) {
    while (*next < json_array_size(source->mendable) &&
           json_integer_value(json_array_get(source->mendable, *next)) < line)
        ++*next;
    return json_integer_value(json_array_get(source->mendable, *next)) == line;
}

/* Reads a changed file up to the cursor's line, and moves the cursor to where that now is. */
static int find_cursor_again(FileSource *source, Error *error) {
    Splitter *splitter = &source->splitter;
    _cleanup_(batch_done) Batch batch = {0};
    uint64_t sum = 0;
    size_t next_mendable = 0;
    RunLimit limit = {SIZE_MAX, source->cursor.lines};
    for (int r = 1; r > 0; batch_reset(&batch)) {
        Run run;
        if ((r = stop_check(error)) < 0 || (r = splitter_next(splitter, limit, &batch, &run, error)) < 0)
            return r;
        for (size_t i = 0; i < run.count; i++)
            if (!is_mendable(source, run.records[i].head.number, &next_mendable))
                sum += hash_record(&run.records[i], &batch.input);
    }
    if (sum == source->sum) {
        source->cursor = splitter->place;
        return 0;
    }
    error_format(error, -ESTALE, "\"%s\" has changed within the %" PRId64 " lines that were already read",
                 splitter->stream.file.path, source->cursor.lines);
    return error_hint(error, "Only rejected lines may be mended or blanked, and none added or removed there. "
                             "Undo the change, or start afresh: run with --fresh, or submit the job again.");
}

static int resume(FileSource *source, State *state, Error *error) {
    json_auto_t *record = NULL;
    int r = state_get(state, STATE_KEY, &record, error);
    if (r < 0 || !record)
        return r;
    source->cursor = (FilePlace){.offset = json_integer_value(json_at(record, "offset")),
                                 .lines = json_integer_value(json_at(record, "lines")),
                                 .records = json_integer_value(json_at(record, "records"))};
    source->handed_lines = source->resent_lines = json_integer_value(json_at(record, "handed"));
    source->expected = source->cursor.records;
    source->sum = (uint64_t)json_integer_value(json_at(record, "sum"));
    json_array_extend(source->mendable, json_at(record, "mendable"));

    if (text_equal(json_text_at(record, "stamp"), source->splitter.stream.stamp))
        return splitter_seek(&source->splitter, &source->cursor, error);
    return find_cursor_again(source, error);
}

int file_source_open(const Job *job, const Config *config, State *state, Source **ret_source, Error *error) {
    FileSource *source = xmalloc(sizeof *source);
    *source = (FileSource){
        .source = {.ordered = true,
                   .read = read_batch,
                   .settle = settle,
                   .save = save,
                   .expected = expected,
                   .close = close_source},
        .job = job,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .mendable = json_array(),
    };
    int r = splitter_open(&source->splitter, config, job->source.file, error);
    if (r == 0 && state)
        r = resume(source, state, error);
    if (r < 0) {
        close_source(&source->source);
        return r;
    }
    *ret_source = &source->source;
    return 0;
}
