/* Requests that administer indices, however many at once. */
#pragma once

#include "cluster/cluster.h"

/* Servers take a request line of 4 kB, which also holds a proxy's prefix and the parameters. */
#define LONGEST_NAME_LIST 3000

/* Sends METHOD /NAME,NAME...SUFFIX in as few requests as a server's limit on URLs allows, and merges the
 * replies. `names` is an array; an empty one sends nothing. `body` and `ret_reply` may be NULL. */
int admin_request(Cluster *cluster, const char *method, const json_t *names, const char *suffix,
                  const json_t *body, json_t **ret_reply, Error *error);

/* Gives each index of {INDEX: settings} its settings, those alike together. One that is gone is passed over.
 * Those that have them are added to the object `done`, unless that is NULL. */
int admin_put_settings(Cluster *cluster, const json_t *changes, json_t *done, Error *error);

/* Adds to an index's mapping. `type` is NULL where the version has none. */
int admin_put_mapping(Cluster *cluster, const char *index, const char *type, const json_t *mapping,
                      Error *error);

/* A new array of comma lists, percent-encoded, each short enough for a URL. */
json_t *admin_name_lists(const json_t *names);

/* A new array of expressions, not encoded, that together mean the same and each fit a URL. One that excludes
 * something stays whole, since an exclusion acts on what comes before it. */
json_t *admin_split_expression(const char *expression);

/* The account may not make the request, or the server or a proxy does not offer it. */
static inline bool admin_unavailable(int code) {
    return code == -EPERM || code == -EBADR || code == -ENOENT || code == -EREMOTEIO;
}
