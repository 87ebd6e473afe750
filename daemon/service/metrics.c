#include "service/metrics.h"

#include "base/clock.h"
#include "base/memory.h"

/* Labels stay bounded: beside the jobs at work, only this many paused and as many finished ones are shown. */
#define RESTING_SHOWN 20

typedef struct Shown {
    char *label; /* job_id="..." */
    JobState state;
    bool working;
    Page *page;
} Shown;

typedef struct Writer {
    Buffer *text;
    const char *name; /* of the family */
    const Shown *job; /* NULL for the daemon's own figures */
} Writer;

static void begin_family(Writer *writer, const char *name, const char *type, const char *help) {
    writer->name = name;
    buffer_printf(writer->text, "# HELP reindexd_%s %s\n# TYPE reindexd_%s %s\n", name, help, name, type);
}

static void put_sample(Writer *writer, const char *suffix, const char *labels, double value) {
    const char *job = writer->job ? writer->job->label : "";
    buffer_printf(writer->text, "reindexd_%s%s", writer->name, suffix);
    if (job[0] || labels[0])
        buffer_printf(writer->text, "{%s%s%s}", job, job[0] && labels[0] ? "," : "", labels);
    buffer_printf(writer->text, " %.15g\n", value);
}

static void put(Writer *writer, double value) {
    put_sample(writer, "", "", value);
}

static void put_labelled(Writer *writer, const char *label, const char *word, double value) {
    _cleanup_free_ char *labels = xasprintf("%s=\"%s\"", label, word);
    put_sample(writer, "", labels, value);
}

static double sum_of(const Progress *progress, Counter counter) {
    return (double)(progress->copy.of[counter] + progress->changes.of[counter]);
}

static void put_state(Writer *writer, const Progress *progress) {
    (void)progress;
    put_labelled(writer, "state", job_state_name(writer->job->state), 1);
}

static void put_phase(Writer *writer, const Progress *progress) {
    put_labelled(writer, "phase", progress_phase_name(progress->phase), 1);
}

static void put_documents(Writer *writer, const Progress *progress) {
    static const char *const outcomes[] = {
        [COUNTER_CREATED] = "created",
        [COUNTER_UPDATED] = "updated",
        [COUNTER_DELETED] = "deleted",
        [COUNTER_NOOPS] = "noop",
        [COUNTER_VERSION_CONFLICTS] = "version_conflict",
        [COUNTER_REJECTED] = "rejected",
    };
    for (Counter counter = COUNTER_CREATED; counter <= COUNTER_REJECTED; counter++) {
        put_labelled(writer, "pass=\"copy\",outcome", outcomes[counter], (double)progress->copy.of[counter]);
        put_labelled(writer, "pass=\"changes\",outcome", outcomes[counter],
                     (double)progress->changes.of[counter]);
    }
}

static void put_expected(Writer *writer, const Progress *progress) {
    put(writer, (double)progress->expected);
}

static void put_bytes(Writer *writer, const Progress *progress) {
    put_labelled(writer, "direction", "read", sum_of(progress, COUNTER_BYTES_READ));
    put_labelled(writer, "direction", "written", sum_of(progress, COUNTER_BYTES_WRITTEN));
}

static void put_retries(Writer *writer, const Progress *progress) {
    put_labelled(writer, "side", "source", (double)progress->source.retries);
    put_labelled(writer, "side", "destination", (double)progress->destination.retries);
}

static void put_throttled(Writer *writer, const Progress *progress) {
    put(writer, sum_of(progress, COUNTER_THROTTLED_MS) / 1e3);
}

static void put_lag(Writer *writer, const Progress *progress) {
    if (writer->job->state == JOB_FOLLOWING && progress->caught_up_ms > 0)
        put(writer, (double)MAX(clock_epoch_ms() - progress->caught_up_ms, 0) / 1e3);
}

static void put_last_progress(Writer *writer, const Progress *progress) {
    if (writer->job->working && progress->last_progress_ms > 0)
        put(writer, (double)progress->last_progress_ms / 1e3);
}

static void put_stages(Writer *writer, const Progress *progress) {
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        put_labelled(writer, "stage", progress_stage_name(stage), (double)progress->busy_us[stage] / 1e6);
}

static void put_histogram(Writer *writer, const char *side, const Traffic *traffic) {
    int64_t count = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        count += traffic->latency[bucket];
        _cleanup_free_ char *labels = bucket + 1 < LATENCY_BUCKETS
                                          ? xasprintf("%s,le=\"%g\"", side, (double)(1 << bucket) / 1e3)
                                          : xasprintf("%s,le=\"+Inf\"", side);
        put_sample(writer, "_bucket", labels, (double)count);
    }
    put_sample(writer, "_sum", side, (double)traffic->latency_sum_us / 1e6);
    put_sample(writer, "_count", side, (double)count);
}

static void put_latency(Writer *writer, const Progress *progress) {
    put_histogram(writer, "side=\"source\"", &progress->source);
    put_histogram(writer, "side=\"destination\"", &progress->destination);
}

