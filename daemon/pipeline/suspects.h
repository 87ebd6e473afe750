/* Finds the document that crashes or hangs a plugin. Those that were being transformed when a worker died
 * are tried again with no other beside them, and only one that kills a second worker is rejected. */
#pragma once

#include "document/key.h"
#include "host/chain.h"
#include "job/progress.h"
#include "state/state.h"

typedef struct Suspects Suspects;

/* Takes over what the last worker left in `progress`. Fails once the crashes are past tolerating. */
int suspects_open(const Job *job, const Config *config, const Chain *chain, State *state, Progress *progress,
                  Suspects **ret_suspects, Error *error);
void suspects_close(Suspects *suspects);

/* chain_apply() under watch. */
int suspects_apply(Suspects *suspects, ChainThread *thread, LaneWatch *watch, uint64_t document, Hit *hit,
                   Arena *arena, StepCounts *counts, Error *error);

/* These documents have been counted, so a replay or a later version is tried afresh. */
int suspects_release(Suspects *suspects, const DocumentKey *keys, size_t count, Error *error);

/* Call it every `elapsed_ms`. It kills the worker if a transform has hung: a thread cannot be ended safely.
 */
void suspects_patrol(Suspects *suspects, int64_t elapsed_ms);
