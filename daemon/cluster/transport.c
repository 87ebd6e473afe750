/* HTTP by libcurl. Each handle keeps one connection, and serves one thread at a time. */
#include "cluster/transport.h"

#include <curl/curl.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cluster/sigv4.h"

#define DEFAULT_REPLY_LIMIT (LIMIT_DOCUMENT_SIZE + 16 * MIB)
#define SOCKET_BUFFER_SIZE (256 * KIB)

/* Asking first costs a round trip, but a server may hang up on a body that is too large without a 413. */
#define ASK_FIRST_SIZE (8 * MIB)

struct Transport {
    const ClusterConfig *config;
    _Atomic bool reached; /* the server has answered, so the configuration is known to be right */

    pthread_mutex_t mutex;
    CURL **idle;
    size_t idle_count;
    size_t idle_capacity;
};

/* What the callbacks share during one exchange. */
typedef struct Transfer {
    CURL *curl;
    Exchange *exchange;
    Buffer *reply;
    size_t room;
    int64_t silence_limit_ms;
    int64_t heard_ms;
    curl_off_t moved;
    bool too_large;
    bool silent;
    char detail[CURL_ERROR_SIZE];
} Transfer;

static void start_curl(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

Transport *transport_new(const ClusterConfig *config) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    Transport *transport = xmalloc(sizeof *transport);
    *transport = (Transport){.config = config, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return transport;
}

void transport_free(Transport *transport) {
    if (!transport)
        return;
    for (size_t i = 0; i < transport->idle_count; i++)
        curl_easy_cleanup(transport->idle[i]);
    free(transport->idle);
    free(transport);
}

static CURL *take_handle(Transport *transport) {
    LOCK_SCOPE(&transport->mutex);
    return transport->idle_count > 0 ? transport->idle[--transport->idle_count] : curl_easy_init();
}

static void return_handle(Transport *transport, CURL *curl) {
    curl_easy_reset(curl);
    LOCK_SCOPE(&transport->mutex);
    GROW(transport->idle, transport->idle_capacity, transport->idle_count + 1);
    transport->idle[transport->idle_count++] = curl;
}

/* When a kept connection dies without a reply, libcurl sends the request again unasked. That would skip a
 * page of a scroll and hide a repeated write, so the second sending is refused. */
static int on_sending(void *context, char *server, char *client, int server_port, int client_port) {
    (void)server, (void)client, (void)server_port, (void)client_port;
    Transfer *transfer = context;
    if (transfer->exchange->sent_us != 0)
        return CURL_PREREQFUNC_ABORT;
    transfer->exchange->sent_us = clock_monotonic_us();
    transfer->heard_ms = clock_monotonic_ms();
    return CURL_PREREQFUNC_OK;
}

static size_t on_data(const char *data, size_t unit, size_t count, void *context) {
    Transfer *transfer = context;
    size_t size = unit * count;
    curl_off_t announced = 0;
    if (transfer->exchange->first_byte_us == 0) {
        transfer->exchange->first_byte_us = clock_monotonic_us();
        curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    }
    size_t coming = MAX(size, (size_t)MAX(announced, 0));
    if (coming > transfer->room) {
        transfer->too_large = true;
        return 0;
    }
    buffer_reserve(transfer->reply, coming);
    buffer_append(transfer->reply, (Slice){data, size});
    transfer->room -= size;
    return size;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)to_send;
    Transfer *transfer = context;
    if (transfer->exchange->sent_us == 0)
        return stop_requested();
    int64_t now = clock_monotonic_ms();
    if (got + sent != transfer->moved) {
        transfer->moved = got + sent;
        transfer->heard_ms = now;
    }
    transfer->silent = now - transfer->heard_ms > transfer->silence_limit_ms;
    return transfer->silent || stop_overdue();
}

static void set_connection(CURL *curl, const ClusterConfig *config) {
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "reindexd/" REINDEXD_VERSION);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)SOCKET_BUFFER_SIZE);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)SOCKET_BUFFER_SIZE);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)config->connect_timeout_ms);

    /* Only the configuration chooses a proxy: the empty texts override the environment. */
    curl_easy_setopt(curl, CURLOPT_PROXY, config->proxy ? config->proxy : "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");

    if (config->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, config->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, config->cert_file);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, config->key_file);
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, config->key_password ? config->key_password : "");
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, config->accept_invalid_cert ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, config->accept_invalid_cert ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_USERNAME, config->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, config->password);
}

