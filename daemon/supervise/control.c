#include "supervise/control.h"

#include <sys/socket.h>

#include "base/file.h"
#include "job/report.h"

#define REPLY_LIMIT (256 * MIB)
#define REPLY_TIMEOUT_SECONDS 60

int control_address(const char *path, struct sockaddr_un *ret_address, Error *error) {
    *ret_address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof ret_address->sun_path) {
        error_format(error, -EINVAL, "the socket's path \"%s\" is longer than %zu bytes", path,
                     sizeof ret_address->sun_path - 1);
        return error_hint(error, "Set \"socket\" in the configuration to a shorter one.");
    }
    memcpy(ret_address->sun_path, path, strlen(path));
    return 0;
}

static int explain_absence(const char *path, int code, Error *error) {
    if (code == EACCES) {
        error_format(error, -code, "could not reach reindexd at \"%s\": %m", path);
        return error_hint(error, "Only the service's user and group may. Join the group and log in again.");
    }
    error_format(error, -ECONNREFUSED, "could not reach reindexd at \"%s\": %s", path, strerror(code));
    return error_hint(error,
                      "Start it with \"systemctl start reindexd\" or name its --config FILE. For a job "
                      "of \"reindexctl run\", give --state DIR.");
}

static int send_all(int fd, Slice bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = TEMP_FAILURE_RETRY(send(fd, bytes.data + done, bytes.size - done, MSG_NOSIGNAL));
        if (size < 0)
            return -errno;
        done += (size_t)size;
    }
    return shutdown(fd, SHUT_WR) < 0 ? -errno : 0;
}

int control_call(const char *socket_path, json_t *request, Slice job, json_t **ret_result, Error *error) {
    _cleanup_(buffer_done) Buffer message = {0};
    json_object_set_new(request, "protocol", json_integer(CONTROL_PROTOCOL));
    buffer_append_json(&message, request);
    json_decref(request);
    buffer_append_char(&message, '\n');
    buffer_append(&message, job);

    struct sockaddr_un address;
    int r = control_address(socket_path, &address, error);
    if (r < 0)
        return r;
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval timeout = {.tv_sec = REPLY_TIMEOUT_SECONDS};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return explain_absence(socket_path, errno, error);

    _cleanup_(buffer_done) Buffer text = {0};
    json_auto_t *reply = NULL;
    if (send_all(fd, buffer_slice(&message)) == 0 &&
        file_read_fd(fd, socket_path, REPLY_LIMIT, &text, error) == 0)
        reply = json_loadb(buffer_string(&text), text.size, JSON_ALLOW_NUL, NULL);
    if (!reply) {
        error_format(error, -ECONNREFUSED, "reindexd at \"%s\" gave no answer", socket_path);
        return error_hint(error, "See whether the command took effect with \"reindexctl status\".");
    }
    r = report_get_error(reply, error);
    if (r == 0)
        *ret_result = json_incref(json_at(reply, "result"));
    return r;
}
