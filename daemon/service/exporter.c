#include "service/exporter.h"

#include <microhttpd.h>
#include <netdb.h>

#include "base/file.h"
#include "base/memory.h"

#define CONNECTION_LIMIT 32U
#define CONNECTION_TIMEOUT_SECONDS 20U

struct Exporter {
    ExporterRender render;
    void *context;
    struct MHD_Daemon *http;
    sd_event_source *io;
    sd_event_source *timer;
};

static enum MHD_Result
on_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
           const char *version, const char *body,
           size_t *body_size, // NOLINT(readability-non-const-parameter): the library's type
           void **request_context) {
    (void)version, (void)body, (void)body_size, (void)request_context;
    Exporter *exporter = context;
    _cleanup_(buffer_done) Buffer text = {0};
    unsigned status = MHD_HTTP_OK;
    if (strcmp(path, "/metrics") != 0)
        status = MHD_HTTP_NOT_FOUND;
    else if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        status = MHD_HTTP_METHOD_NOT_ALLOWED;
    if (status == MHD_HTTP_OK)
        exporter->render(exporter->context, &text);
    else
        buffer_append(&text, SLICE("Only GET /metrics is served here.\n"));

    struct MHD_Response *response =
        MHD_create_response_from_buffer(text.size, text.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                  "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static int serve(Exporter *exporter) {
    (void)MHD_run(exporter->http);
    MHD_UNSIGNED_LONG_LONG milliseconds;
    bool due = MHD_get_timeout(exporter->http, &milliseconds) == MHD_YES;
    if (due)
        (void)sd_event_source_set_time_relative(exporter->timer, milliseconds * 1000);
    return sd_event_source_set_enabled(exporter->timer, due ? SD_EVENT_ONESHOT : SD_EVENT_OFF);
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *context) {
    (void)source, (void)fd, (void)events;
    return serve(context);
}

static int on_timer(sd_event_source *source, uint64_t now, void *context) {
    (void)source, (void)now;
    return serve(context);
}

/* Gives NULL and the socket, or why there is none. */
static const char *listen_at(const char *address, int *ret_fd) {
    const char *colon = strrchr(address, ':');
    size_t bracket = address[0] == '[';
    _cleanup_free_ char *host = xstrndup(address + bracket, (size_t)(colon - address) - 2 * bracket);
    struct addrinfo *found;
    int r = getaddrinfo(host[0] ? host : NULL, colon + 1,
                        &(struct addrinfo){.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, &found);
    if (r != 0)
        return gai_strerror(r);

    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool failed = fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
                  bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0;
    const char *cause = failed ? strerror(errno) : NULL;
    freeaddrinfo(found);
    if (failed)
        closep(&fd);
    *ret_fd = fd;
    return cause;
}

int exporter_open(sd_event *loop, const char *address, ExporterRender render, void *context,
                  Exporter **ret_exporter, Error *error) {
    Exporter *exporter = *ret_exporter = xmalloc(sizeof *exporter);
    *exporter = (Exporter){.render = render, .context = context};
    int fd = -1;
    const char *cause = listen_at(address, &fd);
    if (cause) {
        error_format(error, -EIO, "could not serve metrics at %s: %s", address, cause);
        return error_hint(error, "Set \"metrics\" in the configuration to a free address, or to false.");
    }

    exporter->http =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, exporter, MHD_OPTION_LISTEN_SOCKET, fd,
                         MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT,
                         CONNECTION_TIMEOUT_SECONDS, MHD_OPTION_END);
    const union MHD_DaemonInfo *info =
        exporter->http ? MHD_get_daemon_info(exporter->http, MHD_DAEMON_INFO_EPOLL_FD) : NULL;
    if (!info || sd_event_add_io(loop, &exporter->io, info->epoll_fd, EPOLLIN, on_io, exporter) < 0 ||
        sd_event_add_time_relative(loop, &exporter->timer, CLOCK_MONOTONIC, 0, 1000, on_timer, exporter) < 0)
        return error_set(error, -EIO, "could not start the metrics server at %s", address);
    return 0;
}

void exporter_close(Exporter *exporter) {
    if (!exporter)
        return;
    sd_event_source_disable_unref(exporter->io);
    sd_event_source_disable_unref(exporter->timer);
    if (exporter->http)
        MHD_stop_daemon(exporter->http);
    free(exporter);
}
