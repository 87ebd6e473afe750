/* What the daemon does for each request on its control socket (supervise/control.h). */
#pragma once

#include "service/queue.h"

typedef struct Request {
    json_t *header;
    Slice job; /* absent unless the header has `job_name` */
    uid_t user;
} Request;

int request_answer(Queue *queue, const Request *request, json_t **ret_result, Error *error);

/* The job whose next change of state the request waits for, or NULL if it is to be answered now. */
const Entry *request_awaited_job(const Queue *queue, const Request *request);
