#include "cli/default_folder.h"

#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/memory.h"
#include "cli/foreground.h"

#define RETENTION_KEY "retention_millis"

int default_folder_path(const char *id, const JobText *job, const Config *config, char **ret_path,
                        Error *error) {
    const char *state_home = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    bool use_home = !state_home || state_home[0] != '/';
    if (use_home && !home) {
        error_format(error, -EINVAL, "there is no home directory to keep the job's state in");
        return error_hint(error, "Give --state DIR.");
    }

    const ClusterConfig *cluster = config_cluster(config, CONFIG_DEFAULT_CLUSTER);
    _cleanup_free_ char *file = realpath(job->path, NULL);
    _cleanup_free_ char *key = xasprintf("%s\n%s\n%s\n%s", file ? file : job->job->redacted,
                                         config->file_base ? config->file_base : "",
                                         config->path ? config->path : "", cluster ? cluster->url : "");
    *ret_path = xasprintf("%s%s/reindexd/%s-%08" PRIx32, use_home ? home : state_home,
                          use_home ? "/.local/state" : "", id, (uint32_t)XXH3_64bits(key, strlen(key)));
    return 0;
}

/* A job that was killed, or could not undo its tuning or write block, has the only record of those. */
static bool has_expired(const char *path) {
    _cleanup_free_ char *report_path = xasprintf("%s/" REPORT_FILE, path);
    json_auto_t *report = NULL;
    struct stat status;
    Error ignored;
    if (report_load(path, &report, &ignored) < 0 || stat(report_path, &status) < 0)
        return false;
    const json_t *retention = json_at(report, "invocation", RETENTION_KEY);
    return retention && job_state_is_final(report_state(report)) && !json_at(report, "undo") &&
           clock_epoch_ms() - (int64_t)status.st_mtime * 1000 >= json_integer_value(retention);
}

/* What cannot be removed is no concern of the job that is starting. */
static void remove_if_expired(const char *path) {
    _cleanup_(folder_closep) Folder *folder = NULL;
    bool busy = false;
    Error ignored;
    /* The second look is under the lock, as the job may have been run again meanwhile. */
    if (has_expired(path) && foreground_open(path, &folder, &busy, &ignored) >= 0 && !busy &&
        has_expired(path))
        (void)folder_remove(path, &ignored);
}

void default_folder_apply_retention(Folder *folder, const Config *config) {
    if (config->retention_ms >= 0)
        json_object_set_new(json_at(folder->report, "invocation"), RETENTION_KEY,
                            json_integer(config->retention_ms));

    _cleanup_free_ char *copy = xstrdup(folder->path);
    const char *parent = dirname(copy);
    json_auto_t *names = NULL;
    Error ignored;
    (void)directory_list(parent, &names, &ignored);
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        _cleanup_free_ char *path = xasprintf("%s/%s", parent, name);
        if (strcmp(path, folder->path) != 0)
            remove_if_expired(path);
    }
}
