/* Serves /metrics over HTTP from the daemon's own loop. */
#pragma once

#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "base/error.h"

typedef struct Exporter Exporter;
typedef void (*ExporterRender)(void *context, Buffer *ret_text);

/* `address` is HOST:PORT. Close the exporter even if this fails. */
int exporter_open(sd_event *loop, const char *address, ExporterRender render, void *context,
                  Exporter **ret_exporter, Error *error);
void exporter_close(Exporter *exporter);
