#include "job/progress.h"

#include "base/log.h"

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
