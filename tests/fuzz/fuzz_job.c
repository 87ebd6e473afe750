/* Feeds arbitrary bytes to the job reader. */
#include "fuzz.h"

#include "document/scan.h"
#include "job/job.h"

static void check_raw(const char *raw) {
    if (!raw)
        return;
    Scanner scanner = scanner_of(slice_of(raw), NULL);
    scan_value(&scanner, NULL);
    require(scan_end(&scanner) == 0 && !strpbrk(raw, "\r\n"));
}

/* A message goes into the report and onto a terminal. */
static void check_refusal(const Error *error, int code) {
    require(code == error->code && (code == -EINVAL || code == -ENODATA));
    json_auto_t *utf8 = json_string(error->message);
    require(utf8 != NULL);
    for (const char *byte = error->message; *byte; byte++)
        require((unsigned char)*byte >= ' ');
}

static void check_job(const Job *job) {
    const char *raws[] = {job->source.query,  job->source.sort,          job->source.runtime_mappings,
                          job->source.search, job->dest.create.mappings, job->dest.create.settings};
    for (size_t i = 0; i < ELEMENTSOF(raws); i++)
        check_raw(raws[i]);
    for (size_t i = 0; i < job->step_count; i++)
        check_raw(job->steps[i].parameters);

    Error error;
    Slice stored = slice_of(job->redacted);
    _cleanup_(job_freep) Job *again = NULL;
    int r = job_parse(stored, "stored", &again, &error);
    require(job->has_secrets ? r == -EINVAL : r == 0 && again->fingerprint == job->fingerprint);

    _cleanup_(job_freep) Job *cut = NULL;
    stored.size = job->fingerprint % (stored.size - 1);
    require(job_parse(stored, "cut", &cut, &error) == -ENODATA);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    _cleanup_(job_freep) Job *job = NULL;
    int r = job_parse((Slice){(const char *)data, size}, "fuzz", &job, &error);
    if (r < 0)
        check_refusal(&error, r);
    else
        check_job(job);
    return 0;
}
