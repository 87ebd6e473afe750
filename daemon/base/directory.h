/* Making and listing directories. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/json.h"

/* Also makes its parents. One that exists is left as it is; a new one gets `mode` whatever the umask. */
int directory_make(const char *path, mode_t mode, Error *error);

/* Gives a new object whose keys are the entries' names, which need not be UTF-8. */
int directory_list(const char *path, json_t **ret_names, Error *error);
