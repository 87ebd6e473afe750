/* A cluster: who it is, and requests with their retries, compression and bookkeeping. */
#include "cluster/cluster.h"

#include <stdarg.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/gzip.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cluster/link.h"
#include "cluster/read_only.h"
#include "cluster/server_error.h"
#include "cluster/transport.h"

struct Cluster {
    const ClusterConfig *config;
    const JobRetry *retry;
    Traffic *traffic;
    Traffic unwatched;
    Transport *transport;
    Version version;
    char *uuid;
    bool awaited; /* a connection that fails is tried again */

    Link inbound;
    Link outbound;
    _Atomic bool refuses_gzip;
};

static int identify(Cluster *cluster, Error *error) {
    const ClusterConfig *config = cluster->config;
    const char *stated = config->version;
    if (!stated && config->sigv4.region && strcmp(config->sigv4.service, "aoss") == 0)
        stated = "opensearch serverless";
    if (stated && version_parse(stated, &cluster->version, error) < 0)
        return error_prefix(error, "the \"version\" of cluster \"%s\"", config->name);

    json_auto_t *banner = NULL;
    int r = cluster_json(cluster, "GET", NULL, &banner, error, "/");
    if (stated && (r == -EPERM || r == -ENOENT))
        return 0;
    if (r == -EPERM)
        return error_hint(error, "Grant the account the \"monitor\" privilege, or state the cluster's "
                                 "\"version\" in the configuration.");
    if (r == -ENOENT || r == -EBADMSG)
        return error_hint(error,
                          "Check that the URL, with its port and path, leads to the cluster's REST API.");
    if (r < 0)
        return r;

    const char *uuid = json_string_value(json_object_get(banner, "cluster_uuid"));
    if (uuid && strcmp(uuid, "_na_") != 0)
        cluster->uuid = xstrdup(uuid);
    if (!stated && version_from_banner(banner, &cluster->version, error) < 0)
        return error_prefix(error, "could not identify %s", config->url);
    return 0;
}

int cluster_open(const ClusterConfig *config, const JobRetry *retry, Traffic *traffic, bool await_start,
                 Cluster **ret_cluster, Error *error) {
    _cleanup_(cluster_closep) Cluster *cluster = xmalloc(sizeof *cluster);
    *cluster = (Cluster){
        .config = config,
        .retry = retry,
        .traffic = traffic ? traffic : &cluster->unwatched,
        .transport = transport_new(config),
        .awaited = await_start,
        .inbound = LINK_INIT,
        .outbound = LINK_INIT,
    };
    int r = identify(cluster, error);
    if (r < 0)
        return r;
    cluster->awaited = true;
    *ret_cluster = TAKE_PTR(cluster);
    return 0;
}

void cluster_close(Cluster *cluster) {
    if (!cluster)
        return;
    transport_free(cluster->transport);
    free(cluster->uuid);
    free(cluster);
}

const ClusterConfig *cluster_config(const Cluster *cluster) {
    return cluster->config;
}

const Version *cluster_version(const Cluster *cluster) {
    return &cluster->version;
}

const char *cluster_uuid(const Cluster *cluster) {
    return cluster->uuid;
}

const char *cluster_label(const Cluster *cluster) {
    return cluster->config->url;
}

bool cluster_same(const Cluster *a, const Cluster *b) {
    if (a->uuid && b->uuid)
        return strcmp(a->uuid, b->uuid) == 0;
    return strcmp(a->config->url, b->config->url) == 0;
}

Backoff cluster_backoff(Cluster *cluster) {
    return (Backoff){.policy = cluster->retry, .traffic = cluster->traffic};
}

static bool wants_gzip(const Cluster *cluster, const Link *link) {
    Compression compression = cluster->config->compression;
    return compression == COMPRESSION_ON ||
           (compression == COMPRESSION_AUTO && link_is_slow(link, clock_monotonic_us()));
}

static Slice gzip(Slice bytes, Buffer *storage) {
    return gzip_append(storage, bytes, Z_BEST_SPEED) ? buffer_slice(storage) : (Slice){0};
}

/* The server's own time, which it states ahead of anything long; -1 if it does not. */
static int64_t took_us(Slice reply) {
    _cleanup_(arena_done) Arena arena = {0};
    Scanner scanner = scanner_of((Slice){reply.data, MIN(reply.size, KIB)}, &arena);
    Slice key;
    int64_t took_ms;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0)
        if (!slice_equal(key, SLICE("took")))
            scan_value(&scanner, NULL);
        else if (scan_integer(&scanner, &took_ms) >= 0)
            return CLAMP(took_ms, 0, INT32_MAX) * 1000;
    return -1;
}

static void observe(const Cluster *cluster, Link *link, LinkSample sample) {
    bool first = link->slow_until_us == 0;
    if (cluster->config->compression == COMPRESSION_AUTO && link_observe(link, sample) && first)
        log_info("the link %s %s is the limit: compressing", link == &cluster->inbound ? "from" : "to",
                 cluster->config->url);
}

static void measure(Cluster *cluster, const Exchange *exchange, Slice reply) {
    int64_t elapsed_us = exchange->last_byte_us - exchange->sent_us;
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS - 1 && elapsed_us > INT64_C(1000) << bucket)
        bucket++;
    cluster->traffic->latency[bucket]++;
    cluster->traffic->latency_sum_us += elapsed_us;

    if (!exchange->accept_gzip)
        observe(cluster, &cluster->inbound,
                (LinkSample){exchange->first_byte_us, exchange->last_byte_us, reply.size});

    /* Socket buffers hide when an upload really ends, so that is reckoned back from the reply. */
    size_t sent = exchange->request->body.size;
    int64_t took = sent >= LINK_MIN_BODY && !exchange->gzipped_body.data ? took_us(reply) : -1;
    if (took >= 0)
        observe(cluster, &cluster->outbound,
                (LinkSample){exchange->sent_us, exchange->first_byte_us - took, sent});
}

