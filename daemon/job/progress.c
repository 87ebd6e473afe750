#include "job/progress.h"

#include "base/log.h"

static const char *const counter_names[COUNTER_COUNT] = {
    [COUNTER_TOTAL] = "total",
    [COUNTER_CREATED] = "created",
    [COUNTER_UPDATED] = "updated",
    [COUNTER_DELETED] = "deleted",
    [COUNTER_NOOPS] = "noops",
    [COUNTER_VERSION_CONFLICTS] = "version_conflicts",
    [COUNTER_REJECTED] = "rejected",
    [COUNTER_BATCHES] = "batches",
    [COUNTER_BYTES_READ] = "bytes_read",
    [COUNTER_BYTES_WRITTEN] = "bytes_written",
    [COUNTER_THROTTLED_MS] = "throttled_millis",
    [COUNTER_REVISITED] = "revisited",
};

json_t *tally_to_json(const Tally *tally) {
    json_t *json = json_object();
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        json_object_set_new(json, counter_names[i], json_integer(tally->of[i]));
    return json;
}

void tally_from_json(Tally *tally, const json_t *json) {
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        tally->of[i] = json_integer_value(json_object_get(json, counter_names[i]));
}

const char *progress_counter_name(Counter counter) {
    return counter_names[counter];
}

void progress_enter(Progress *progress, Phase phase) {
    if (atomic_exchange(&progress->phase, phase) != (int)phase && phase != PHASE_DONE)
        log_event(LOG_INFO, EVENT_JOB_PHASE, NULL, "entered the %s phase", progress_phase_name((int)phase));
}

const char *progress_phase_name(int phase) {
    static const char *const names[] = {
        [PHASE_PLAN] = "plan",       [PHASE_PREPARE] = "prepare", [PHASE_COPY] = "copy",
        [PHASE_RESTORE] = "restore", [PHASE_VERIFY] = "verify",   [PHASE_FOLLOW] = "follow",
        [PHASE_CUTOVER] = "cutover", [PHASE_DONE] = "done",
    };
    return phase >= 0 && phase <= PHASE_DONE ? names[phase] : "unknown";
}

const char *progress_stage_name(int stage) {
    static const char *const names[] = {
        [STAGE_SOURCE] = "source", [STAGE_TRANSFORM] = "transform", [STAGE_DESTINATION] = "destination"};
    return stage >= 0 && stage < STAGE_COUNT ? names[stage] : "unknown";
}
