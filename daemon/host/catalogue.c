/* The list behind `reindexctl plugins`. A plugin that is refused appears with the reason. */
#include "host/chain.h"
#include "host/parameters.h"

static json_t *describe(const Config *config, const char *name) {
    const Plugin *plugin;
    Error error = {0};
    if (plugin_load(config, name, &plugin, &error) < 0)
        return json_pack("{ss so* ss*}", "name", name, "error", json_string(error.message), "hint",
                         error.hint[0] ? error.hint : NULL);
    return json_pack("{ss so* so* so* so}", "name", name, "version", json_string(plugin->descriptor.version),
                     "file", json_string(plugin->path), "summary", json_string(plugin->descriptor.summary),
                     "parameters", parameters_describe(plugin));
}

int chain_list_plugins(const Config *config, json_t **ret_plugins, Error *error) {
    json_auto_t *names = plugin_names(config);
    if (json_object_size(names) == 0)
        return error_set(error, -ENOENT, "found no plugins, not even the built-in ones");
    *ret_plugins = json_array();
    for (void *item = json_object_iter(names); item; item = json_object_iter_next(names, item))
        json_array_append_new(*ret_plugins, describe(config, json_object_iter_key(item)));
    return 0;
}
