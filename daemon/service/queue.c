#include "service/queue.h"

#include <search.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "service/admit.h"
#include "service/recover.h"
#include "supervise/verdict.h"

#define BUSY_INTERVAL_MS 500
#define LONGEST_SLEEP_MS 3600000
#define EXPIRIES_AT_ONCE 100

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const Entry *)a)->id, ((const Entry *)b)->id);
}

Entry *queue_find(const Queue *queue, const char *id) {
    Entry **found = (Entry **)tfind(&(Entry){.id = (char *)id}, &queue->by_id, compare_entries);
    return found ? *found : NULL;
}

static void unshelve(Entry *entry) {
    if (entry->shelf == SHELF_COUNT)
        return;
    TAILQ_REMOVE(&entry->queue->shelves[entry->shelf], entry, link);
    entry->queue->counts[entry->shelf]--;
}

static void shelve(Entry *entry, Shelf shelf) {
    if (entry->shelf == shelf)
        return;
    unshelve(entry);
    entry->shelf = shelf;
    entry->finished_ms = clock_epoch_ms();
    TAILQ_INSERT_TAIL(&entry->queue->shelves[shelf], entry, link);
    entry->queue->counts[shelf]++;
}

static void entry_free(void *pointer) {
    Entry *entry = pointer;
    supervisor_free(entry->supervisor);
    folder_close(entry->folder);
    free(entry->id);
    free(entry);
}

static void forget(Entry *entry) {
    unshelve(entry);
    (void)tdelete(entry, &entry->queue->by_id, compare_entries);
    entry_free(entry);
}

static Entry *entry_new(Queue *queue, const char *id, Place place) {
    Entry *entry = xmalloc(sizeof *entry);
    *entry = (Entry){.id = xstrdup(id), .queue = queue, .place = place, .shelf = SHELF_COUNT};
    if (!tsearch(entry, &queue->by_id, compare_entries))
        abort();
    return entry;
}

static char *entry_path(const Entry *entry) {
    return spool_path(entry->queue->spool, entry->place, entry->id);
}

static void wake(Queue *queue, int64_t milliseconds) {
    (void)sd_event_source_set_time_relative(queue->timer, (uint64_t)milliseconds * 1000);
    (void)sd_event_source_set_enabled(queue->timer, SD_EVENT_ONESHOT);
}

static void get_stuck(Entry *entry, const Error *error) {
    if (entry->shelf != SHELF_STUCK)
        log_event(LOG_ERR, EVENT_JOB_STUCK, report_log_fields(entry->id, NULL),
                  "%s; trying again until that works", error->message);
    shelve(entry, SHELF_STUCK);
}

static int move_home(Entry *entry, Error *error) {
    Place place = spool_place_for(entry->state);
    if (place == entry->place)
        return 0;
    _cleanup_free_ char *path = spool_path(entry->queue->spool, place, entry->id);
    int r = spool_rename(entry->folder->path, path, error);
    if (r < 0)
        return r;
    free(entry->folder->path);
    entry->folder->path = TAKE_PTR(path);
    entry->place = place;
    entry->queue->ended[entry->state] += place != PLACE_ACTIVE;
    return 0;
}

static void on_done(void *context);

static int start(Entry *entry, Error *error) {
    Queue *queue = entry->queue;
    _cleanup_free_ char *path = entry_path(entry);
    int r = entry->folder ? 0 : folder_open(path, NULL, &entry->folder, error);
    if (r == 0)
        r = folder_lock(entry->folder, error);
    if (r == 0)
        r = supervisor_start(queue->loop, entry->folder, queue->config, on_done, entry, &entry->supervisor,
                             error);
    if (r == 0)
        shelve(entry, SHELF_WORKING);
    return r;
}

/* Somebody is waiting on it, or it may hold a write block. */
static bool jumps_the_queue(const Folder *folder) {
    Task task = folder_task(folder);
    return report_state(folder->report) == JOB_RUNNING || folder->page->progress.demand != DEMAND_NONE ||
           task == TASK_CUTOVER || task == TASK_ROLLBACK;
}