static void put_restarts(Writer *writer, const Progress *progress) {
    (void)progress;
    put(writer, (double)writer->job->page->restarts);
}

static const struct {
    const char *name;
    const char *type;
    void (*put)(Writer *writer, const Progress *progress);
    const char *help;
} job_families[] = {
    {"job_state", "gauge", put_state, "1 for the state that the job is in."},
    {"job_phase", "gauge", put_phase, "1 for the phase that the job has reached."},
    {"job_documents_total", "counter", put_documents,
     "Documents by outcome, in the copy and in later changes."},
    {"job_expected_documents", "gauge", put_expected, "Documents that the copy should see; 0 if unknown."},
    {"job_bytes_total", "counter", put_bytes, "Bytes of documents read and written."},
    {"job_retries_total", "counter", put_retries, "Requests that were sent again."},
    {"job_throttled_seconds_total", "counter", put_throttled, "Time held back by requests_per_second."},
    {"job_follow_lag_seconds", "gauge", put_lag, "Age of the oldest change that the destination may lack."},
    {"job_last_progress_timestamp_seconds", "gauge", put_last_progress, "When the job last moved forward."},
    {"job_stage_seconds_total", "counter", put_stages, "Time that the job's threads spent on each stage."},
    {"job_request_duration_seconds", "histogram", put_latency, "How long requests to the clusters took."},
    {"job_worker_restarts_total", "counter", put_restarts,
     "Workers of this job that crashed and were replaced."},
};

static char *job_label(const char *id) {
    Buffer label = {0};
    buffer_append(&label, SLICE("job_id=\""));
    for (; *id; id++) {
        if (*id == '"' || *id == '\\' || *id == '\n')
            buffer_append_char(&label, '\\');
        buffer_append_char(&label, (char)(*id == '\n' ? 'n' : *id));
    }
    buffer_append_char(&label, '"');
    return (char *)buffer_string(&label);
}

static size_t choose_jobs(const Queue *queue, Shown *shown) {
    size_t count = 0;
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        size_t room = shelf == SHELF_WORKING ? SIZE_MAX : shelf == SHELF_WAITING ? 0 : RESTING_SHOWN;
        for (const Entry *entry = TAILQ_LAST(&queue->shelves[shelf], EntryList); entry && room > 0;
             entry = TAILQ_PREV(entry, EntryList, link), room--) {
            _cleanup_free_ char *path = spool_path(queue->spool, entry->place, entry->id);
            Page *page;
            if (page_open(path, &page, NULL, &(Error){0}) == 0)
                shown[count++] =
                    (Shown){job_label(entry->id), entry_state(entry), shelf == SHELF_WORKING, page};
        }
    }
    return count;
}

static void render_jobs(Writer *writer, const Queue *queue) {
    _cleanup_free_ Shown *shown =
        xcalloc(queue->counts[SHELF_WORKING] + (size_t)SHELF_COUNT * RESTING_SHOWN, sizeof *shown);
    size_t count = choose_jobs(queue, shown);
    for (size_t family = 0; family < ELEMENTSOF(job_families); family++) {
        begin_family(writer, job_families[family].name, job_families[family].type, job_families[family].help);
        for (size_t i = 0; i < count; i++) {
            writer->job = &shown[i];
            job_families[family].put(writer, &shown[i].page->progress);
        }
    }
    for (size_t i = 0; i < count; i++) {
        free(shown[i].label);
        page_close(shown[i].page);
    }
}

void metrics_render(const Queue *queue, Health health, Buffer *ret_text) {
    int64_t jobs[JOB_STATE_COUNT] = {0};
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        const Entry *entry;
        TAILQ_FOREACH (entry, &queue->shelves[shelf], link)
            jobs[entry_state(entry)]++;
    }

    Writer writer = {.text = ret_text};
    begin_family(&writer, "build_info", "gauge", "1, labelled with the daemon's version.");
    put_labelled(&writer, "version", REINDEXD_VERSION, 1);
    begin_family(&writer, "jobs", "gauge", "Jobs in the spool, by state.");
    for (JobState state = 0; state < JOB_STATE_COUNT; state++)
        put_labelled(&writer, "state", job_state_name(state), (double)jobs[state]);
    begin_family(&writer, "jobs_finished_total", "counter", "Jobs that have ended, by state.");
    for (JobState state = JOB_COMPLETED; state < JOB_STATE_COUNT; state++)
        put_labelled(&writer, "state", job_state_name(state), (double)queue->ended[state]);
    begin_family(&writer, "worker_restarts_total", "counter", "Workers that crashed and were replaced.");
    put(&writer, (double)supervisor_restarts());
    begin_family(&writer, "config_last_reload_successful", "gauge", "0 if the last reload was refused.");
    put(&writer, health.reload_successful);
    begin_family(&writer, "spool_writable", "gauge",
                 "0 while a job waits because the spool cannot be written.");
    put(&writer, health.spool_writable);
    render_jobs(&writer, queue);
}
