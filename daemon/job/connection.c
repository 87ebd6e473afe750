#include "job/connection.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/match.h"
#include "base/memory.h"

const ClusterConfig connection_defaults = {
    .connect_timeout_ms = 30 * SECOND_MS,
    .socket_timeout_ms = 2 * MINUTE_MS, /* a server lets a bulk request wait a minute for its shards */
};

static const char *parse_host_and_port(const char *text, Url *url) {
    size_t size = strspn(text, ALPHANUMERIC ".-_");
    if (text[0] == '[') {
        size = 1 + strspn(text + 1, DIGITS "abcdefABCDEF:.");
        if (text[size++] != ']')
            return NULL;
    }
    url->host = (Slice){text, size};
    url->port = url->https ? 443 : 80;
    url->has_port = text[size] == ':';
    if (size == 0 || !url->has_port)
        return size > 0 ? text + size : NULL;

    Slice port = {text + size + 1, strspn(text + size + 1, DIGITS)};
    if (!scan_parse_integer(port, &url->port) || url->port < 1 || url->port > UINT16_MAX)
        return NULL;
    return port.data + port.size;
}

const char *url_parse(const char *text, Url *ret_url) {
    *ret_url = (Url){.https = strncasecmp(text, "https://", strlen("https://")) == 0};
    if (!ret_url->https && strncasecmp(text, "http://", strlen("http://")) != 0)
        return "must start with http:// or https://";
    text = strchr(text, '/') + 2;

    const char *at_sign = memrchr(text, '@', strcspn(text, "/"));
    if (at_sign) {
        ret_url->credentials = (Slice){text, (size_t)(at_sign - text)};
        text = at_sign + 1;
    }
    text = parse_host_and_port(text, ret_url);
    if (!text || (*text != '\0' && *text != '/'))
        return "must have the form scheme://host:port or scheme://host:port/prefix";

    size_t size = strspn(text, ALPHANUMERIC "/-._~%:;=+,!$&'()*");
    if (text[size] != '\0')
        return "may have a path after the port, but no query, fragment or unencoded special character";
    while (size > 0 && text[size - 1] == '/')
        size--;
    ret_url->prefix = (Slice){text, size};
    return NULL;
}

const char *url_format(const Url *url, Arena *arena) {
    return arena_printf(arena, "%s://%.*s%s%.*s", url->https ? "https" : "http", SLICE_ARGS(url->host),
                        url->has_port ? arena_printf(arena, ":%" PRId64, url->port) : "",
                        SLICE_ARGS(url->prefix));
}

bool url_same(const char *a, const char *b) {
    Url first;
    Url second;
    return !url_parse(a, &first) && !url_parse(b, &second) && first.https == second.https &&
           first.port == second.port && slice_equal(first.prefix, second.prefix) &&
           first.host.size == second.host.size &&
           strncasecmp(first.host.data, second.host.data, first.host.size) == 0;
}

static Slice lowered(char *text) {
    for (char *byte = text; *byte; byte++)
        *byte = (char)tolower((unsigned char)*byte);
    return slice_of(text);
}

bool url_matches(const char *url, const char *host_and_port_pattern) {
    Url parts;
    if (url_parse(url, &parts))
        return false;
    _cleanup_free_ char *pattern = xstrdup(host_and_port_pattern);
    _cleanup_free_ char *address = xasprintf("%.*s:%" PRId64, SLICE_ARGS(parts.host), parts.port);

    /* "10.0.1.*" means addresses, and must not let in 10.0.1.example.com. */
    bool wants_address = isdigit((unsigned char)pattern[0]) && pattern[strspn(pattern, DIGITS ".*:")] == '\0';
    if (wants_address && address[strspn(address, DIGITS ".:")] != '\0')
        return false;
    return match_wildcard(lowered(pattern), lowered(address));
}

Slice url_decode(Slice text, Arena *arena) {
    char *decoded = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' && text.size - i > 2 && isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            byte = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        decoded[size++] = byte;
    }
    decoded[size] = '\0';
    return (Slice){decoded, size};
}

int read_url(Reader *reader, const Key *key, Slice raw, void *field) {
    const char *text;
    if (read_text(reader, key, raw, &text) < 0)
        return -EINVAL;

    Url url;
    const char *fault = url_parse(text, &url);
    if (url.credentials.data) {
        reader_fail(reader, raw, "must not hold credentials");
        return error_hint(reader->error, "Give them as \"username\" and \"password\".");
    }
    if (fault)
        return reader_fail(reader, raw, "%s", fault);
    *(const char **)field = url_format(&url, reader->arena);
    return 0;
}

typedef struct HeaderGatherer {
    KeyRead *read_value;
    HeaderList *headers;
} HeaderGatherer;

static int gather_header(Reader *reader, const char *name, Slice raw, void *context) {
    const HeaderGatherer *gatherer = context;
    if (name[strspn(name, ALPHANUMERIC "!#$%&'*+-.^_`|~")] != '\0')
        return reader_fail(reader, raw, "is no valid header name");
    if (strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0)
        return reader_fail(reader, raw, "is set for each request, and cannot be given");

    Header *header = &gatherer->headers->items[gatherer->headers->count++];
    header->name = name;
    return gatherer->read_value(reader, NULL, raw, &header->value);
}

int connection_read_headers(Reader *reader, Slice raw, KeyRead *read_value, HeaderList *ret_headers) {
    *ret_headers = (HeaderList){arena_alloc(reader->arena, reader_count(raw) * sizeof(Header)), 0};
    return reader_each_member(reader, raw, gather_header, &(HeaderGatherer){read_value, ret_headers});
}

int connection_check_login(Reader *reader, Slice raw, const ClusterConfig *cluster) {
    if (!cluster->username != !cluster->password)
        return reader_fail(reader, raw, "needs both \"username\" and \"password\", or neither");
    if (!!cluster->username + !!cluster->api_key + !!cluster->bearer_token + !!cluster->sigv4.region > 1)
        return reader_fail(reader, raw, "has more than one way to authenticate");
    return 0;
}