/* Puts a job whose open folder has a saved report where that report says. */
static int file_away(Entry *entry, Error *error) {
    entry->state = report_state(entry->folder->report);
    folder_tidy(entry->folder);
    int r = move_home(entry, error);
    if (r < 0)
        return r;

    Shelf shelf = job_state_is_final(entry->state) ? SHELF_FINISHED
                  : entry->state == JOB_PAUSED     ? SHELF_PAUSED
                                                   : SHELF_WAITING;
    if (shelf == SHELF_WAITING && !entry->queue->stopping && jumps_the_queue(entry->folder))
        return start(entry, error);
    folder_close(TAKE_PTR(entry->folder));
    shelve(entry, shelf);
    return 0;
}

/* Brings a job from whatever a verdict, a crash or a full disk left to its proper place. It may forget it. */
static void settle(Entry *entry, bool saved) {
    Queue *queue = entry->queue;
    Error error;
    int r = 0;
    if (!entry->folder) {
        _cleanup_free_ char *path = entry_path(entry);
        r = admit_folder(path, queue->config, &entry->folder, &error);
        if (r == -ENOENT && folder_remove(path, &error) == 0) {
            forget(entry);
            return;
        }
    } else if (!saved)
        r = verdict_save(entry->folder, &error);
    if (r < 0 || file_away(entry, &error) < 0)
        get_stuck(entry, &error);
}

static void on_done(void *context) {
    Entry *entry = context;
    Queue *queue = entry->queue;
    supervisor_free(TAKE_PTR(entry->supervisor));
    settle(entry, false);
    wake(queue, 0);
}

/* A job that has reached its follow phase may never end, so it takes one of other places. */
static int64_t slots_in_use(const Queue *queue) {
    int64_t followers = 0;
    const Entry *entry;
    TAILQ_FOREACH (entry, &queue->shelves[SHELF_WORKING], link)
        followers += entry->folder->page->followed && folder_task(entry->folder) == TASK_RUN;
    return (int64_t)queue->counts[SHELF_WORKING] - MIN(followers, queue->config->max_following);
}

static void start_waiting(Queue *queue) {
    struct EntryList *waiting = &queue->shelves[SHELF_WAITING];
    for (int64_t used = slots_in_use(queue); used < queue->config->max_jobs && !TAILQ_EMPTY(waiting);
         used++) {
        Entry *entry = TAILQ_FIRST(waiting);
        Error error;
        if (start(entry, &error) < 0)
            get_stuck(entry, &error);
    }
}

static void retry_stuck(Queue *queue) {
    for (Entry *entry = TAILQ_FIRST(&queue->shelves[SHELF_STUCK]), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        settle(entry, false);
    }
}

/* Returns how long it is until the next job expires. */
static int64_t expire(Queue *queue) {
    Entry *entry = queue->config->retention_ms < 0 ? NULL : TAILQ_FIRST(&queue->shelves[SHELF_FINISHED]);
    for (int removed = 0; entry; removed++) {
        int64_t left = queue->config->retention_ms - (clock_epoch_ms() - entry->finished_ms);
        if (left > 0 || removed == EXPIRIES_AT_ONCE)
            return CLAMP(left, 0, LONGEST_SLEEP_MS);
        Error error;
        if (spool_remove(queue->spool, entry->place, entry->id, &error) < 0)
            log_warning("%s", error.message);
        else
            log_event(LOG_INFO, EVENT_JOB_EXPIRED, report_log_fields(entry->id, NULL),
                      "its retention is over and its folder is removed");
        Entry *next = TAILQ_NEXT(entry, link);
        forget(entry);
        entry = next;
    }
    return LONGEST_SLEEP_MS;
}

static int on_timer(sd_event_source *source, uint64_t now, void *context) {
    (void)source;
    Queue *queue = context;
    if (queue->stopping)
        return 0;
    if (now >= queue->retry_due_us) {
        queue->retry_due_us = now + (uint64_t)BUSY_INTERVAL_MS * 1000;
        retry_stuck(queue);
    }
    start_waiting(queue);
    int64_t sleep_ms = expire(queue);
    bool busy = queue->counts[SHELF_STUCK] + queue->counts[SHELF_WAITING] > 0;
    wake(queue, busy ? MIN(sleep_ms, BUSY_INTERVAL_MS) : sleep_ms);
    return 0;
}

