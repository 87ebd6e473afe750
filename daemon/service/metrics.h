/* The daemon's figures in Prometheus' text format. */
#pragma once

#include "service/queue.h"

typedef struct Health {
    bool reload_successful;
    bool spool_writable;
} Health;

void metrics_render(const Queue *queue, Health health, Buffer *ret_text);
