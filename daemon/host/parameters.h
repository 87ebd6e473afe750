/* A step's parameters, checked against its plugin's table. */
#pragma once

#include "host/context.h"
#include "host/loader.h"

#define ON_ERROR "on_error"

/* Gives the object that `prepare` takes, with defaults filled in and without on_error, which comes apart
 * and may be NULL. After a failure, which is on the context's record, it gives NULL. */
Node *parameters_read(Context *context, const Plugin *plugin, Slice json, Node **ret_on_error);

/* The table as `reindexctl plugins` shows it. */
json_t *parameters_describe(const Plugin *plugin);