static void recover(Queue *queue, const Leftover *leftover) {
    if (queue_find(queue, leftover->id)) {
        log_warning("there are two folders for job \"%s\"; the newer is left alone", leftover->id);
        return;
    }
    Entry *entry = entry_new(queue, leftover->id, leftover->place);
    _cleanup_free_ char *path = entry_path(entry);
    json_auto_t *report = NULL;
    if (leftover->place != PLACE_ACTIVE) {
        entry->state = leftover->place == PLACE_DONE ? JOB_COMPLETED : JOB_FAILED;
        if (report_load(path, &report, &(Error){0}) == 0)
            entry->state = report_state(report);
    }
    if (leftover->place == PLACE_ACTIVE || spool_place_for(entry->state) != leftover->place) {
        settle(entry, true);
        return;
    }
    shelve(entry, SHELF_FINISHED);
    entry->finished_ms = (int64_t)leftover->changed.tv_sec * 1000;
}

int queue_open(sd_event *loop, const Spool *spool, const Config *config, Queue **ret_queue, Error *error) {
    Queue *queue = *ret_queue = xmalloc(sizeof *queue);
    *queue = (Queue){.loop = loop, .spool = spool, .config = config};
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
        TAILQ_INIT(&queue->shelves[shelf]);
    int r = sd_event_add_time_relative(loop, &queue->timer, CLOCK_MONOTONIC, 0, 1, on_timer, queue);
    if (r < 0)
        return error_set(error, -EIO, "could not set a timer: %s", strerror(-r));

    _cleanup_free_ Leftover *leftovers = NULL;
    size_t count = 0;
    r = recover_list(spool, &leftovers, &count, error);
    for (size_t i = 0; i < count; i++) {
        if (r == 0)
            recover(queue, &leftovers[i]);
        free(leftovers[i].id);
    }
    return r;
}

void queue_close(Queue *queue) {
    if (!queue)
        return;
    tdestroy(queue->by_id, entry_free);
    sd_event_source_disable_unref(queue->timer);
    free(queue);
}

void queue_reconfigure(Queue *queue, const Config *config) {
    queue->config = config;
    wake(queue, 0);
}

void queue_stop(Queue *queue) {
    queue->stopping = true;
    Entry *entry;
    TAILQ_FOREACH (entry, &queue->shelves[SHELF_WORKING], link)
        supervisor_suspend(entry->supervisor);
}

Entry *queue_add(Queue *queue, const char *id, Folder *folder) {
    /* The id is free on disk, so an entry that still has it is of a folder that was removed by hand. */
    Entry *entry = queue_find(queue, id);
    if (entry)
        forget(entry);
    entry = entry_new(queue, id, PLACE_ACTIVE);
    entry->folder = folder;
    settle(entry, true);
    wake(queue, 0);
    return queue_find(queue, id);
}

int queue_steer(Entry *entry, const Steering *steering, Error *error) {
    if (entry->supervisor) {
        int r = steer_supervised(entry->folder, steering, error);
        if (r < 0)
            return r;
        supervisor_notice_demand(entry->supervisor);
        (void)folder_save(entry->folder, error); /* the verdict saves it again */
        return 0;
    }
    if (entry->shelf == SHELF_STUCK) {
        error_format(error, -EBUSY, "the folder of job \"%s\" cannot be brought up to date", entry->id);
        return error_hint(error, "The log has the cause. If the spool's disk is full, make room on it.");
    }

    _cleanup_free_ char *path = entry_path(entry);
    _cleanup_(folder_closep) Folder *folder = NULL;
    int r = folder_open(path, NULL, &folder, error);
    if (r < 0 || (r = steer_resting(folder, steering, error)) < 0)
        return r;
    entry->folder = TAKE_PTR(folder);
    if (file_away(entry, error) < 0)
        get_stuck(entry, error);
    wake(entry->queue, 0);
    return 0;
}

JobState entry_state(const Entry *entry) {
    JobState state = entry->folder ? report_state(entry->folder->report) : entry->state;
    return state == JOB_RUNNING && entry->folder ? job_state_live(entry->folder->page) : state;
}

int entry_status(const Entry *entry, json_t **ret_status, Error *error) {
    _cleanup_free_ char *path = entry_path(entry);
    if (entry->folder)
        *ret_status = folder_status(entry->folder);
    else if (report_load(path, ret_status, error) < 0)
        return error_hint(error, "The job's folder is damaged, was removed, or could not be written yet.");
    json_object_set_new(*ret_status, "folder", json_printable(path));
    return 0;
}