static void set_callbacks(CURL *curl, Transfer *transfer) {
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static void add_header(struct curl_slist **headers, const char *name, const char *scheme, const char *value) {
    if (!value)
        return;
    _cleanup_free_ char *line = xasprintf("%s: %s%s", name, scheme, value);
    *headers = curl_slist_append(*headers, line);
}

static void add_signature(struct curl_slist **headers, const Sigv4Config *config, const char *method,
                          const char *url, Slice body) {
    const char *authority = strstr(url, "://") + strlen("://");
    const char *target = strchr(authority, '/');
    _cleanup_free_ char *host = xstrndup(authority, (size_t)(target - authority));
    Signature signature = sigv4_sign(config, method, host, target, body, time(NULL));
    add_header(headers, "Host", "", host);
    add_header(headers, "Authorization", "", signature.authorization);
    add_header(headers, "X-Amz-Date", "", signature.date);
    add_header(headers, "X-Amz-Content-Sha256", "", signature.content_hash);
    add_header(headers, "X-Amz-Security-Token", "", config->session_token);
    free(signature.authorization);
}

/* Returns the headers, which must outlive the transfer. */
static struct curl_slist *set_request(CURL *curl, const ClusterConfig *config, const Exchange *exchange) {
    const Request *request = exchange->request;
    Slice body = exchange->gzipped_body.data ? exchange->gzipped_body : request->body;
    _cleanup_free_ char *url = xasprintf("%s%s", config->url, request->path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, exchange->accept_gzip ? "gzip" : NULL);

    struct curl_slist *headers = NULL;
    if (body.size > 0 || request->method[0] == 'P') {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data ? body.data : "");
        add_header(&headers, "Content-Type", "",
                   request->content_type ? request->content_type : "application/json");
        add_header(&headers, "Content-Encoding", "", exchange->gzipped_body.data ? "gzip" : NULL);
        add_header(&headers, "Expect", "", body.size >= ASK_FIRST_SIZE ? "100-continue" : "");
    }
    add_header(&headers, "Authorization", "ApiKey ", config->api_key);
    add_header(&headers, "Authorization", "Bearer ", config->bearer_token);
    for (size_t i = 0; i < config->headers.count; i++)
        add_header(&headers, config->headers.items[i].name, "", config->headers.items[i].value);
    if (config->sigv4.region)
        add_signature(&headers, &config->sigv4, request->method, url, body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    return headers;
}

/* What to do about a failure that waiting will not mend, or NULL for one that it may. */
static const char *lasting_fault_hint(const Transport *transport, const Transfer *transfer, CURLcode code) {
    long tunnel_status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (tunnel_status >= 400 && !status_is_transient((int)tunnel_status))
        return "Check the cluster's \"proxy\" and its credentials.";
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return "Name the authority that signed the server's certificate in the cluster's \"ca_file\", and "
               "use "
               "a host name that the certificate lists.";
    if (transport->reached)
        return NULL;
    if (code == CURLE_SSL_CERTPROBLEM || strstr(transfer->detail, " alert "))
        return "Check the cluster's \"cert_file\", \"key_file\" and \"key_password\".";
    if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
        code == CURLE_WEIRD_SERVER_REPLY || strstr(transfer->detail, "SSL routines"))
        return "Check the scheme and the port in the cluster's URL.";
    return NULL;
}

static int describe_failure(const Transport *transport, const Transfer *transfer, CURLcode code,
                            Error *error) {
    const char *url = transport->config->url;
    if (transfer->too_large)
        return error_set(error, -EMSGSIZE, "a reply from %s is too large", url);
    if (stop_requested())
        return stop_check(error);
    if (transfer->silent)
        return error_set(error, -ECONNRESET, "%s was silent for %g s", url,
                         (double)transfer->silence_limit_ms / 1000);

    /* libcurl's own text would quote the proxy's URL, credentials and all. */
    if (strstr(transfer->detail, "Unsupported proxy"))
        return error_set(error, -EINVAL, "the \"proxy\" of %s is no valid URL", url);

    const char *cause = code == CURLE_ABORTED_BY_CALLBACK ? "the connection was closed"
                        : transfer->detail[0]             ? transfer->detail
                                                          : curl_easy_strerror(code);
    const char *hint = lasting_fault_hint(transport, transfer, code);
    if (hint) {
        error_format(error, -EPROTO, "could not connect to %s: %s", url, cause);
        return error_hint(error, "%s", hint);
    }
    if (transfer->exchange->sent_us == 0)
        error_format(error, -EHOSTUNREACH, "could not reach %s: %s", url, cause);
    else
        error_format(error, -ECONNRESET, "lost a reply from %s: %s", url, cause);
    if (!transport->reached)
        error_hint(error, "Check that the cluster is running, and the scheme, host and port in its URL.");
    return error->code;
}

int transport_exchange(Transport *transport, Exchange *exchange, Buffer *reply, Error *error) {
    const Request *request = exchange->request;
    CURL *curl = take_handle(transport);
    if (!curl)
        return error_set(error, -ENOMEM, "could not start libcurl");
    Transfer transfer = {
        .curl = curl,
        .exchange = exchange,
        .reply = reply,
        .room = request->reply_limit > 0 ? request->reply_limit : DEFAULT_REPLY_LIMIT,
        .silence_limit_ms = transport->config->socket_timeout_ms + request->patience_ms,
    };
    set_connection(curl, transport->config);
    set_callbacks(curl, &transfer);
    struct curl_slist *headers = set_request(curl, transport->config, exchange);

    size_t size_before = reply->size;
    CURLcode code = curl_easy_perform(curl);
    exchange->last_byte_us = clock_monotonic_us();
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    exchange->retry_after_ms = CLAMP(retry_after, 0, INT32_MAX) * 1000;

    /* A server that refuses a body for its size need not stay to hear the rest. */
    int result = (int)status;
    if (code == CURLE_OK || status == 413) {
        transport->reached = true;
    } else {
        reply->size = size_before;
        result = describe_failure(transport, &transfer, code, error);
    }
    return_handle(transport, curl);
    curl_slist_free_all(headers);
    return result;
}
