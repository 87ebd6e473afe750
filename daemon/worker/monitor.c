#include "worker/monitor.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "host/vigil.h"
#include "job/report.h"

#define TICK_MS 50
#define SAMPLE_MS 500
#define SAMPLE_COUNT 20 /* the pace is an average over this many */
#define LOG_INTERVAL_MS 300000
#define UNDO_LIMIT_MS 60000

typedef struct Sample {
    int64_t at_ms;
    int64_t documents;
    int64_t busy_us[STAGE_COUNT];
} Sample;

struct Monitor {
    Task task;
    Stop *stop;
    _Atomic(Page *) page;
    int64_t plugin_timeout_ms;
    _Atomic MonitorHang on_hang;
    int signal_fd;
    int quit_fd;
    pthread_t thread;
    bool started;

    int64_t deadline_ms;
    int64_t ticked_ms;
    int64_t logged_ms;
    int phase;
    Sample samples[SAMPLE_COUNT]; /* a ring, emptied with each phase */
    size_t sampled;
};

static void request_stop(Monitor *monitor) {
    stop_request(monitor->stop);
    monitor->deadline_ms = MIN(monitor->deadline_ms, clock_monotonic_ms() + WORKER_STOP_MS);
}

static void measure_pace(Monitor *monitor, Page *page, int64_t now) {
    const Progress *progress = &page->progress;
    if (monitor->sampled > 0 &&
        now - monitor->samples[(monitor->sampled - 1) % SAMPLE_COUNT].at_ms < SAMPLE_MS)
        return;

    Sample sample = {.at_ms = now};
    sample.documents = monitor->phase == PHASE_VERIFY
                           ? progress->verified
                           : progress->copy.of[COUNTER_TOTAL] + progress->changes.of[COUNTER_TOTAL];
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        sample.busy_us[stage] = progress->busy_us[stage];
    monitor->samples[monitor->sampled++ % SAMPLE_COUNT] = sample;

    const Sample *oldest =
        &monitor->samples[monitor->sampled < SAMPLE_COUNT ? 0 : monitor->sampled % SAMPLE_COUNT];
    page->documents_per_second =
        (double)MAX(sample.documents - oldest->documents, 0) * 1000 / (double)MAX(now - oldest->at_ms, 1);

    int bottleneck = 0;
    int64_t longest = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (sample.busy_us[stage] - oldest->busy_us[stage] > longest) {
            longest = sample.busy_us[stage] - oldest->busy_us[stage];
            bottleneck = 1 + stage;
        }
    page->bottleneck = bottleneck;
}

static void tick(Monitor *monitor, Page *page, int64_t now) {
    const Progress *progress = &page->progress;
    page->elapsed_ms += now - monitor->ticked_ms;
    if (monitor->task == TASK_UNDO)
        return;
    if (progress->demand != DEMAND_NONE)
        request_stop(monitor);

    int phase = progress->phase;
    if (phase == PHASE_FOLLOW)
        page->followed = true;
    if (phase != monitor->phase) {
        monitor->phase = phase;
        monitor->sampled = 0;
        monitor->logged_ms = now;
    } else if (now - monitor->logged_ms >= LOG_INTERVAL_MS) {
        monitor->logged_ms = now;
        log_event(LOG_INFO, EVENT_JOB_PROGRESS, NULL,
                  "%" PRId64 " documents and %" PRId64 " later changes so far",
                  (int64_t)progress->copy.of[COUNTER_TOTAL], (int64_t)progress->changes.of[COUNTER_TOTAL]);
    }
    measure_pace(monitor, page, now);
}

static void *run(void *argument) {
    Monitor *monitor = argument;
    struct pollfd waits[] = {{.fd = monitor->signal_fd, .events = POLLIN},
                             {.fd = monitor->quit_fd, .events = POLLIN}};
    while (!waits[1].revents) {
        struct signalfd_siginfo received;
        if (poll(waits, ELEMENTSOF(waits), TICK_MS) > 0 &&
            read(monitor->signal_fd, &received, sizeof received) > 0)
            request_stop(monitor);

        int64_t now = clock_monotonic_ms();
        Page *page = monitor->page;
        if (page)
            tick(monitor, page, now);
        /* A process that was frozen has given its plugins no time. */
        int64_t elapsed_ms = MIN(now - monitor->ticked_ms, INT64_C(2) * TICK_MS);
        MonitorHang on_hang = monitor->on_hang;
        Error hang;
        if (on_hang && vigil_patrol(elapsed_ms, monitor->plugin_timeout_ms, &hang) < 0)
            on_hang(&hang);
        monitor->ticked_ms = now;
        if (now >= monitor->deadline_ms) {
            log_warning("the worker did not finish in time and ends as it is");
            _exit(EXIT_FAILURE);
        }
    }
    return NULL;
}

int monitor_start(const Order *order, Stop *stop, Monitor **ret_monitor, Error *error) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    int64_t now = clock_monotonic_ms();
    _cleanup_(monitor_freep) Monitor *monitor = xmalloc(sizeof *monitor);
    *monitor = (Monitor){
        .task = order->task,
        .stop = stop,
        .signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .quit_fd = eventfd(0, EFD_CLOEXEC),
        .deadline_ms = order->task == TASK_UNDO ? now + UNDO_LIMIT_MS : INT64_MAX,
        .ticked_ms = now,
        .phase = -1,
    };
    if (monitor->signal_fd < 0 || monitor->quit_fd < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0)
        return error_from_errno(error, "could not watch for signals: %m");
    if (getppid() != order->supervisor)
        request_stop(monitor);

    int r = pthread_create(&monitor->thread, NULL, run, monitor);
    if (r != 0)
        return error_set(error, -r, "could not start a thread: %m");
    monitor->started = true;
    *ret_monitor = TAKE_PTR(monitor);
    return 0;
}

void monitor_watch(Monitor *monitor, Page *page) {
    monitor->page = page;
}

void monitor_patrol(Monitor *monitor, int64_t timeout_ms, MonitorHang on_hang) {
    monitor->plugin_timeout_ms = timeout_ms;
    monitor->on_hang = on_hang;
}

void monitor_free(Monitor *monitor) {
    if (!monitor)
        return;
    if (monitor->started) {
        (void)eventfd_write(monitor->quit_fd, 1);
        pthread_join(monitor->thread, NULL);
    }
    closep(&monitor->signal_fd);
    closep(&monitor->quit_fd);
    free(monitor);
}