static Slice reply_since(const Buffer *reply, size_t start) {
    return (Slice){buffer_slice(reply).data + start, reply->size - start};
}

static int send_attempt(Cluster *cluster, const Request *request, Buffer *reply, int64_t *ret_retry_after_ms,
                        Error *error) {
    _cleanup_(buffer_done) Buffer gzipped = {0};
    Exchange exchange = {.request = request, .accept_gzip = wants_gzip(cluster, &cluster->inbound)};
    if (request->body.size >= LINK_MIN_BODY && !cluster->refuses_gzip &&
        wants_gzip(cluster, &cluster->outbound))
        exchange.gzipped_body = gzip(request->body, &gzipped);

    size_t start = reply->size;
    int status = transport_exchange(cluster->transport, &exchange, reply, error);
    if (exchange.gzipped_body.data && (status == 400 || status == 415)) {
        /* Some gateways and hosted clusters take no compressed bodies. */
        reply->size = start;
        exchange = (Exchange){.request = request, .accept_gzip = exchange.accept_gzip};
        status = transport_exchange(cluster->transport, &exchange, reply, error);
        if (status == 200)
            cluster->refuses_gzip = true;
    }
    *ret_retry_after_ms = exchange.retry_after_ms;
    if (status < 0)
        return status;
    measure(cluster, &exchange, reply_since(reply, start));
    if (!status_is_transient(status))
        cluster->traffic->obstacle = OBSTACLE_NONE;
    return status;
}

static int path_size(const Request *request) {
    return (int)MIN(strcspn(request->path, "?"), 200);
}

int cluster_send(Cluster *cluster, const Request *request, Buffer *reply, Error *error) {
    if (cluster->config->read_only && !request_only_reads(request->method, request->path))
        return error_set(error, -EROFS, "cluster \"%s\" is configured as read_only, which forbids %s %.*s",
                         cluster->config->name, request->method, path_size(request), request->path);

    Backoff backoff = cluster_backoff(cluster);
    size_t start = reply->size;
    for (;;) {
        int status = send_attempt(cluster, request, reply, &backoff.retry_after_ms, error);
        if (request->retry_after_ms)
            *request->retry_after_ms = backoff.retry_after_ms;
        bool repeatable = !request->once && (status == -ECONNRESET || status_is_transient(status));
        if (!repeatable && !(status == -EHOSTUNREACH && cluster->awaited))
            return status;

        if (status > 0)
            cluster_refusal(cluster, request, status, reply_since(reply, start), error);
        reply->size = start;
        int r = backoff_wait(&backoff, status == 429 ? OBSTACLE_OVERLOADED : OBSTACLE_UNREACHABLE, error);
        if (r < 0)
            return r;
    }
}

static int code_of_status(int status) {
    switch (status) {
    case 400:
        return -EBADR;
    case 401:
    case 407:
        return -EACCES;
    case 403:
        return -EPERM;
    case 404:
        return -ENOENT;
    default:
        return status_is_transient(status) ? -EAGAIN : -EREMOTEIO;
    }
}

int cluster_refusal(const Cluster *cluster, const Request *request, int status, Slice reply, Error *error) {
    _cleanup_(arena_done) Arena arena = {0};
    ServerError cause = server_error_of_reply(reply, &arena);

    /* A refusal of credentials may quote them. */
    if (code_of_status(status) == -EACCES)
        cause.reason = (Slice){0};
    error_format(error, code_of_status(status), "%s answered %s %.*s with status %d%s%.*s%s%.*s",
                 cluster->config->url, request->method, path_size(request), request->path, status,
                 cause.type.data ? ", " : "", SLICE_ARGS(cause.type), cause.reason.data ? ": " : "",
                 SLICE_ARGS(cause.reason));
    if (error->code == -EACCES)
        error_hint(error, "Check the credentials of %s\"%s\".", status == 407 ? "the proxy of " : "",
                   cluster->config->name);
    else if (status >= 300 && status < 400)
        error_hint(error, "Redirects are not followed: give the URL that this one leads to.");
    return error->code;
}

int cluster_json(Cluster *cluster, const char *method, const json_t *body, json_t **ret_reply, Error *error,
                 const char *path_format, ...) {
    _cleanup_free_ char *path = NULL;
    va_list arguments;
    va_start(arguments, path_format);
    int size = vasprintf(&path, path_format, arguments);
    va_end(arguments);
    if (size < 0)
        abort();

    _cleanup_(buffer_done) Buffer text = {0};
    _cleanup_(buffer_done) Buffer reply = {0};
    if (body)
        buffer_append_json(&text, body);
    if (ret_reply)
        *ret_reply = NULL;
    Request request = {.method = method, .path = path, .body = buffer_slice(&text)};
    int status = cluster_send(cluster, &request, &reply, error);
    if (status < 0)
        return status;

    json_error_t fault;
    if (ret_reply)
        *ret_reply = json_loadb(buffer_slice(&reply).data, reply.size, JSON_ALLOW_NUL, &fault);
    if (status >= 300)
        return cluster_refusal(cluster, &request, status, buffer_slice(&reply), error);
    if (ret_reply && !*ret_reply)
        return error_set(error, -EBADMSG, "%s answered %s %.*s with unreadable JSON, at byte %d",
                         cluster->config->url, method, path_size(&request), path, fault.position);
    return 0;
}

char *url_encode(const char *text) {
    Buffer encoded = {0};
    buffer_append_url_encoded(&encoded, slice_of(text));
    buffer_string(&encoded);
    return encoded.data;
}
