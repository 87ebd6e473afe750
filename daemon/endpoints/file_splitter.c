#include "endpoints/file_splitter.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/plain_text.h"
#include "base/stop.h"

#define RUN_SIZE MIB
#define MOST_RECORDS 8192 /* tiny documents cost more as hits than as text */

/* Small enough to be in the cache still when it is searched for line ends, and to be cheap to put back. */
#define CHUNK (64 * KIB)

#define LINES_SAMPLED 16

typedef struct Cutter {
    Splitter *splitter;
    Buffer *input;
    size_t used; /* by whole lines */
    int64_t lines;
} Cutter;

static int refuse_long_line(const Cutter *cutter, Error *error) {
    error_format(error, -EFBIG, "\"%s\", line %" PRId64 ": the line is longer than the limit of %zu MiB",
                 cutter->splitter->stream.file.path, cutter->lines + 1, LIMIT_DOCUMENT_SIZE / MIB);
    return error_hint(error, "The file must hold one document on each line.");
}

/* Returns 1, or 0 at the end. The line may be blank. */
static int cut_line(Cutter *cutter, Line *ret_line, Error *error) {
    Buffer *input = cutter->input;
    size_t end = cutter->used;
    for (;;) {
        const char *line_break = memchr(input->data + end, '\n', input->size - end);
        end = line_break ? (size_t)(line_break - input->data) + 1 : input->size;
        if (end - cutter->used > LIMIT_DOCUMENT_SIZE)
            return refuse_long_line(cutter, error);
        if (line_break)
            break;
        int r = file_stream_read(&cutter->splitter->stream, CHUNK, input, error);
        if (r < 0 || (r == 0 && end == cutter->used))
            return r;
        if (r == 0)
            break;
    }

    /* Files that were joined have a byte order mark at each seam. */
    Slice text =
        text_without_line_end(text_without_bom((Slice){input->data + cutter->used, end - cutter->used}));
    *ret_line = (Line){++cutter->lines, (size_t)(text.data - input->data), text.size};
    cutter->used = end;
    return 1;
}

static bool is_blank(const Line *line, const Buffer *input) {
    Slice text = line_text(line, input);
    return text.size == 0 || (text.data[0] != '{' && text_trimmed(text).size == 0);
}

static int cut_body(Cutter *cutter, Line *ret_body, Error *error) {
    Line line = {0};
    int r;
    do
        r = cut_line(cutter, &line, error);
    while (r > 0 && is_blank(&line, cutter->input) && cutter->used < LIMIT_DOCUMENT_SIZE);
    if (r > 0)
        *ret_body = line;
    return r;
}

static int cut_records(Cutter *cutter, RunLimit limit, Run *run, Error *error) {
    while (run->count < limit.records && cutter->lines < limit.last_line && cutter->used < RUN_SIZE) {
        Record record = {0};
        int r = cut_line(cutter, &record.head, error);
        if (r <= 0)
            return r;
        if (is_blank(&record.head, cutter->input))
            continue;
        if (cutter->splitter->addressed && file_line_wants_body(line_text(&record.head, cutter->input)) &&
            (r = cut_body(cutter, &record.body, error)) < 0)
            return r;
        run->records[run->count++] = record;
    }
    return 0;
}

int splitter_next(Splitter *splitter, RunLimit limit, Batch *batch, Run *ret_run, Error *error) {
    limit.records = MIN(limit.records, MOST_RECORDS);
    *ret_run = (Run){.records = arena_alloc(&batch->arena, limit.records * sizeof(Record))};
    Cutter cutter = {.splitter = splitter, .input = &batch->input, .lines = splitter->place.lines};
    buffer_append(cutter.input, buffer_slice(&splitter->ahead));
    int r = cut_records(&cutter, limit, ret_run, error);
    if (r < 0)
        cutter.used = 0; /* so that another lane meets the same fault, and no gap */

    splitter->ahead.size = 0;
    buffer_append(&splitter->ahead,
                  (Slice){cutter.input->data + cutter.used, cutter.input->size - cutter.used});
    cutter.input->size = cutter.used;
    if (r < 0)
        return r;

    splitter->place.offset += (int64_t)cutter.used;
    splitter->place.lines = cutter.lines;
    splitter->place.records += (int64_t)ret_run->count;
    ret_run->end = splitter->place;
    return cutter.used > 0;
}

int splitter_seek(Splitter *splitter, const FilePlace *place, Error *error) {
    splitter->place = *place;
    splitter->ahead.size = 0;
    return file_stream_seek(&splitter->stream, place->offset, error);
}

/* Every line of such a file would be rejected, none with the real cause. */
static int check_first_line(const Splitter *splitter, Slice text, Error *error) {
    const char *path = splitter->stream.file.path;
    if (text_is_utf16(text)) {
        error_format(error, -EINVAL, "\"%s\" is UTF-16", path);
        return error_hint(error, "Convert it with: iconv -f UTF-16 -t UTF-8");
    }
    text = text_trimmed(text);
    if (memmem(text.data, text.size, "}\r{", strlen("}\r{"))) {
        error_format(error, -EINVAL, "\"%s\" ends its lines with a carriage return alone", path);
        return error_hint(error, "Convert it with: tr '\\r' '\\n'");
    }
    if (slice_equal(text, SLICE("{"))) {
        error_format(error, -EINVAL, "\"%s\" has documents that span several lines", path);
        return error_hint(error, "Put each on one line, for example with: jq -c .");
    }
    if (text.data[0] == '[' &&
        (text.size == 1 || text_trimmed((Slice){text.data + 1, text.size - 1}).data[0] == '{')) {
        error_format(error, -EINVAL, "\"%s\" holds a JSON array, not one document on each line", path);
        return error_hint(error, "Convert it, for example with: jq -c '.[]'");
    }
    return 0;
}

/* Several lines have a say, so that a damaged first one does not turn bulk actions into documents. */
static int find_form(Splitter *splitter, Error *error) {
    _cleanup_(batch_done) Batch batch = {0};
    for (bool decided = false; !decided; batch_reset(&batch)) {
        bool at_start = splitter->place.records == 0;
        Run run;
        int r = splitter_next(splitter, (RunLimit){LINES_SAMPLED, INT64_MAX}, &batch, &run, error);
        if (r <= 0 || (r = stop_check(error)) < 0)
            return r;
        for (size_t i = 0; i < run.count; i++) {
            Slice text = line_text(&run.records[i].head, &batch.input);
            if (at_start && i == 0 && (r = check_first_line(splitter, text, error)) < 0)
                return r;
            LineKind kind = file_line_kind(text, &batch.arena);
            decided |= kind != LINE_INVALID;
            splitter->addressed |= kind == LINE_ADDRESSED;
        }
    }
    return 0;
}

int splitter_open(Splitter *splitter, const Config *config, const char *path, Error *error) {
    *splitter = (Splitter){0};
    int r = file_stream_open(&splitter->stream, config, path, error);
    if (r == 0)
        r = find_form(splitter, error);
    return r < 0 ? r : splitter_seek(splitter, &(FilePlace){0}, error);
}

void splitter_close(Splitter *splitter) {
    file_stream_close(&splitter->stream);
    buffer_done(&splitter->ahead);
}
