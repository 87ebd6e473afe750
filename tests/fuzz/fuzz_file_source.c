/* Reads arbitrary bytes as a source file. What comes out must not depend on where the batches end. */
#include "fuzz.h"

#include <stdio.h>

#include "base/file.h"
#include "document/hit_json.h"
#include "endpoints/file_source.h"
#include "job/job.h"

static void describe(const Hit *hit, Buffer *text) {
    buffer_printf(text, "%lld %s\n", (long long)hit->position, hit->failure ? hit->failure->reason : "");
    if (hit->outcome != OUTCOME_PENDING)
        return;
    size_t start = text->size;
    hit_emit_line(text, &hit->from, hit->version, hit->source);
    Scanner scanner = scanner_of((Slice){text->data + start, text->size - start}, NULL);
    require(scan_value(&scanner, NULL) == 0 && (hit->operation == OPERATION_DELETE) == !hit->source.data);
}

static int read_all(const char *path, size_t limit, Buffer *ret_text) {
    Job job = {.source.file = path, .dest.op_type = OP_TYPE_UPDATE};
    Error error;
    _cleanup_(source_closep) Source *source = NULL;
    _cleanup_(batch_done) Batch batch = {0};
    int r = file_source_open(&job, &(Config){.caller_rights = true}, NULL, &source, &error);
    for (bool more = r == 0; more; batch_reset(&batch)) {
        batch.limit = limit;
        r = source->read(source, &batch, &error);
        more = r > 0;
        for (size_t i = 0; i < batch.count; i++)
            describe(&batch.hits[i], ret_text);
    }
    return r;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    char path[] = P_tmpdir "/fuzz-source-XXXXXX";
    _cleanup_close_ int fd = mkstemp(path);
    require(fd >= 0 && file_write_fd(fd, path, (Slice){(const char *)data, size}, &error) == 0);

    _cleanup_(buffer_done) Buffer whole = {0};
    _cleanup_(buffer_done) Buffer singly = {0};
    int r = read_all(path, 0, &whole);
    require(read_all(path, 1, &singly) == r);
    require(r < 0 || slice_equal(buffer_slice(&whole), buffer_slice(&singly)));
    unlink(path);
    return 0;
}
