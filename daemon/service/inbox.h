/* Watches incoming/, and claims each job file once its writer is done with it. */
#pragma once

#include "service/queue.h"

typedef struct Inbox Inbox;

/* Close the inbox even if this fails. */
int inbox_open(Queue *queue, Inbox **ret_inbox, Error *error);
void inbox_close(Inbox *inbox);

/* The last file could not be claimed, as when the disk is full. */
bool inbox_is_stuck(const Inbox *inbox);
