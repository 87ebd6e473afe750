/* Digests and HMAC through OpenSSL. Setting up an algorithm or a key costs more than hashing a short value,
 * so each thread keeps what it used last. */
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "host/table.h"

static const char *const algorithms[] = {"sha256", "sha1", "md5", "sha512"};

typedef struct Hasher {
    const char *algorithm;
    EVP_MD *plain;
    EVP_MAC_CTX *keyed;
    Buffer key;
} Hasher;

static void hasher_free(void *pointer) {
    Hasher *hasher = pointer;
    EVP_MD_free(hasher->plain);
    EVP_MAC_CTX_free(hasher->keyed);
    buffer_done(&hasher->key);
    free(hasher);
}

static Hasher *hasher_for(RxCtx *ctx, const char *algorithm) {
    for (size_t i = 0; algorithm && i < ELEMENTSOF(algorithms); i++) {
        if (strcmp(algorithm, algorithms[i]) != 0)
            continue;
        void **slot = context_thread_slot(ctx, &algorithms[i], hasher_free);
        if (!*slot) {
            Hasher *hasher = *slot = xcalloc(1, sizeof *hasher);
            hasher->algorithm = algorithms[i];
            hasher->plain = EVP_MD_fetch(NULL, algorithm, NULL);
        }
        return *slot;
    }
    rx_fail(ctx, "the digests are md5, sha1, sha256 and sha512");
    return NULL;
}

static RxText unavailable(RxCtx *ctx, const Hasher *hasher) {
    rx_fail(ctx, "this system's OpenSSL refuses to compute %s", hasher->algorithm);
    return (RxText){0};
}

static RxText digest(RxCtx *ctx, const char *algorithm, RxText data) {
    Hasher *hasher = data.data ? hasher_for(ctx, algorithm) : NULL;
    if (!hasher)
        return (RxText){0};
    unsigned char *sum = rx_alloc(ctx, EVP_MAX_MD_SIZE);
    unsigned size = 0;
    if (!hasher->plain || !EVP_Digest(data.data, data.size, sum, &size, hasher->plain, NULL))
        return unavailable(ctx, hasher);
    return rx_text_at((const char *)sum, size);
}

static bool start_hmac(Hasher *hasher, Slice key) {
    if (hasher->keyed && slice_equal(key, buffer_slice(&hasher->key)))
        return EVP_MAC_init(hasher->keyed, NULL, 0, NULL);
    if (!hasher->keyed) {
        EVP_MAC *mac = EVP_MAC_fetch(NULL, "HMAC", NULL);
        hasher->keyed = mac ? EVP_MAC_CTX_new(mac) : NULL;
        EVP_MAC_free(mac);
    }
    hasher->key.size = 0;
    buffer_append(&hasher->key, key);
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, (char *)hasher->algorithm, 0),
        OSSL_PARAM_construct_end()};
    return hasher->keyed &&
           EVP_MAC_init(hasher->keyed, (const unsigned char *)key.data, key.size, parameters);
}

static RxText hmac(RxCtx *ctx, const char *algorithm, RxText key, RxText data) {
    Hasher *hasher = key.data && data.data ? hasher_for(ctx, algorithm) : NULL;
    if (!hasher)
        return (RxText){0};
    unsigned char *sum = rx_alloc(ctx, EVP_MAX_MD_SIZE);
    size_t size = 0;
    if (!hasher->plain || !start_hmac(hasher, (Slice){key.data, key.size}) ||
        !EVP_MAC_update(hasher->keyed, (const unsigned char *)data.data, data.size) ||
        !EVP_MAC_final(hasher->keyed, sum, &size, EVP_MAX_MD_SIZE))
        return unavailable(ctx, hasher);
    return rx_text_at((const char *)sum, size);
}

static RxText hex(RxCtx *ctx, RxText bytes) {
    static const char digits[] = "0123456789abcdef";
    if (!bytes.data)
        return bytes;
    char *text = rx_alloc(ctx, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        text[2 * i] = digits[byte >> 4];
        text[2 * i + 1] = digits[byte & 15];
    }
    return rx_text_at(text, 2 * bytes.size);
}

void table_add_digests(RxHost *host) {
    host->hex = hex;
    host->digest = digest;
    host->hmac = hmac;
}
