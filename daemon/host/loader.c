#include "host/loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/compare.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/match.h"
#include "base/memory.h"
#include "host/vigil.h"

#define SUFFIX ".so"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define LARGEST_PLUGIN (1024 * MIB)

/* How much of each structure the first release had. */
#define FIRST_PLUGIN_SIZE (offsetof(RxPlugin, transform) + sizeof(void (*)(void)))
#define FIRST_PARAMETER_SIZE (offsetof(RxParameter, help) + sizeof(const char *))

/* The worker lies in the private folder, and any other program one folder below the prefix. */
static char *builtin_folder(void) {
    char self[PATH_MAX] = {0};
    const char *folder = readlink("/proc/self/exe", self, sizeof self - 1) < 0 ? "" : dirname(self);
    bool is_private = match_wildcard(SLICE("*/" REINDEXD_PRIVATE_DIR), slice_of(folder));
    return xasprintf("%s%s/plugins", folder, is_private ? "" : "/../" REINDEXD_PRIVATE_DIR);
}

/* Folder 0 has the built-in plugins, and the configuration's follow. */
static char *folder_at(const Config *config, size_t index) {
    return index == 0 ? builtin_folder() : xstrdup(config->plugin_dirs.items[index - 1]);
}

static int has_plugin_name(const struct dirent *entry) {
    size_t size = strspn(entry->d_name, NAME_LETTERS);
    return size > 0 && strcmp(entry->d_name + size, SUFFIX) == 0;
}

json_t *plugin_names(const Config *config) {
    json_t *names = json_object();
    for (size_t i = 0; i <= config->plugin_dirs.count; i++) {
        _cleanup_free_ char *folder = folder_at(config, i);
        struct dirent **entries = NULL;
        int count = scandir(folder, &entries, has_plugin_name, alphasort);
        for (int j = 0; j < count; j++) {
            json_object_setn_new(names, entries[j]->d_name, strlen(entries[j]->d_name) - strlen(SUFFIX),
                                 json_null());
            free(entries[j]);
        }
        free((void *)entries);
    }
    return names;
}

static void explain_unknown(const Config *config, const char *name, Error *error) {
    error_format(error, -EINVAL, "there is no plugin \"%s\"", name);
    json_auto_t *names = plugin_names(config);
    Nearest nearest = {.word = name};
    for (void *item = json_object_iter(names); item; item = json_object_iter_next(names, item))
        nearest_consider(&nearest, json_object_iter_key(item));
    if (nearest.best)
        error_hint(error, "did you mean \"%s\"?", nearest.best);
    else
        error_hint(error, "`reindexctl plugins` lists them; add the folder of your own to \"plugin_dirs\"");
}

static int locate(const Config *config, const char *name, char **ret_path, Error *error) {
    if (name[strspn(name, NAME_LETTERS)] != '\0')
        return error_set(error, -EINVAL, "a plugin's name has only letters, digits, \"_\" and \"-\"");

    _cleanup_free_ char *found = NULL;
    struct stat first = {0};
    for (size_t i = 0; i <= config->plugin_dirs.count; i++) {
        _cleanup_free_ char *folder = folder_at(config, i);
        _cleanup_free_ char *path = xasprintf("%s/%s" SUFFIX, folder, name);
        struct stat status;
        if (stat(path, &status) < 0) {
            if (errno != ENOENT)
                return error_set(error, -errno, "could not look for plugin \"%s\": %m", path);
        } else if (!found) {
            found = TAKE_PTR(path);
            first = status;
        } else if (status.st_dev != first.st_dev || status.st_ino != first.st_ino) {
            error_format(error, -EINVAL, "plugin \"%s\" exists twice, as \"%s\" and \"%s\"", name, found,
                         path);
            error_hint(error, "remove or rename one of them");
            return -EINVAL;
        }
    }
    if (!found) {
        explain_unknown(config, name, error);
        return -EINVAL;
    }
    *ret_path = TAKE_PTR(found);
    return 0;
}

static int refuse_if_world_writable(const struct stat *status, const char *path, Error *error) {
    if (!(status->st_mode & S_IWOTH))
        return 0;
    error_format(error, -EINVAL, "\"%s\" is world-writable, so anyone could put code there", path);
    return error_hint(error, "run chmod o-w on it");
}

static int check_folder_of(const char *path, Error *error) {
    _cleanup_free_ char *folder = xstrndup(path, (size_t)MAX(strrchr(path, '/') - path, 1));
    struct stat status;
    if (stat(folder, &status) < 0)
        return error_from_errno(error, "could not examine \"%s\": %m", folder);
    return refuse_if_world_writable(&status, folder, error);
}

static int read_code(const char *path, Buffer *ret_code, Error *error) {
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    _cleanup_free_ char *target = fd < 0 ? NULL : realpath(path, NULL);
    struct stat status;
    if (!target || fstat(fd, &status) < 0)
        return error_from_errno(error, "could not open it: %m");
    if (!S_ISREG(status.st_mode))
        return error_set(error, -EINVAL, "it is not a regular file");
    if (refuse_if_world_writable(&status, path, error) < 0 || check_folder_of(path, error) < 0 ||
        check_folder_of(target, error) < 0)
        return error->code;
    return file_read_fd(fd, path, LARGEST_PLUGIN, ret_code, error);
}

