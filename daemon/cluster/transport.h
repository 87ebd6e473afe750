/* One attempt at one HTTP request, over a pool of connections: TLS, credentials, proxy and time limits. */
#pragma once

#include "cluster/cluster.h"

typedef struct Transport Transport;

Transport *transport_new(const ClusterConfig *config);
void transport_free(Transport *transport);

typedef struct Exchange {
    const Request *request;
    Slice gzipped_body; /* sent in place of the request's, unless absent */
    bool accept_gzip;

    /* Results. The times are monotonic. */
    int64_t retry_after_ms;
    int64_t sent_us;
    int64_t first_byte_us;
    int64_t last_byte_us;
} Exchange;

/* Returns the status, or fails as cluster_send() does. Of its failures, only -EHOSTUNREACH and -ECONNRESET
 * may pass with time. Thread-safe. */
int transport_exchange(Transport *transport, Exchange *exchange, Buffer *reply, Error *error);
