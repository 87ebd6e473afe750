/* The page that a worker shares, through a file in the job's folder, with whoever watches or steers it.
 * It outlives a crash but is no record: the checkpoint is. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum Phase {
    PHASE_PLAN,
    PHASE_PREPARE,
    PHASE_COPY,
    PHASE_RESTORE,
    PHASE_VERIFY,
    PHASE_FOLLOW,
    PHASE_CUTOVER,
    PHASE_DONE,
} Phase;

typedef enum Counter {
    COUNTER_TOTAL, /* always the sum of the next six */
    COUNTER_CREATED,
    COUNTER_UPDATED,
    COUNTER_DELETED,
    COUNTER_NOOPS,
    COUNTER_VERSION_CONFLICTS,
    COUNTER_REJECTED,
    COUNTER_BATCHES,
    COUNTER_BYTES_READ,
    COUNTER_BYTES_WRITTEN,
    COUNTER_THROTTLED_MS,
    COUNTER_REVISITED, /* counted as updated, though it may have been the document's first write */
    COUNTER_COUNT,
} Counter;

typedef struct Tally {
    _Atomic int64_t of[COUNTER_COUNT];
} Tally;

typedef enum Stage {
    STAGE_SOURCE,
    STAGE_TRANSFORM,
    STAGE_DESTINATION,
    STAGE_COUNT,
} Stage;

/* Bucket i counts requests that took up to 2^i ms; the last one counts the rest. */
#define LATENCY_BUCKETS 18

/* Requests to one cluster. */
typedef struct Traffic {
    _Atomic int64_t retries;
    _Atomic int64_t latency[LATENCY_BUCKETS];
    _Atomic int64_t latency_sum_us;
    _Atomic int obstacle; /* an Obstacle: why requests are being retried just now */
} Traffic;

typedef enum Obstacle {
    OBSTACLE_NONE,
    OBSTACLE_UNREACHABLE,
    OBSTACLE_OVERLOADED,
    OBSTACLE_DISK_FULL,
} Obstacle;

#define MAX_LANES 32
#define PREPARING_SIZE 64

/* What a lane is transforming, so that the next worker knows whom to suspect of a crash. */
typedef struct LaneWatch {
    _Alignas(64) _Atomic uint32_t step; /* 1 + the running transform's index, or 0 */
    _Atomic uint64_t document;
    _Atomic bool timed_out;
} LaneWatch;

typedef enum Demand {
    DEMAND_NONE,
    DEMAND_PAUSE,
    DEMAND_CANCEL,
} Demand;

typedef struct Progress {
    /* Written by the worker. */
    _Atomic int phase;        /* a Phase */
    _Atomic bool throttled;   /* held back by requests_per_second */
    _Atomic int64_t expected; /* documents that the copy should see, or 0 if unknown */
    _Atomic int64_t verified; /* documents that the running verification has read */
    Tally copy;
    Tally changes; /* what was copied after the copy finished */
    Traffic source;
    Traffic destination;
    _Atomic int64_t busy_us[STAGE_COUNT]; /* lane time spent in or waiting for each stage */
    _Atomic int64_t checkpoint_us;        /* time spent taking checkpoints */
    _Atomic int64_t caught_up_ms;         /* epoch; the destination has every change made before it */
    _Atomic int64_t last_progress_ms;     /* epoch */
    _Atomic int64_t advances; /* grows with each checkpoint that gained ground and each new suspect */
    LaneWatch lanes[MAX_LANES];
    char preparing[PREPARING_SIZE]; /* the plugin that is being loaded or prepared, or empty */

    /* Written by whoever steers. */
    _Atomic int demand;  /* a Demand */
    _Atomic double rate; /* from rethrottle: documents a second, -1 for unlimited, 0 for the job's own */
    _Atomic bool cutover_requested;
} Progress;

/* As reports and checkpoints hold the counters. */
json_t *tally_to_json(const Tally *tally);
void tally_from_json(Tally *tally, const json_t *json);
const char *progress_counter_name(Counter counter);

/* Sets the phase, and tells the log if it is a new one. */
void progress_enter(Progress *progress, Phase phase);

/* As reports and metrics spell them. Any other number, as a damaged page may hold, gives "unknown". */
const char *progress_phase_name(int phase);
const char *progress_stage_name(int stage);
