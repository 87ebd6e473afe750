/* AWS Signature Version 4. libcurl's own, before 8.3, neither sorts the query nor encodes the path again. */
#pragma once

#include <time.h>

#include "job/config.h"

typedef struct Signature {
    char date[17];         /* x-amz-date */
    char content_hash[65]; /* x-amz-content-sha256 */
    char *authorization;   /* the caller frees it */
} Signature;

/* Signs Host, those two headers and any x-amz-security-token. `target` is the path and query as they are
 * sent. */
Signature sigv4_sign(const Sigv4Config *config, const char *method, const char *host, const char *target,
                     Slice body, time_t now);
