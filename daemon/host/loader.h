/* Finding, checking and loading plugins. A process loads each at most once and never unloads it. */
#pragma once

#include <reindexd/plugin.h>

#include "job/config.h"

typedef struct Plugin Plugin;
struct Plugin {
    Plugin *next;
    char *path;
    uint64_t code_hash;

    /* Copies in this host's layout, in which what an older plugin lacks is zero. */
    RxPlugin descriptor;
    RxParameter *parameters;
    size_t parameter_count;
};

/* Gives -EINVAL for a plugin that is missing or refused. Thread-safe. */
int plugin_load(const Config *config, const char *name, const Plugin **ret_plugin, Error *error);

/* The names of the plugins in all folders, sorted, as the keys of a new object. */
json_t *plugin_names(const Config *config);
