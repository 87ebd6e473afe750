/* Reading the configuration. */
#include "job/config.h"

#include <ctype.h>
#include <libgen.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/match.h"
#include "base/memory.h"
#include "base/plain_text.h"
#include "job/config_inputs.h"
#include "job/connection.h"
#include "job/relaxed.h"

#define SNAPSHOT_VERSION "1"

static const Config defaults = {
    .spool = "/var/spool/reindexd",
    .socket = "/run/reindexd/control.sock",
    .metrics = "127.0.0.1:9877",
    .max_jobs = 2,
    .max_following = 8,
    .retention_ms = 30 * DAY_MS,
    .plugin_timeout_ms = MINUTE_MS,
};

/* Clusters */

static int read_tls_file(Reader *reader, const Key *key, Slice raw, void *field) {
    const ConfigInputs *inputs = reader->context;
    const char **path = field;
    int r = read_path(reader, key, raw, path);
    if (r == 0 && !inputs->replaying && access(*path, R_OK) < 0)
        return reader_fail(reader, raw, "is unavailable: could not read \"%s\": %m", *path);
    return r;
}

static int read_headers(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    return connection_read_headers(reader, raw, read_secret_text, field);
}

static const Key sigv4_keys[] = {
    {"region", read_text, .offset = offsetof(Sigv4Config, region)},
    {"service", read_text, .offset = offsetof(Sigv4Config, service)},
    {"access_key", read_secret_text, .offset = offsetof(Sigv4Config, access_key)},
    {"secret_key", read_secret_text, .offset = offsetof(Sigv4Config, secret_key)},
    {"session_token", read_secret_text, .offset = offsetof(Sigv4Config, session_token)},
    {0},
};

static int read_sigv4(Reader *reader, const Key *key, Slice raw, void *field) {
    Sigv4Config *sigv4 = field;
    sigv4->service = "es";
    int r = read_object(reader, key, raw, sigv4);
    if (r == 0 && !(sigv4->region && sigv4->access_key && sigv4->secret_key))
        return reader_fail(reader, raw, "needs \"region\", \"access_key\" and \"secret_key\"");
    return r;
}

static const Key cluster_keys[] = {
    {"url", read_url, .offset = offsetof(ClusterConfig, url)},
    {"username", read_secret_text, .offset = offsetof(ClusterConfig, username)},
    {"password", read_secret_text, .offset = offsetof(ClusterConfig, password)},
    {"api_key", read_secret_text, .offset = offsetof(ClusterConfig, api_key)},
    {"bearer_token", read_secret_text, .offset = offsetof(ClusterConfig, bearer_token)},
    {"sigv4", read_sigv4, offsetof(ClusterConfig, sigv4), .members = sigv4_keys},
    {"headers", read_headers, .offset = offsetof(ClusterConfig, headers)},
    {"ca_file", read_tls_file, .offset = offsetof(ClusterConfig, ca_file)},
    {"cert_file", read_tls_file, .offset = offsetof(ClusterConfig, cert_file)},
    {"key_file", read_tls_file, .offset = offsetof(ClusterConfig, key_file)},
    {"key_password", read_secret_text, .offset = offsetof(ClusterConfig, key_password)},
    {"accept_invalid_cert", read_boolean, .offset = offsetof(ClusterConfig, accept_invalid_cert)},
    {"proxy", read_secret_text, .offset = offsetof(ClusterConfig, proxy)},
    {"version", read_text, .offset = offsetof(ClusterConfig, version)},
    {"connect_timeout", read_duration, offsetof(ClusterConfig, connect_timeout_ms), .min = 1},
    {"socket_timeout", read_duration, offsetof(ClusterConfig, socket_timeout_ms), .min = 1},
    {"compression", read_word, offsetof(ClusterConfig, compression), .words = WORDS("auto", "on", "off")},
    {"read_only", read_boolean, .offset = offsetof(ClusterConfig, read_only)},
    {"writable_indices", read_names, .offset = offsetof(ClusterConfig, writable_indices)},
    {0},
};

