#include "service/recover.h"

#include <sys/stat.h>

#include "base/directory.h"
#include "base/log.h"
#include "base/memory.h"

static int compare_leftovers(const void *left, const void *right) {
    const Leftover *a = left;
    const Leftover *b = right;
    if (a->changed.tv_sec != b->changed.tv_sec)
        return a->changed.tv_sec < b->changed.tv_sec ? -1 : 1;
    if (a->changed.tv_nsec != b->changed.tv_nsec)
        return a->changed.tv_nsec < b->changed.tv_nsec ? -1 : 1;
    return strverscmp(a->id, b->id);
}

static bool find_age(const Spool *spool, Place place, const char *name, struct timespec *ret_changed) {
    _cleanup_free_ char *path = spool_path(spool, place, name);
    _cleanup_free_ char *report = xasprintf("%s/" REPORT_FILE, path);
    json_auto_t *valid_name = json_string(name);
    struct stat status;
    if (!valid_name || lstat(path, &status) < 0 || !S_ISDIR(status.st_mode)) {
        log_warning("\"%s\" is no job's folder, and is left alone", path);
        return false;
    }
    *ret_changed = status.st_mtim;
    if (stat(report, &status) == 0)
        *ret_changed = status.st_mtim;
    return true;
}

int recover_list(const Spool *spool, Leftover **ret_leftovers, size_t *ret_count, Error *error) {
    size_t capacity = 0;
    for (Place place = 0; place < PLACE_INCOMING; place++) {
        _cleanup_free_ char *directory = spool_path(spool, place, NULL);
        json_auto_t *names = NULL;
        int r = directory_list(directory, &names, error);
        if (r < 0)
            return r;

        const char *name;
        json_t *unused;
        struct timespec changed;
        json_object_foreach (names, name, unused)
            if (find_age(spool, place, name, &changed)) {
                GROW(*ret_leftovers, capacity, *ret_count + 1);
                (*ret_leftovers)[(*ret_count)++] = (Leftover){xstrdup(name), place, changed};
            }
    }
    if (*ret_count > 0)
        qsort(*ret_leftovers, *ret_count, sizeof **ret_leftovers, compare_leftovers);
    return 0;
}
