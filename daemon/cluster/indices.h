/* The concrete indices behind an index expression: names, wildcards, aliases and data streams. */
#pragma once

#include "cluster/cluster.h"

typedef struct IndexInfo {
    char *name;
    char *uuid;       /* NULL where the server or the account gives none */
    char *filter;     /* the aliases' filter as a query in raw JSON, which every search must apply; or NULL */
    json_t *settings; /* flat, as strings: {"index.number_of_shards": "2"}; NULL if the account may not ask */
    size_t shard_count; /* of the whole index; 0 if unknown */
    int *shards;        /* those to read, ascending: all, unless an alias has search routing */
    size_t shards_size;
    _Atomic bool deleted; /* since it was listed */
} IndexInfo;

typedef struct IndexList IndexList;
struct IndexList {
    IndexInfo *items; /* by name; none if only wildcards were given and they match nothing */
    size_t count;

    /* The server or the account would not resolve the expression. The one item then bears the expression as
     * its name and lists no shards: search it as a whole, and the server applies filters and routing. */
    bool opaque;
};

/* `expression` is a comma list. A name that does not exist gives -ENOENT. */
int indices_resolve(Cluster *cluster, const char *expression, IndexList **ret_list, Error *error);
void indices_free(IndexList *list);
DEFINE_CLEANUP(IndexList, indices_free)

/* Moves the indices of `more` into the list. One that is in both shows what either would. */
void indices_merge(IndexList *list, IndexList *more);

/* NULL if there is none of that name. */
const IndexInfo *indices_find(const IndexList *list, Slice name);

/* Fails if the index of this name now has another `uuid`, which may be NULL for unknown. */
int indices_check_uuid(const IndexInfo *index, const char *uuid, Error *error);

json_t *indices_to_json(const IndexList *list);
int indices_from_json(const json_t *json, IndexList **ret_list, Error *error);

/* Gives {INDEX: mappings}, by concrete index also for an opaque list, each as the server has it: wrapped in
 * its types where the version is `typed`. -EPERM means that the account may not ask. */
int indices_fetch_mappings(Cluster *cluster, const IndexList *list, json_t **ret_mappings, Error *error);
