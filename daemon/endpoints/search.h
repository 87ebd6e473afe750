/* What scrolls and points in time have in common: the job's query, and asking for a page. */
#pragma once

#include "cluster/cluster.h"
#include "endpoints/search_page.h"
#include "job/job.h"

/* The documents of one part of a source. */
typedef struct Search {
    Cluster *cluster;
    const Job *job;     /* or NULL for every document */
    const char *index;  /* a concrete index, or an expression */
    int shard;          /* -1 for all */
    bool primary_only;  /* its replicas copy segments, so a refresh does not bring them up to date */
    bool sliced;        /* the server applies `source.slice` */
    const char *filter; /* raw: the aliases' filter, or NULL */
    const char *ids;    /* raw: a query for the only ids wanted, or NULL */
} Search;

/* Appends `"query":…` and what it depends on. `narrowing` is one more raw filter, or NULL. */
void search_append_query(Buffer *body, const Search *search, const char *narrowing);

/* Appends the members that ask for whole documents, each after a comma. */
void search_append_fetch(Buffer *body, const Search *search);

/* Appends `/INDEX`, with the job's types if it names any. */
void search_append_index(Buffer *path, const Search *search);

/* Appends `&preference=…` for a single shard. */
void search_append_preference(Buffer *path, const Search *search);

/* Such as "300000ms". */
const char *search_keep_alive(const Search *search, Arena *arena);

/* Sends a search and reads its page into the batch. Unless `request->once`, it rides out lost replies and
 * passing shard failures. Fails with -EMSGSIZE if the page was too large, for us or the server, and with
 * -ESTALE if this search context is no good any more, though a new one may be. */
int search_fetch(const Search *search, const Request *request, PageOrder order, Batch *batch,
                 SearchPage *ret_page, Error *error);

/* How many documents match now, in all shards. */
int search_count(const Search *search, int64_t *ret_count, Error *error);

/* Closes a context with one quick attempt, also after a stop: it would pin segments until it expires. */
void search_release(const Search *search, Request request);
