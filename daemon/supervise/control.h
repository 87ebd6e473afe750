/* The control protocol. A connection carries one request and one reply, each ended by end of file.
 *
 * A request is a line of JSON, {protocol, command, id, ...}, and then a job's text if it has `job_name`.
 * A reply is {result}, or {exit_code, error, hint}. */
#pragma once

#include <sys/un.h>

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"

#define CONTROL_PROTOCOL 1
#define CONTROL_REQUEST_LIMIT (LIMIT_JOB_SIZE + 64 * KIB)

/* A `status` request with `wait` is answered when the job comes to rest, or after this long. */
#define CONTROL_WAIT_MS 250

int control_address(const char *path, struct sockaddr_un *ret_address, Error *error);

/* Takes the reference to `request`. Gives -ECONNREFUSED where no daemon answers. */
int control_call(const char *socket_path, json_t *request, Slice job, json_t **ret_result, Error *error);