static int add_cluster(Reader *reader, const char *name, Slice raw, void *context) {
    Config *config = context;
    ClusterConfig *cluster = &config->clusters[config->cluster_count++];
    *cluster = connection_defaults;
    cluster->name = name;
    if (read_object(reader, &(Key){.members = cluster_keys}, raw, cluster) < 0)
        return -EINVAL;
    if (!cluster->url)
        return reader_fail(reader, raw, "needs \"url\"");
    if ((cluster->key_file || cluster->key_password) && !cluster->cert_file)
        return reader_fail(reader, raw, "needs \"cert_file\" to go with its key");
    return connection_check_login(reader, raw, cluster);
}

static int read_clusters(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    Config *config = field;
    if (((const ConfigInputs *)reader->context)->without_secrets)
        return 0;
    config->clusters = arena_alloc(reader->arena, reader_count(raw) * sizeof *config->clusters);
    return reader_each_member(reader, raw, add_cluster, config);
}

/* The top level */

/* What an editor may have added to a key in text. A key of random bytes is taken as it is. */
static const char *key_file_fault(Slice secret) {
    if (text_is_utf16(secret) && secret.size >= 4 && (secret.data[2] == '\0' || secret.data[3] == '\0'))
        return "is saved as UTF-16";
    for (size_t i = 0; i < secret.size; i++)
        if (!isprint((unsigned char)secret.data[i]) && !isspace((unsigned char)secret.data[i]))
            return NULL;
    return text_trimmed(secret).size < secret.size ? "has blank lines or white space around it" : NULL;
}

static int add_key(Reader *reader, const char *name, Slice raw, void *context) {
    Config *config = context;
    ConfigKey *key = &config->keys[config->key_count++];
    key->name = name;
    if (read_secret_bytes(reader, NULL, raw, &key->secret) < 0)
        return -EINVAL;

    /* Unlike a wrong password, a wrong key would go unnoticed. */
    const char *fault = raw.data[0] == '{' ? key_file_fault(key->secret) : NULL;
    if (!fault)
        return 0;
    reader_fail(reader, raw, "%s, which would change every value made with it", fault);
    return error_hint(
        reader->error,
        "Save the key alone, as UTF-8. White space that belongs to it can be given through \"${NAME}\".");
}

static int read_keys(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    Config *config = field;
    if (((const ConfigInputs *)reader->context)->without_secrets)
        return 0;
    config->keys = arena_alloc(reader->arena, reader_count(raw) * sizeof *config->keys);
    return reader_each_member(reader, raw, add_key, config);
}

static bool is_off(Slice raw) {
    return slice_equal(raw, SLICE("false")) || slice_equal(raw, SLICE("null"));
}

static int read_metrics(Reader *reader, const Key *key, Slice raw, void *field) {
    const char **address = field;
    *address = NULL;
    if (is_off(raw))
        return 0;
    if (read_text(reader, key, raw, address) < 0)
        return -EINVAL;
    Url url;
    if (url_parse(arena_printf(reader->arena, "http://%s", *address), &url) || !url.has_port ||
        strpbrk(*address, "/@"))
        return reader_fail(reader, raw, "must be HOST:PORT, or false for no metrics");
    return 0;
}

static int read_retention(Reader *reader, const Key *key, Slice raw, void *field) {
    *(int64_t *)field = -1;
    return is_off(raw) ? 0 : read_duration(reader, key, raw, field);
}

static int read_socket(Reader *reader, const Key *key, Slice raw, void *field) {
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    int r = read_path(reader, key, raw, field);
    if (r == 0 && strlen(*(const char **)field) > longest)
        return reader_fail(reader, raw, "is longer than the %zu bytes that a socket's path can have",
                           longest);
    return r;
}