/* The dynamic loader would crash on a file that is still being copied. Its section table comes last. */
static int check_whole(Slice code, Error *error) {
    ElfW(Ehdr) header;
    if (code.size < sizeof header || memcmp(code.data, ELFMAG, SELFMAG) != 0) {
        error_format(error, -EINVAL, "it is not a shared object");
        return error_hint(error, "build it with cc -shared -fPIC");
    }
    memcpy(&header, code.data, sizeof header);
    if (header.e_shoff + (size_t)header.e_shnum * header.e_shentsize <= code.size)
        return 0;
    error_format(error, -EINVAL, "the file is cut short");
    return error_hint(error, "copy it under another name and rename it when it is whole");
}

/* Code runs from a private copy, so that overwriting the file cannot change or crash a running job. The
 * descriptor stays open: the loader tells objects apart by name, and debuggers read symbols through it. */
static int open_code(const char *name, Slice code, void **ret_handle, Error *error) {
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "could not copy it into memory: %m");
    _cleanup_free_ char *copy = xasprintf("/proc/%d/fd/%d", getpid(), fd);
    int r = file_write_fd(fd, name, code, error);
    if (r >= 0 && !(*ret_handle = dlopen(copy, RTLD_NOW | RTLD_LOCAL))) {
        const char *cause = dlerror();
        r = error_set(error, -EINVAL, "%s",
                      strncmp(cause, copy, strlen(copy)) == 0 ? cause + strlen(copy) + strlen(": ") : cause);
    }
    if (r < 0)
        close(fd);
    return r;
}

static int check_magic(const RxPlugin *descriptor, Error *error) {
    const RxMagic *magic = descriptor ? &descriptor->magic : NULL;
    if (magic && magic->magic == RX_MAGIC_NUMBER &&
        (magic->major != RX_ABI_MAJOR || magic->minor > RX_ABI_MINOR)) {
        error_format(error, -EINVAL, "it was built for plugin ABI %u.%u, and this reindexd has %d.%d",
                     magic->major, magic->minor, RX_ABI_MAJOR, RX_ABI_MINOR);
        return error_hint(error, "rebuild it against this reindexd's plugin.h");
    }
    if (!magic || magic->magic != RX_MAGIC_NUMBER || magic->plugin_size < FIRST_PLUGIN_SIZE ||
        magic->parameter_size < FIRST_PARAMETER_SIZE) {
        error_format(error, -EINVAL, "its descriptor has no magic block");
        return error_hint(error, "define it with REINDEXD_PLUGIN");
    }
    return descriptor->transform ? 0 : error_set(error, -EINVAL, "its descriptor has no transform function");
}

static void copy_descriptor(Plugin *plugin, const RxPlugin *descriptor) {
    memcpy(&plugin->descriptor, descriptor, MIN(descriptor->magic.plugin_size, sizeof *descriptor));
    size_t stride = descriptor->magic.parameter_size;
    static const RxParameter none;
    const char *table = (const char *)(descriptor->parameters ? descriptor->parameters : &none);
    while (((const RxParameter *)(table + plugin->parameter_count * stride))->name)
        plugin->parameter_count++;
    plugin->parameters = xcalloc(plugin->parameter_count + 1, sizeof(RxParameter));
    for (size_t i = 0; i < plugin->parameter_count; i++)
        memcpy(&plugin->parameters[i], table + i * stride, MIN(stride, sizeof(RxParameter)));
}

static int load(const char *name, const char *path, Plugin **ret_plugin, Error *error) {
    _cleanup_(buffer_done) Buffer code = {0};
    void *handle = NULL;
    if (read_code(path, &code, error) < 0 || check_whole(buffer_slice(&code), error) < 0 ||
        open_code(name, buffer_slice(&code), &handle, error) < 0)
        return -EINVAL;

    const RxPlugin *(*describe)(void) = (const RxPlugin *(*)(void))dlsym(handle, "reindexd_plugin");
    if (!describe) {
        error_format(error, -EINVAL, "it does not export reindexd_plugin");
        error_hint(error, "define it with REINDEXD_PLUGIN");
        return -EINVAL;
    }
    const RxPlugin *descriptor = describe();
    if (check_magic(descriptor, error) < 0)
        return -EINVAL;

    Plugin *plugin = xcalloc(1, sizeof *plugin);
    plugin->path = xstrdup(path);
    copy_descriptor(plugin, descriptor);
    /* Every release rebuilds the built-ins, and jobs must resume across an upgrade. So they go by their
     * version, which changes when their results do. */
    _cleanup_free_ char *folder = builtin_folder();
    bool built_in = text_starts(path, folder) && path[strlen(folder)] == '/';
    Slice identity = built_in ? slice_of(descriptor->version) : buffer_slice(&code);
    plugin->code_hash = XXH3_64bits(identity.data, identity.size);
    *ret_plugin = plugin;
    return 0;
}

int plugin_load(const Config *config, const char *name, const Plugin **ret_plugin, Error *error) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Plugin *loaded;

    _cleanup_free_ char *path = NULL;
    int r = locate(config, name, &path, error);
    if (r < 0)
        return r;

    LOCK_SCOPE(&mutex);
    Plugin *plugin = loaded;
    while (plugin && strcmp(plugin->path, path) != 0)
        plugin = plugin->next;
    if (!plugin) {
        _cleanup_(vigil_done) Vigil vigil;
        vigil_init(&vigil);
        vigil_begin(&vigil, name, "while it is loaded");
        if (load(name, path, &plugin, error) < 0)
            return error_prefix(error, "could not load plugin \"%s\"", path);
        plugin->next = loaded;
        loaded = plugin;
    }
    *ret_plugin = plugin;
    return 0;
}
