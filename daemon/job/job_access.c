/* What the configuration lets a job reach: clusters, remotes, files and scripts. */
#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "base/memory.h"
#include "job/connection.h"
#include "job/job.h"

static int named_cluster(const Job *job, const Config *config, const char *name, ClusterConfig *ret_cluster,
                         Error *error) {
    const ClusterConfig *cluster = config_cluster(config, name);
    if (cluster) {
        *ret_cluster = *cluster;
        return 0;
    }
    error_format(error, -EINVAL, "%s: the configuration has no cluster \"%s\"", job->subject, name);
    if (config->caller_rights && strcmp(name, CONFIG_DEFAULT_CLUSTER) == 0)
        return error_hint(error, "Give its address with --url, or a configuration with --config.");

    _cleanup_(buffer_done) Buffer names = {0};
    for (size_t i = 0; i < config->cluster_count; i++)
        buffer_printf(&names, "%s\"%s\"", i > 0 ? ", " : ", or name one of ", config->clusters[i].name);
    return error_hint(error, "Add it under \"clusters\"%s.", buffer_string(&names));
}

static bool is_allowed_remote(const Config *config, const char *url) {
    for (size_t i = 0; i < config->remote_allowlist.count; i++)
        if (url_matches(url, config->remote_allowlist.items[i]))
            return true;
    return config->caller_rights;
}

int job_source_cluster(const Job *job, const Config *config, ClusterConfig *ret_cluster, Error *error) {
    const JobRemote *remote = &job->source.remote;
    if (!remote->host)
        return named_cluster(job, config, job->source.cluster, ret_cluster, error);
    if (!is_allowed_remote(config, remote->host)) {
        error_format(error, -EINVAL, "%s: the remote %s is not in \"remote_allowlist\"", job->subject,
                     remote->host);
        return error_hint(error, "Have its HOST:PORT added to the configuration, or use \"source.cluster\".");
    }

    /* The way to a known cluster and the limits on it carry over. Its credentials do not. */
    const ClusterConfig *known = config_cluster_at(config, remote->host);
    ClusterConfig cluster = known ? *known : connection_defaults;
    cluster.name = cluster.url = remote->host;
    cluster.username = remote->username;
    cluster.password = remote->password;
    cluster.api_key = remote->api_key;
    cluster.headers = remote->headers;
    cluster.bearer_token = NULL;
    cluster.sigv4 = (Sigv4Config){0};
    if (remote->connect_timeout_ms > 0)
        cluster.connect_timeout_ms = remote->connect_timeout_ms;
    if (remote->socket_timeout_ms > 0)
        cluster.socket_timeout_ms = remote->socket_timeout_ms;
    *ret_cluster = cluster;
    return 0;
}

int job_dest_cluster(const Job *job, const Config *config, ClusterConfig *ret_cluster, Error *error) {
    return named_cluster(job, config, job->dest.cluster, ret_cluster, error);
}

/* Resolves as much of an absolute path as exists, and keeps the rest as it is. */
static char *resolve(const char *path) {
    _cleanup_free_ char *head = xstrdup(path);
    for (size_t size = strlen(head);;) {
        _cleanup_free_ char *resolved = realpath(size > 0 ? head : "/", NULL);
        if (resolved || size == 0) {
            bool at_root = !resolved || (resolved[1] == '\0' && path[size] != '\0');
            return xasprintf("%s%s", at_root ? "" : resolved, path + size);
        }
        size = (size_t)(strrchr(head, '/') - head);
        head[size] = '\0';
    }
}

static bool is_allowed_path(const Config *config, const char *path) {
    if (config->caller_rights)
        return true;
    if (strstr(path, "/../"))
        return false;
    for (size_t i = 0; i < config->file_roots.count; i++) {
        _cleanup_free_ char *root = resolve(config->file_roots.items[i]);
        size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(path, root, size) == 0 && path[size] == '/')
            return true;
    }
    return false;
}

