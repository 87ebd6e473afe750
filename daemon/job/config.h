/* The administrator's configuration, with defaults applied, secrets resolved and paths made absolute.
 * It never changes once loaded. A text that was not given is NULL. docs/configuration.md has the keys. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"

#define CONFIG_DEFAULT_PATH "/etc/reindexd/config.json"
#define CONFIG_DEFAULT_CLUSTER "default"

typedef struct TextList {
    const char **items;
    size_t count;
} TextList;

typedef struct Header {
    const char *name;
    const char *value; /* holds no line break; may be a secret */
} Header;

typedef struct HeaderList {
    Header *items;
    size_t count;
} HeaderList;

typedef struct Sigv4Config {
    const char *region;  /* NULL where requests are not signed */
    const char *service; /* "es" unless given; "aoss" for Serverless */
    const char *access_key;
    const char *secret_key;
    const char *session_token;
} Sigv4Config;

typedef enum Compression {
    COMPRESSION_AUTO, /* only while the link is the limit */
    COMPRESSION_ON,
    COMPRESSION_OFF,
} Compression;

/* At most one of username, api_key, bearer_token and sigv4 is set. */
typedef struct ClusterConfig {
    const char *name; /* for messages; the URL for a `source.remote` */
    const char *url;  /* scheme://host[:port][/prefix], with no credentials and no final slash */

    const char *username;
    const char *password;
    const char *api_key; /* as it follows "ApiKey " in the header */
    const char *bearer_token;
    Sigv4Config sigv4;
    HeaderList headers;

    const char *ca_file;
    const char *cert_file;
    const char *key_file;
    const char *key_password;
    bool accept_invalid_cert;

    const char *proxy;   /* a URL, which may hold credentials */
    const char *version; /* such as "opensearch 2.19"; NULL to ask */
    int64_t connect_timeout_ms;
    int64_t socket_timeout_ms; /* the longest silence within a request */
    Compression compression;

    bool read_only;
    TextList writable_indices; /* patterns with `*`; NULL items where any index may be written */
} ClusterConfig;

typedef struct ConfigKey {
    const char *name;
    Slice secret;
} ConfigKey;

typedef struct Config {
    const char *path; /* NULL without a file */
    const char *spool;
    const char *socket;
    const char *metrics; /* HOST:PORT, or NULL for none */
    TextList plugin_dirs;
    int64_t max_jobs;
    int64_t max_following;     /* jobs in their follow phase that do not count against max_jobs */
    int64_t retention_ms;      /* how long a finished job's folder stays; -1 for ever */
    int64_t plugin_timeout_ms; /* for one call into a plugin */
    bool stored_scripts_only;
    TextList file_roots;
    TextList remote_allowlist;

    ConfigKey *keys;
    size_t key_count;
    ClusterConfig *clusters;
    size_t cluster_count;

    /* Not keys. */
    bool caller_rights;    /* `reindexctl run`: file_roots and remote_allowlist do not bind */
    const char *file_base; /* where a job's relative paths start; NULL if nowhere */

    Buffer snapshot; /* all that it was made from */
    Arena arena;
} Config;

typedef struct ConfigOptions {
    const char *path;   /* NULL gives the defaults */
    const char *url;    /* `--url`: the default cluster, which may be given as https://USER:PASSWORD@HOST */
    bool caller_rights; /* relative paths in jobs then start at `directory`, else at the first file root */
    const char *directory; /* NULL for the working directory */
    bool without_secrets;  /* for a client, who may not be able to read them: no clusters and no keys */
} ConfigOptions;

/* Any fault in it gives -EINVAL. */
int config_load(const ConfigOptions *options, Config **ret_config, Error *error);
void config_free(Config *config);
DEFINE_CLEANUP(Config, config_free)

/* Hands a configuration to a worker exactly as it was loaded, whatever has happened to the files and the
 * environment since. The bytes hold the secrets: pass them through a pipe or a memfd, never a file. */
void config_export(const Config *config, Buffer *ret_bytes);
int config_import(Slice bytes, Config **ret_config, Error *error);

/* Each gives NULL if there is none. */
const ClusterConfig *config_cluster(const Config *config, const char *name);
const ClusterConfig *config_cluster_at(const Config *config, const char *url);
const ConfigKey *config_key(const Config *config, const char *name);

/* Fails with -EPERM where `read_only` or `writable_indices` forbids changing this index or alias. */
int config_check_writable(const ClusterConfig *cluster, const char *index, Error *error);