static int read_allowlist(Reader *reader, const Key *key, Slice raw, void *field) {
    const TextList *patterns = field;
    int r = read_names(reader, key, raw, field);
    for (size_t i = 0; r == 0 && i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (pattern[strspn(pattern, "*:.")] == '\0')
            return reader_fail(reader, raw, "must not let in every host");
        if (strpbrk(pattern, "/@") || !strchr(pattern, ':'))
            return reader_fail(reader, raw, "must hold patterns of HOST:PORT, such as \"10.0.1.*:9200\"");
    }
    return r;
}

static const Key config_keys[] = {
    {"spool", read_path, .offset = offsetof(Config, spool)},
    {"socket", read_socket, .offset = offsetof(Config, socket)},
    {"metrics", read_metrics, .offset = offsetof(Config, metrics)},
    {"plugin_dirs", read_paths, .offset = offsetof(Config, plugin_dirs)},
    {"max_jobs", read_integer, offsetof(Config, max_jobs), .min = 1, .max = 1000},
    {"max_following", read_integer, offsetof(Config, max_following), .min = 0, .max = 1000},
    {"retention", read_retention, .offset = offsetof(Config, retention_ms)},
    {"plugin_timeout", read_duration, offsetof(Config, plugin_timeout_ms), .min = 1},
    {"stored_scripts_only", read_boolean, .offset = offsetof(Config, stored_scripts_only)},
    {"file_roots", read_paths, .offset = offsetof(Config, file_roots)},
    {"remote_allowlist", read_allowlist, .offset = offsetof(Config, remote_allowlist)},
    {"keys", .read = read_keys},
    {"clusters", .read = read_clusters},
    {0},
};

static int read_file(ConfigInputs *inputs, Error *error) {
    Config *config = inputs->config;
    const char *subject = arena_printf(&config->arena, "configuration \"%s\"", config->path);
    inputs->folder = dirname(arena_printf(&config->arena, "%s", config->path));

    Slice text = {0};
    _cleanup_(relaxed_done) Relaxed relaxed = {0};
    if (inputs_file(inputs, config->path, &text, error) < 0 ||
        relaxed_read(text, subject, &relaxed, error) < 0)
        return error->code = -EINVAL;
    if (relaxed.request.data)
        return error_set(error, -EINVAL, "%s, line %u: expected a JSON object", subject,
                         relaxed.request_line);

    _cleanup_(reader_done) Reader reader = {
        .subject = subject,
        .text = buffer_slice(&relaxed.json),
        .arena = &config->arena,
        .error = error,
        .context = inputs,
        .expand = inputs_expand,
    };
    return read_object(&reader, &(Key){.members = config_keys}, text_trimmed(reader.text), config);
}

/* Settings and credentials belong to an address, so only those of a cluster with the same URL apply. */
static int set_default_cluster(Config *config, const char *text, Error *error) {
    Url url;
    const char *fault = url_parse(text, &url);
    if (fault)
        return error_set(error, -EINVAL, "--url %s", fault);
    const char *address = url_format(&url, &config->arena);
    const ClusterConfig *known = config_cluster_at(config, address);
    ClusterConfig cluster = known ? *known : connection_defaults;
    cluster.name = CONFIG_DEFAULT_CLUSTER;
    cluster.url = address;

    if (url.credentials.data) {
        Slice password = url.credentials;
        Slice username = text_take_until(&password, ':');
        cluster.username = url_decode(username, &config->arena).data;
        cluster.password = url_decode(password, &config->arena).data;
        cluster.api_key = cluster.bearer_token = NULL;
        cluster.sigv4 = (Sigv4Config){0};
    }

    ClusterConfig *clusters = arena_alloc(&config->arena, (config->cluster_count + 1) * sizeof *clusters);
    size_t count = 0;
    clusters[count++] = cluster;
    for (size_t i = 0; i < config->cluster_count; i++)
        if (strcmp(config->clusters[i].name, cluster.name) != 0)
            clusters[count++] = config->clusters[i];
    config->clusters = clusters;
    config->cluster_count = count;
    return 0;
}

