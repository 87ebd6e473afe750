/* What a configured cluster and a job's remote have in common: the URL and the headers. */
#pragma once

#include "job/reader.h"

typedef struct Url {
    bool https;
    Slice credentials; /* "USER:PASSWORD", still percent-encoded; or absent */
    Slice host;        /* an IPv6 address keeps its brackets */
    int64_t port;      /* the scheme's own if none is given */
    bool has_port;
    Slice prefix; /* without a final slash */
} Url;

/* Takes only URLs that no HTTP client could read differently. Gives the fault, or NULL if there is none. */
const char *url_parse(const char *text, Url *ret_url);

/* Without credentials and without a final slash. */
const char *url_format(const Url *url, Arena *arena);

/* For URLs that url_parse takes. */
bool url_same(const char *a, const char *b);
bool url_matches(const char *url, const char *host_and_port_pattern);

/* Undoes percent-encoding. */
Slice url_decode(Slice text, Arena *arena);

KeyRead read_url; /* const char * */

/* `read_value` gives each value as a const char *. */
int connection_read_headers(Reader *reader, Slice raw, KeyRead *read_value, HeaderList *ret_headers);

/* Fails unless the object being read names at most one way to authenticate, and names it whole. */
int connection_check_login(Reader *reader, Slice raw, const ClusterConfig *cluster);

extern const ClusterConfig connection_defaults;
