/* Every job in the spool, and which of them run. What is on disk is the truth; this is its index. */
#pragma once

#include <sys/queue.h>

#include "service/spool.h"
#include "supervise/steer.h"
#include "supervise/supervisor.h"

typedef enum Shelf {
    SHELF_WORKING,
    SHELF_STUCK, /* its folder could not be written or moved, which is tried again */
    SHELF_WAITING,
    SHELF_PAUSED,
    SHELF_FINISHED,
    SHELF_COUNT,
} Shelf;

typedef struct Queue Queue;

typedef struct Entry {
    char *id;
    Queue *queue;
    Place place;
    Shelf shelf;
    JobState state;      /* as its report has it */
    int64_t finished_ms; /* epoch */
    Folder *folder;      /* only while it works or is stuck */
    Supervisor *supervisor;
    TAILQ_ENTRY(Entry) link;
} Entry;

TAILQ_HEAD(EntryList, Entry);

struct Queue {
    sd_event *loop;
    const Spool *spool;
    const Config *config; /* for jobs that start from now on */
    void *by_id;
    struct EntryList shelves[SHELF_COUNT]; /* each from oldest to newest */
    size_t counts[SHELF_COUNT];
    int64_t ended[JOB_STATE_COUNT]; /* jobs that came to each final state since the daemon started */
    sd_event_source *timer;
    uint64_t retry_due_us;
    bool stopping;
};

/* Takes up whatever the spool holds. Close the queue even if this fails. */
int queue_open(sd_event *loop, const Spool *spool, const Config *config, Queue **ret_queue, Error *error);
void queue_close(Queue *queue);

/* Borrows the configuration until the next call. */
void queue_reconfigure(Queue *queue, const Config *config);

/* Starts nothing more, and has the running jobs checkpoint. They leave SHELF_WORKING as they do. */
void queue_stop(Queue *queue);

/* Takes in a new folder of active/. `folder`, which it takes, is NULL if that is not admitted yet. */
Entry *queue_add(Queue *queue, const char *id, Folder *folder);

/* Gives NULL for an unknown id. */
Entry *queue_find(const Queue *queue, const char *id);

int queue_steer(Entry *entry, const Steering *steering, Error *error);

JobState entry_state(const Entry *entry);
int entry_status(const Entry *entry, json_t **ret_status, Error *error);
