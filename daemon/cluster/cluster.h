/* One cluster, spoken to with blocking calls from any number of threads. Waits end when a stop is requested
 * and transfers when it is overdue (base/stop.h), both with -ECANCELED. */
#pragma once

#include "base/json.h"
#include "cluster/backoff.h"
#include "cluster/version.h"

typedef struct Cluster Cluster;

/* Reaches the server and identifies it. The arguments outlive the cluster; `traffic` may be NULL. Without
 * `await_start`, a server that takes no connection is a failure at once. */
int cluster_open(const ClusterConfig *config, const JobRetry *retry, Traffic *traffic, bool await_start,
                 Cluster **ret_cluster, Error *error);
void cluster_close(Cluster *cluster);
DEFINE_CLEANUP(Cluster, cluster_close)

const ClusterConfig *cluster_config(const Cluster *cluster);
const Version *cluster_version(const Cluster *cluster);
const char *cluster_uuid(const Cluster *cluster);  /* NULL where the server would not say */
const char *cluster_label(const Cluster *cluster); /* for messages: its URL, which holds no secret */

static inline const Features *cluster_can(const Cluster *cluster) {
    return &cluster_version(cluster)->can;
}

/* By UUID where both are known, else by URL. */
bool cluster_same(const Cluster *a, const Cluster *b);

/* For a caller that retries on its own. */
Backoff cluster_backoff(Cluster *cluster);

typedef struct Request {
    const char *method;
    const char *path;         /* from "/", with its query; percent-encoded (url_encode) */
    Slice body;               /* optional */
    const char *content_type; /* NULL for JSON */
    size_t reply_limit;       /* after decompression; 0 for what the largest document needs */
    bool once;                /* not repeatable: it is retried only while it cannot have been sent */
    int64_t patience_ms;      /* how long the server may be silent, beyond the configured time */
    int64_t *retry_after_ms;  /* optional: receives the reply's Retry-After, or 0 */
} Request;

/* Appends the reply's body to `reply` and returns its HTTP status, whatever that is, after retrying lost
 * replies and the statuses 429, 502, 503 and 504. On failure `reply` is as it was:
 *   -EMSGSIZE    the reply is larger than its limit
 *   -ECONNRESET  the request was sent, or may have been, and its reply was lost
 *   -EHOSTUNREACH no connection could be made
 *   -EAGAIN      the retries ran out on one of those statuses
 *   -EROFS       it would change a cluster that is configured as `read_only` */
int cluster_send(Cluster *cluster, const Request *request, Buffer *reply, Error *error);

/* Whether a status says that the same request may succeed later. */
static inline bool status_is_transient(int status) {
    return status == 429 || (status >= 502 && status <= 504);
}

/* Puts a reply that is no success into words, with the server's error type and reason. Returns -ENOENT for
 * 404, -EPERM for 403, -EACCES for 401, -EBADR for 400, -EAGAIN for a status worth retrying and -EREMOTEIO
 * for the rest. */
int cluster_refusal(const Cluster *cluster, const Request *request, int status, Slice reply, Error *error);

/* cluster_send() with JSON both ways. Returns 0, or fails as cluster_refusal() does. `body` and `ret_reply`
 * may be NULL. A refusal in JSON also sets `*ret_reply`, so hold it in a json_auto_t. Names in the path go
 * through url_encode(). */
_printf_(6, 7) int cluster_json(Cluster *cluster, const char *method, const json_t *body, json_t **ret_reply,
                                Error *error, const char *path_format, ...);

/* A new string that stays one part of a URL. Servers still read an encoded "," and "*" as list and wildcard.
 */
char *url_encode(const char *text);
