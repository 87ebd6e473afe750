#include "base/directory.h"

#include <dirent.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/memory.h"

int directory_make(const char *path, mode_t mode, Error *error) {
    int made = mkdir(path, mode);
    if (made < 0 && errno == ENOENT && path[0]) {
        _cleanup_free_ char *copy = xstrdup(path);
        const char *parent = dirname(copy);
        int r = strcmp(parent, path) == 0 ? 0 : directory_make(parent, 0755, error);
        if (r < 0)
            return r;
        made = mkdir(path, mode);
    }
    if (made < 0 ? errno != EEXIST : chmod(path, mode) < 0)
        return error_from_errno(error, "could not create \"%s\": %m", path);
    return 0;
}

int directory_list(const char *path, json_t **ret_names, Error *error) {
    DIR *listing = opendir(path);
    if (!listing)
        return error_from_errno(error, "could not open \"%s\": %m", path);
    *ret_names = json_object();
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            json_object_set_new_nocheck(*ret_names, entry->d_name, json_null());
    closedir(listing);
    return 0;
}
