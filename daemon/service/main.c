/* reindexd: runs the jobs of a spool, one worker each. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "service/exporter.h"
#include "service/inbox.h"
#include "service/metrics.h"
#include "service/server.h"

#define USAGE                                                                                                \
    "reindexd [--config FILE] [--check]\n\n"                                                                 \
    "Run the jobs that arrive in the spool's incoming/ or from \"reindexctl submit\".\n\n"                   \
    "  --config FILE  The configuration (default: " CONFIG_DEFAULT_PATH ")\n"                                \
    "  --check        Check the configuration and exit\n"                                                    \
    "  --help         Show this help\n"                                                                      \
    "  --version      Show the version\n\n"                                                                  \
    "SIGHUP reloads the configuration. SIGTERM checkpoints the running jobs and exits."

typedef struct Service {
    const char *config_path;
    Config *config;
    bool reload_successful;
    char *status; /* as systemd last heard it */

    sd_event *loop;
    Spool *spool;
    Queue *queue;
    Inbox *inbox;
    Server *server;
    Exporter *exporter;
} Service;

static void service_done(Service *service) {
    exporter_close(service->exporter);
    server_close(service->server);
    inbox_close(service->inbox);
    queue_close(service->queue);
    spool_close(service->spool);
    sd_event_unref(service->loop);
    config_free(service->config);
    free(service->status);
}

static Health health_of(const Service *service) {
    return (Health){
        .reload_successful = service->reload_successful,
        .spool_writable = service->queue->counts[SHELF_STUCK] == 0 && !inbox_is_stuck(service->inbox),
    };
}

static void render_metrics(void *context, Buffer *ret_text) {
    const Service *service = context;
    metrics_render(service->queue, health_of(service), ret_text);
}

static void warn_if_moved(const char *key, const char *before, const char *after) {
    if (!slice_equal(slice_of(before), slice_of(after)))
        log_warning("the new \"%s\" takes effect at the next start", key);
}

static void reload(Service *service) {
    (void)sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%jd", (intmax_t)clock_monotonic_us());
    Config *config = NULL;
    Error error;
    service->reload_successful =
        config_load(&(ConfigOptions){.path = service->config_path}, &config, &error) == 0;
    if (service->reload_successful) {
        warn_if_moved("spool", service->config->spool, config->spool);
        warn_if_moved("socket", service->config->socket, config->socket);
        warn_if_moved("metrics", service->config->metrics, config->metrics);
        queue_reconfigure(service->queue, config);
        config_free(service->config);
        service->config = config;
        log_event(LOG_NOTICE, EVENT_CONFIG_RELOADED, NULL,
                  "reloaded the configuration for jobs that start from now on");
    } else
        log_event(LOG_ERR, EVENT_CONFIG_REFUSED, NULL, "the old configuration stays in force: %s",
                  error.message);
    (void)sd_notify(0, "READY=1");
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context) {
    (void)source;
    Service *service = context;
    if (service->queue->stopping)
        return 0;
    if (signal->ssi_signo == SIGHUP) {
        reload(service);
        return 0;
    }
    (void)sd_notify(0, "STOPPING=1");
    inbox_close(TAKE_PTR(service->inbox));
    queue_stop(service->queue);
    return 0;
}

static void announce_status(Service *service) {
    const size_t *counts = service->queue->counts;
    Health health = health_of(service);
    _cleanup_free_ char *status = xasprintf(
        "STATUS=%zu running, %zu queued, %zu paused%s%s", counts[SHELF_WORKING], counts[SHELF_WAITING],
        counts[SHELF_PAUSED], health.spool_writable ? "" : "; the spool cannot be written",
        health.reload_successful ? "" : "; the last reload was refused");
    if (slice_equal(slice_of(status), slice_of(service->status)))
        return;
    (void)sd_notify(0, status);
    free(service->status);
    service->status = TAKE_PTR(status);
}

static int start(Service *service, Error *error) {
    /* Each running job takes a few descriptors, and max_jobs may be large. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    const Config *config = service->config;
    if (supervisor_loop_new(on_signal, service, &service->loop, error) < 0 ||
        spool_open(config->spool, &service->spool, error) < 0 ||
        queue_open(service->loop, service->spool, config, &service->queue, error) < 0 ||
        inbox_open(service->queue, &service->inbox, error) < 0 ||
        (config->metrics && exporter_open(service->loop, config->metrics, render_metrics, service,
                                          &service->exporter, error) < 0) ||
        server_open(service->queue, config->socket, &service->server, error) < 0)
        return error->code;
    (void)sd_event_set_watchdog(service->loop, true);
    log_event(LOG_INFO, EVENT_SERVICE_STARTED, NULL,
              "reindexd " REINDEXD_VERSION " takes jobs from %s/incoming", config->spool);
    (void)sd_notify(0, "READY=1");
    return 0;
}

static int serve(Service *service, Error *error) {
    int r = start(service, error);
    if (r < 0)
        return r;
    while (!service->queue->stopping || service->queue->counts[SHELF_WORKING] > 0) {
        announce_status(service);
        r = sd_event_run(service->loop, UINT64_MAX);
        if (r < 0)
            return error_set(error, -EIO, "the event loop failed: %s", strerror(-r));
        server_answer_waiters(service->server);
    }
    log_event(LOG_INFO, EVENT_SERVICE_STOPPED, NULL, "stopped; %zu jobs go on at the next start",
              service->queue->counts[SHELF_WAITING]);
    return 0;
}

static int run(int argc, char **argv, Service *service, Error *error) {
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"check", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    bool check = false;
    int letter;
    while ((letter = getopt_long(argc, argv, "c:h", options, NULL)) >= 0 && letter != '?') {
        if (letter == 'h' || letter == 'V')
            return puts(letter == 'h' ? USAGE : "reindexd " REINDEXD_VERSION);
        if (letter == 'c')
            service->config_path = optarg;
        check |= letter == 't';
    }
    if (letter == '?' || optind < argc)
        return error_set(error, -EINVAL, "wrong arguments; see \"reindexd --help\"");

    int r = config_load(&(ConfigOptions){.path = service->config_path}, &service->config, error);
    if (r < 0)
        return r;
    if (check)
        return printf("%s is valid: %zu clusters, %zu keys\n", service->config_path,
                      service->config->cluster_count, service->config->key_count);
    return serve(service, error);
}

int main(int argc, char **argv) {
    log_open(&(LogOptions){.identifier = "reindexd"});
    _cleanup_(service_done) Service service = {.config_path = CONFIG_DEFAULT_PATH, .reload_successful = true};
    Error error = {0};
    if (run(argc, argv, &service, &error) >= 0)
        return EXIT_SUCCESS;
    log_error("%s%s%s", error.message, error.hint[0] ? ". " : "", error.hint);
    return (int)report_exit_code_for(&error);
}