/* Options count only when loading. A snapshot has its own. */
static int build(const ConfigOptions *options, Slice snapshot, Config **ret_config, Error *error) {
    _cleanup_(config_freep) Config *config = xmalloc(sizeof *config);
    *config = defaults;
    buffer_append(&config->snapshot, snapshot);
    ConfigInputs inputs = {.config = config, .replaying = snapshot.data != NULL};
    if (!slice_equal(slice_of(inputs_option(&inputs, "version", SNAPSHOT_VERSION)), SLICE(SNAPSHOT_VERSION)))
        return error_set(error, -EINVAL, "the configuration was handed over by another version of reindexd");

    config->path = inputs_option(&inputs, "path", options->path);
    config->file_base = inputs_option(&inputs, "directory", options->directory);
    config->caller_rights = inputs_option(&inputs, "caller_rights", options->caller_rights ? "" : NULL);
    inputs.without_secrets = inputs_option(&inputs, "without_secrets", options->without_secrets ? "" : NULL);
    const char *url = inputs_option(&inputs, "url", options->url);
    if ((config->path && read_file(&inputs, error) < 0) ||
        (url && set_default_cluster(config, url, error) < 0))
        return -EINVAL;

    if (!config->caller_rights)
        config->file_base = config->file_roots.count > 0 ? config->file_roots.items[0] : NULL;
    *ret_config = TAKE_PTR(config);
    return 0;
}

int config_load(const ConfigOptions *options, Config **ret_config, Error *error) {
    _cleanup_free_ char *here = getcwd(NULL, 0);
    _cleanup_free_ char *path = NULL;
    ConfigOptions absolute = *options;
    if (!options->directory)
        absolute.directory = here;
    if (options->path && options->path[0] != '/') {
        if (!here)
            return error_set(error, -EINVAL, "could not find \"%s\": the working directory is gone",
                             options->path);
        absolute.path = path = xasprintf("%s/%s", here, options->path);
    }
    return build(&absolute, (Slice){0}, ret_config, error);
}

void config_export(const Config *config, Buffer *ret_bytes) {
    buffer_append(ret_bytes, buffer_slice(&config->snapshot));
}

int config_import(Slice bytes, Config **ret_config, Error *error) {
    return build(&(ConfigOptions){0}, bytes.data ? bytes : SLICE(""), ret_config, error);
}

void config_free(Config *config) {
    if (!config)
        return;
    buffer_done(&config->snapshot);
    arena_done(&config->arena);
    free(config);
}

const ClusterConfig *config_cluster(const Config *config, const char *name) {
    for (size_t i = 0; i < config->cluster_count; i++)
        if (strcmp(config->clusters[i].name, name) == 0)
            return &config->clusters[i];
    return NULL;
}

const ClusterConfig *config_cluster_at(const Config *config, const char *url) {
    for (size_t i = 0; i < config->cluster_count; i++)
        if (url_same(config->clusters[i].url, url))
            return &config->clusters[i];
    return NULL;
}

const ConfigKey *config_key(const Config *config, const char *name) {
    for (size_t i = 0; i < config->key_count; i++)
        if (strcmp(config->keys[i].name, name) == 0)
            return &config->keys[i];
    return NULL;
}

int config_check_writable(const ClusterConfig *cluster, const char *index, Error *error) {
    const TextList *patterns = &cluster->writable_indices;
    bool listed = !patterns->items;
    for (size_t i = 0; !listed && i < patterns->count; i++)
        listed = match_wildcard(slice_of(patterns->items[i]), slice_of(index));
    if (listed && !cluster->read_only)
        return 0;

    error_format(error, -EPERM, "\"%s\" may not be changed: %s \"%s\"", index,
                 cluster->read_only ? "\"read_only\" is set for cluster"
                                    : "it is not among the \"writable_indices\" of cluster",
                 cluster->name);
    return error_hint(error, "Write elsewhere, or have the configuration changed.");
}
