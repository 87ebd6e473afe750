#include "service/inbox.h"

#include <fnmatch.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "service/admit.h"

#define REST_MS 10000 /* a file that is no job yet may still be on its way for this long after a change */
#define RETRY_MS 1000
#define SCAN_INTERVAL_MS 60000
#define EVENTS                                                                                               \
    (IN_CLOSE_WRITE | IN_MOVED_TO | IN_ATTRIB | IN_CREATE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR)

/* How a name came to notice, from the least telling to the most. */
typedef enum Sighting {
    SIGHTING_SCAN,
    SIGHTING_CHANGE,
    SIGHTING_FINISHED, /* its writer has closed it, or it was moved in */
} Sighting;

struct Inbox {
    Queue *queue;
    char *path;
    int inotify_fd;
    json_t *pending; /* a Sighting for each name, in order of arrival */
    bool stuck;
    int64_t scan_due_ms;
    sd_event_source *watcher;
    sd_event_source *taker;
    sd_event_source *scanner;
};

static bool is_job_name(const char *name) {
    return fnmatch("*.json", name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

static void scan_within(Inbox *inbox, int64_t milliseconds) {
    inbox->scan_due_ms = MIN(inbox->scan_due_ms, clock_monotonic_ms() + milliseconds);
    (void)sd_event_source_set_time(inbox->scanner, (uint64_t)inbox->scan_due_ms * 1000);
    (void)sd_event_source_set_enabled(inbox->scanner, SD_EVENT_ONESHOT);
}

static void add_pending(Inbox *inbox, const char *name, Sighting sighting) {
    if (!is_job_name(name) || json_integer_value(json_object_get(inbox->pending, name)) > sighting)
        return;
    json_object_set_new_nocheck(inbox->pending, name, json_integer(sighting));
    (void)sd_event_source_set_enabled(inbox->taker, SD_EVENT_ON);
}

static bool is_ready(Inbox *inbox, const char *path, const char *name, Sighting sighting) {
    _cleanup_(buffer_done) Buffer text = {0};
    _cleanup_(job_freep) Job *job = NULL;
    struct stat status = {0};
    Error error;
    int r = admit_read_file(path, name, &text, &status, &error);
    if (r == -ENOTSUP && sighting != SIGHTING_SCAN)
        log_warning("%s, and is left in \"%s\"", error.message, inbox->path);
    if (r == -ENOTSUP || r == -ENOENT)
        return false;
    if (r == 0)
        r = job_parse(buffer_slice(&text), name, &job, &error);
    if (r == 0 || (sighting == SIGHTING_FINISHED && (r == -EINVAL || r == -EFBIG)))
        return true;

    int64_t rested_ms =
        llabs(clock_epoch_ms() - status.st_ctim.tv_sec * 1000 - status.st_ctim.tv_nsec / 1000000);
    if (rested_ms < REST_MS)
        scan_within(inbox, MAX(REST_MS - rested_ms, RETRY_MS));
    return rested_ms >= REST_MS;
}

static int claim(Inbox *inbox, const char *path, const char *name, Error *error) {
    const Spool *spool = inbox->queue->spool;
    _cleanup_free_ char *id = NULL;
    int r = spool_claim_id(spool, name, &id, error);
    if (r < 0)
        return r;

    _cleanup_free_ char *folder = spool_path(spool, PLACE_ACTIVE, id);
    _cleanup_free_ char *dropped = xasprintf("%s/" ADMIT_DROPPED_FILE, folder);
    r = spool_rename(path, dropped, error);
    if (r < 0) {
        (void)rmdir(folder);
        return r == -ENOENT ? 0 : r;
    }
    queue_add(inbox->queue, id, NULL);
    return 0;
}

/* One file a turn, so that a thousand at once hold up neither the first job nor a question. */
static int take_next(sd_event_source *source, void *context) {
    Inbox *inbox = context;
    void *first = json_object_iter(inbox->pending);
    if (!first)
        return sd_event_source_set_enabled(source, SD_EVENT_OFF);
    _cleanup_free_ char *name = xstrdup(json_object_iter_key(first));
    _cleanup_free_ char *path = xasprintf("%s/%s", inbox->path, name);
    Sighting sighting = (Sighting)json_integer_value(json_object_iter_value(first));
    json_object_del(inbox->pending, name);
    if (!is_ready(inbox, path, name, sighting))
        return 0;

    Error error;
    bool was_stuck = inbox->stuck;
    inbox->stuck = claim(inbox, path, name, &error) < 0;
    if (inbox->stuck && !was_stuck)
        log_error("%s; \"%s\" waits in \"%s\" until that works", error.message, name, inbox->path);
    if (inbox->stuck)
        scan_within(inbox, RETRY_MS);
    return 0;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int scan(Inbox *inbox, Error *error) {
    inbox->scan_due_ms = INT64_MAX;
    scan_within(inbox, SCAN_INTERVAL_MS);
    json_auto_t *names = NULL;
    int r = spool_make_places(inbox->queue->spool, error);
    if (r == 0 && inotify_add_watch(inbox->inotify_fd, inbox->path, EVENTS) < 0)
        r = error_from_errno(error, "could not watch \"%s\": %m", inbox->path);
    if (r < 0 || (r = directory_list(inbox->path, &names, error)) < 0)
        return r;

    _cleanup_free_ const char **sorted = (const char **)xcalloc(json_object_size(names) + 1, sizeof *sorted);
    size_t count = 0;
    for (void *item = json_object_iter(names); item; item = json_object_iter_next(names, item))
        sorted[count++] = json_object_iter_key(item);
    qsort((void *)sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 0; i < count; i++)
        add_pending(inbox, sorted[i], SIGHTING_SCAN);
    inbox->stuck &= json_object_size(inbox->pending) > 0;
    return 0;
}

static int on_scan_due(sd_event_source *source, uint64_t now, void *context) {
    (void)source, (void)now;
    Error error;
    if (scan(context, &error) < 0)
        log_error("%s", error.message);
    return 0;
}

static int on_events(sd_event_source *source, int fd, uint32_t events, void *context) {
    (void)source, (void)events;
    Inbox *inbox = context;
    _Alignas(struct inotify_event) char bytes[16 * KIB];
    ssize_t size = read(fd, bytes, sizeof bytes);
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(bytes + offset);
        if (event->len > 0)
            add_pending(inbox, event->name,
                        event->mask & (IN_CLOSE_WRITE | IN_MOVED_TO) ? SIGHTING_FINISHED : SIGHTING_CHANGE);
        else /* events were lost, or the directory itself is gone */
            scan_within(inbox, RETRY_MS);
        offset += (ssize_t)(sizeof *event + event->len);
    }
    return 0;
}

int inbox_open(Queue *queue, Inbox **ret_inbox, Error *error) {
    Inbox *inbox = *ret_inbox = xmalloc(sizeof *inbox);
    *inbox = (Inbox){
        .queue = queue,
        .path = spool_path(queue->spool, PLACE_INCOMING, NULL),
        .pending = json_object(),
        .inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
    };
    int r = inbox->inotify_fd < 0 ? -errno : 0;
    if (r >= 0)
        r = sd_event_add_io(queue->loop, &inbox->watcher, inbox->inotify_fd, EPOLLIN, on_events, inbox);
    if (r >= 0)
        r = sd_event_add_defer(queue->loop, &inbox->taker, take_next, inbox);
    if (r >= 0)
        r = sd_event_source_set_priority(inbox->taker, SD_EVENT_PRIORITY_IDLE);
    if (r >= 0)
        r = sd_event_add_time(queue->loop, &inbox->scanner, CLOCK_MONOTONIC, UINT64_MAX, 0, on_scan_due,
                              inbox);
    if (r < 0)
        return error_set(error, -EIO, "could not watch \"%s\": %s", inbox->path, strerror(-r));
    (void)sd_event_source_set_enabled(inbox->taker, SD_EVENT_ON);
    return scan(inbox, error);
}

void inbox_close(Inbox *inbox) {
    if (!inbox)
        return;
    sd_event_source_disable_unref(inbox->watcher);
    sd_event_source_disable_unref(inbox->taker);
    sd_event_source_disable_unref(inbox->scanner);
    closep(&inbox->inotify_fd);
    json_decref(inbox->pending);
    free(inbox->path);
    free(inbox);
}

bool inbox_is_stuck(const Inbox *inbox) {
    return inbox && inbox->stuck;
}
