/* AWS Signature Version 4. */
#include "cluster/sigv4.h"

#include <curl/curl.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/memory.h"

typedef struct Digest {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
} Digest;

static void to_hex(Digest digest, char *ret_text) {
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        (void)snprintf(ret_text + 2 * i, 3, "%02x", digest.bytes[i]);
}

static Digest hash(Slice bytes) {
    Digest digest;
    SHA256((const unsigned char *)bytes.data, bytes.size, digest.bytes);
    return digest;
}

static Digest hmac(const void *key, size_t key_size, Slice bytes) {
    Digest digest;
    HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)bytes.data, bytes.size, digest.bytes, NULL);
    return digest;
}

static void append_path(Buffer *canonical, Slice path) {
    for (size_t i = 0; i < path.size; i++)
        if (path.data[i] == '/')
            buffer_append_char(canonical, '/');
        else
            buffer_append_url_encoded(canonical, (Slice){path.data + i, 1});
}

static void append_recoded(Buffer *canonical, const char *text) {
    int size = 0;
    char *decoded = curl_easy_unescape(NULL, text, 0, &size);
    buffer_append_url_encoded(canonical, (Slice){decoded, (size_t)size});
    curl_free(decoded);
}

typedef struct Parameter {
    char *name;
    char *value;
} Parameter;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Parameter *)a)->name, ((const Parameter *)b)->name);
}

static void append_query(Buffer *canonical, const char *query) {
    _cleanup_free_ char *copy = xstrdup(query);
    _cleanup_free_ Parameter *parameters = xcalloc(strlen(query) + 1, sizeof *parameters);
    size_t count = 0;
    for (char *rest = copy, *pair; (pair = strsep(&rest, "&"));) {
        if (!*pair)
            continue;
        parameters[count].name = strsep(&pair, "=");
        parameters[count++].value = pair;
    }
    qsort(parameters, count, sizeof *parameters, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_char(canonical, '&');
        append_recoded(canonical, parameters[i].name);
        buffer_append_char(canonical, '=');
        append_recoded(canonical, parameters[i].value ? parameters[i].value : "");
    }
}

static Digest sign(const Sigv4Config *config, const char *date, const char *text) {
    _cleanup_free_ char *secret = xasprintf("AWS4%s", config->secret_key);
    Digest key = hmac(secret, strlen(secret), (Slice){date, 8});
    const char *steps[] = {config->region, config->service, "aws4_request", text};
    for (size_t i = 0; i < ELEMENTSOF(steps); i++)
        key = hmac(key.bytes, sizeof key.bytes, slice_of(steps[i]));
    return key;
}

Signature sigv4_sign(const Sigv4Config *config, const char *method, const char *host, const char *target,
                     Slice body, time_t now) {
    Signature signature;
    struct tm fields;
    (void)strftime(signature.date, sizeof signature.date, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &fields));
    to_hex(hash(body), signature.content_hash);
    const char *names = config->session_token ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
                                              : "host;x-amz-content-sha256;x-amz-date";

    _cleanup_(buffer_done) Buffer canonical = {0};
    size_t path_size = strcspn(target, "?");
    buffer_printf(&canonical, "%s\n", method);
    append_path(&canonical, (Slice){target, path_size});
    buffer_append_char(&canonical, '\n');
    if (target[path_size])
        append_query(&canonical, target + path_size + 1);
    buffer_printf(&canonical, "\nhost:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\n", host,
                  signature.content_hash, signature.date);
    if (config->session_token)
        buffer_printf(&canonical, "x-amz-security-token:%s\n", config->session_token);
    buffer_printf(&canonical, "\n%s\n%s", names, signature.content_hash);

    char hex[2 * SHA256_DIGEST_LENGTH + 1];
    to_hex(hash(buffer_slice(&canonical)), hex);
    _cleanup_free_ char *scope =
        xasprintf("%.8s/%s/%s/aws4_request", signature.date, config->region, config->service);
    _cleanup_free_ char *text = xasprintf("AWS4-HMAC-SHA256\n%s\n%s\n%s", signature.date, scope, hex);
    to_hex(sign(config, signature.date, text), hex);
    signature.authorization = xasprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                        config->access_key, scope, names, hex);
    return signature;
}
