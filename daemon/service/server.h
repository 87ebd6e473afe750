/* The control socket, which its mode keeps to the service's user and group. */
#pragma once

#include "service/queue.h"

typedef struct Server Server;

/* Close the server even if this fails. */
int server_open(Queue *queue, const char *path, Server **ret_server, Error *error);
void server_close(Server *server);

/* Answers those who wait for a job that has changed. Call it after every turn of the loop. */
void server_answer_waiters(Server *server);