/* Follows no link, so that one put there after the path was resolved and checked leads nowhere. */
static int open_folder(const char *path, const char *name) {
    _cleanup_free_ char *copy = xstrndup(path, (size_t)(name - path));
    int folder = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    char *rest = NULL;
    for (char *part = strtok_r(copy, "/", &rest); part && folder >= 0; part = strtok_r(NULL, "/", &rest)) {
        _cleanup_close_ int parent = folder;
        folder = openat(parent, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return folder;
}

int job_file_open(const Config *config, const char *path, JobFile *ret_file, Error *error) {
    *ret_file = (JobFile){.folder = -1};
    if (strlen(path) >= PATH_MAX)
        return error_set(error, -EINVAL, "a file's path is longer than %d bytes", PATH_MAX - 1);

    _cleanup_free_ char *resolved = NULL;
    if (path[0] == '/') {
        resolved = resolve(path);
    } else if (config->file_base) {
        _cleanup_free_ char *absolute = xasprintf("%s/%s", config->file_base, path);
        resolved = resolve(absolute);
    }
    if (!resolved || !is_allowed_path(config, resolved)) {
        error_format(error, -EINVAL, "file \"%s\" is not under \"file_roots\"", path);
        return error_hint(error, "Have its folder added to the configuration, or use \"reindexctl run\". "
                                 "A link counts as what it points to.");
    }

    const char *name = strrchr(resolved, '/') + 1;
    if (*name == '\0' || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return error_set(error, -EINVAL, "\"%s\" names a folder, not a file", path);
    int folder = open_folder(resolved, name);
    if (folder < 0)
        return error_set(error, -EINVAL, "could not open the folder of \"%s\": %s", resolved,
                         strerrordesc_np(errno));
    *ret_file = (JobFile){.folder = folder, .name = name, .path = TAKE_PTR(resolved)};
    return 0;
}

void job_file_done(JobFile *file) {
    if (file->path)
        close(file->folder);
    free(file->path);
    *file = (JobFile){.folder = -1};
}

static int check_file(const Job *job, const Config *config, const char *path, Error *error) {
    _cleanup_(job_file_done) JobFile file = {0};
    return job_file_open(config, path, &file, error) < 0 ? error_prefix(error, "%s", job->subject) : 0;
}

/* The plugin takes a script's text in several spellings, so only a plain "id" counts as stored. */
static bool is_inline_script(const JobStep *step) {
    if (strcmp(step->name, "painless") != 0)
        return false;
    _cleanup_(arena_done) Arena arena = {0};
    Slice parameters = slice_of(step->parameters);
    return !reader_find(parameters, SLICE("id"), &arena).data ||
           reader_find(parameters, SLICE("source"), &arena).data ||
           reader_find(parameters, SLICE("inline"), &arena).data;
}

int job_check(const Job *job, const Config *config, Error *error) {
    ClusterConfig cluster = {0};
    int r = job->source.file ? check_file(job, config, job->source.file, error)
                             : job_source_cluster(job, config, &cluster, error);
    if (r == 0)
        r = job->dest.file ? check_file(job, config, job->dest.file, error)
                           : job_dest_cluster(job, config, &cluster, error);
    if (r < 0)
        return r;

    if (!job->dest.file && cluster.read_only) {
        error_format(error, -EINVAL, "%s: cluster \"%s\" is \"read_only\"", job->subject, cluster.name);
        return error_hint(error, "Name another in \"dest.cluster\".");
    }
    for (size_t i = 0; config->stored_scripts_only && i < job->step_count; i++) {
        if (is_inline_script(&job->steps[i])) {
            error_format(error, -EINVAL, "%s, line %u: \"stored_scripts_only\" forbids inline scripts",
                         job->subject, job->steps[i].line);
            return error_hint(error, "Store the script in the cluster, and give its \"id\".");
        }
    }
    return 0;
}
