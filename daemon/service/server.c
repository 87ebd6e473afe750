#include "service/server.h"

#include <libgen.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"
#include "service/requests.h"
#include "supervise/control.h"

#define CONNECTION_LIMIT 64 /* more wait in the kernel's backlog */
#define CONNECTION_TIMEOUT_MS 30000

typedef struct Connection {
    Server *server;
    int fd;
    Buffer input;
    Request request;
    bool waiting;
    Shelf awaited_shelf;
    Buffer output;
    size_t sent;
    sd_event_source *io;
    sd_event_source *timer;
    LIST_ENTRY(Connection) link;
} Connection;

struct Server {
    Queue *queue;
    char *path; /* once the socket there is ours */
    int fd;
    sd_event_source *listener;
    LIST_HEAD(, Connection) connections;
    size_t count;
};

static void hang_up(Connection *connection) {
    LIST_REMOVE(connection, link);
    connection->server->count--;
    (void)sd_event_source_set_enabled(connection->server->listener, SD_EVENT_ON);
    sd_event_source_disable_unref(connection->io);
    sd_event_source_disable_unref(connection->timer);
    close(connection->fd);
    json_decref(connection->request.header);
    buffer_done(&connection->input);
    buffer_done(&connection->output);
    free(connection);
}

static void set_timeout(Connection *connection, uint64_t milliseconds) {
    (void)sd_event_source_set_time_relative(connection->timer, milliseconds * 1000);
    (void)sd_event_source_set_enabled(connection->timer, SD_EVENT_ONESHOT);
}

static void answer(Connection *connection) {
    json_auto_t *reply = json_object();
    json_t *result = NULL;
    Error error;
    if (request_answer(connection->server->queue, &connection->request, &result, &error) < 0)
        report_set_outcome(reply, report_exit_code_for(&error), &error);
    else
        json_object_set_new(reply, "result", result);
    buffer_append_json(&connection->output, reply);

    connection->waiting = false;
    set_timeout(connection, CONNECTION_TIMEOUT_MS);
    (void)sd_event_source_set_io_events(connection->io, EPOLLOUT);
    (void)sd_event_source_set_enabled(connection->io, SD_EVENT_ON);
}

static void take_request(Connection *connection) {
    Slice input = buffer_slice(&connection->input);
    const char *line_end = memchr(input.data, '\n', input.size);
    size_t header_size = line_end ? (size_t)(line_end - input.data) + 1 : input.size;
    Request *request = &connection->request;
    request->header = json_loadb(input.data, header_size, 0, NULL);
    if (json_is_string(json_at(request->header, "job_name")))
        request->job = (Slice){input.data + header_size, input.size - header_size};

    const Entry *awaited = request_awaited_job(connection->server->queue, request);
    if (!awaited) {
        answer(connection);
        return;
    }
    connection->waiting = true;
    connection->awaited_shelf = awaited->shelf;
    set_timeout(connection, CONTROL_WAIT_MS);
    (void)sd_event_source_set_enabled(connection->io, SD_EVENT_OFF);
}

/* Both return whether the connection stays. */
static bool receive(Connection *connection) {
    ssize_t size = read(connection->fd, buffer_reserve(&connection->input, 64 * KIB), 64 * KIB);
    if (size < 0)
        return errno == EAGAIN;
    connection->input.size += (size_t)size;
    if (size == 0)
        take_request(connection);
    return connection->input.size <= CONTROL_REQUEST_LIMIT;
}

static bool transmit(Connection *connection) {
    const Buffer *output = &connection->output;
    ssize_t size = write(connection->fd, output->data + connection->sent, output->size - connection->sent);
    if (size < 0)
        return errno == EAGAIN;
    connection->sent += (size_t)size;
    return connection->sent < output->size;
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *context) {
    (void)source, (void)fd, (void)events;
    Connection *connection = context;
    if (!(connection->output.size > 0 ? transmit(connection) : receive(connection)))
        hang_up(connection);
    return 0;
}

static int on_timeout(sd_event_source *source, uint64_t now, void *context) {
    (void)source, (void)now;
    Connection *connection = context;
    if (connection->waiting)
        answer(connection);
    else
        hang_up(connection);
    return 0;
}

static int on_caller(sd_event_source *source, int listening_fd, uint32_t events, void *context) {
    (void)events;
    Server *server = context;
    int fd = accept4(listening_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return 0;
    Connection *connection = xmalloc(sizeof *connection);
    *connection = (Connection){.server = server, .fd = fd};
    LIST_INSERT_HEAD(&server->connections, connection, link);
    if (++server->count == CONNECTION_LIMIT)
        (void)sd_event_source_set_enabled(source, SD_EVENT_OFF);

    struct ucred peer;
    sd_event *loop = server->queue->loop;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        sd_event_add_io(loop, &connection->io, fd, EPOLLIN, on_io, connection) < 0 ||
        sd_event_add_time_relative(loop, &connection->timer, CLOCK_MONOTONIC,
                                   (uint64_t)CONNECTION_TIMEOUT_MS * 1000, 10000, on_timeout, connection) < 0)
        hang_up(connection);
    else
        connection->request.user = peer.uid;
    return 0;
}

void server_answer_waiters(Server *server) {
    Connection *connection;
    LIST_FOREACH (connection, &server->connections, link) {
        if (!connection->waiting)
            continue;
        const Entry *awaited = request_awaited_job(server->queue, &connection->request);
        if (!awaited || awaited->shelf != connection->awaited_shelf)
            answer(connection);
    }
}

/* A daemon that was killed leaves its socket behind. */
static void remove_dead_socket(const struct sockaddr_un *address) {
    struct stat status;
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(fd, (const struct sockaddr *)address, sizeof *address) < 0 && errno == ECONNREFUSED)
        (void)unlink(address->sun_path);
}

int server_open(Queue *queue, const char *path, Server **ret_server, Error *error) {
    Server *server = *ret_server = xmalloc(sizeof *server);
    *server = (Server){.queue = queue, .fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    _cleanup_free_ char *copy = xstrdup(path);
    struct sockaddr_un address;
    if (control_address(path, &address, error) < 0 || directory_make(dirname(copy), 0750, error) < 0)
        return error->code;
    remove_dead_socket(&address);

    mode_t mask = umask(0117);
    int r = bind(server->fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno : 0;
    umask(mask);
    if (r == 0) {
        server->path = xstrdup(path);
        r = listen(server->fd, SOMAXCONN) < 0 ? -errno : 0;
    }
    if (r == 0)
        r = sd_event_add_io(queue->loop, &server->listener, server->fd, EPOLLIN, on_caller, server);
    if (r >= 0)
        return 0;
    error_format(error, -EIO, "could not listen at \"%s\": %s", path, strerror(-r));
    return error_hint(error, "Set \"socket\" in the configuration to a path that nothing else uses.");
}

void server_close(Server *server) {
    if (!server)
        return;
    for (Connection *connection = LIST_FIRST(&server->connections), *next; connection; connection = next) {
        next = LIST_NEXT(connection, link);
        hang_up(connection);
    }
    sd_event_source_disable_unref(server->listener);
    closep(&server->fd);
    if (server->path)
        (void)unlink(server->path);
    free(server->path);
    free(server);
}
