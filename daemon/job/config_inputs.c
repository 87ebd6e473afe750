#include "job/config_inputs.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/plain_text.h"

/* The snapshot is a run of entries: a name, a NUL, the value's size as a size_t, and the value. */
static Slice note(ConfigInputs *inputs, const char *name, Slice value) {
    Buffer *snapshot = &inputs->config->snapshot;
    if (value.data) {
        buffer_append(snapshot, (Slice){name, strlen(name) + 1});
        buffer_append(snapshot, (Slice){(const char *)&value.size, sizeof value.size});
        buffer_append(snapshot, value);
    }
    return arena_copy(&inputs->config->arena, value);
}

static Slice recall(ConfigInputs *inputs, const char *name) {
    Slice rest = buffer_slice(&inputs->config->snapshot);
    for (;;) {
        size_t head = strnlen(rest.data, rest.size) + 1 + sizeof(size_t);
        if (head > rest.size)
            return (Slice){0};
        Slice value = {.data = rest.data + head};
        memcpy(&value.size, value.data - sizeof value.size, sizeof value.size);
        if (value.size > rest.size - head)
            return (Slice){0};
        if (strcmp(rest.data, name) == 0)
            return arena_copy(&inputs->config->arena, value);
        rest = (Slice){value.data + value.size, rest.size - head - value.size};
    }
}

const char *inputs_option(ConfigInputs *inputs, const char *name, const char *value) {
    return (inputs->replaying ? recall(inputs, name) : note(inputs, name, slice_of(value))).data;
}

static const char *variable(ConfigInputs *inputs, const char *name) {
    return inputs_option(inputs, arena_printf(&inputs->config->arena, "$%s", name), getenv(name));
}

int inputs_file(ConfigInputs *inputs, const char *path, Slice *ret_contents, Error *error) {
    if (inputs->replaying) {
        *ret_contents = recall(inputs, path);
        return ret_contents->data ? 0 : error_set(error, -EINVAL, "\"%s\" was not handed over", path);
    }
    _cleanup_(buffer_done) Buffer contents = {0};
    if (file_read(path, LIMIT_JOB_SIZE, &contents, error) < 0)
        return error_set(error, -EINVAL, "%s", error->message);
    *ret_contents = note(inputs, path, buffer_slice(&contents));
    return 0;
}

int inputs_expand(Reader *reader, Slice raw, Slice *text) {
    _cleanup_(buffer_done) Buffer expanded = {0};
    const char *at = arena_copy(reader->arena, *text).data;
    for (const char *end = at + text->size; at < end;) {
        if (strncmp(at, "${", 2) != 0) {
            bool escape = strncmp(at, "$${", 3) == 0;
            buffer_append_char(&expanded, *at);
            at += escape ? 2 : 1;
            continue;
        }
        Slice name = {at + 2, strspn(at + 2, ALPHANUMERIC "_")};
        if (name.size == 0 || name.data[name.size] != '}')
            return reader_fail(reader, raw, "has a \"${\" that is not ${NAME}; write \"$${\" to keep it");
        const char *value = variable(reader->context, arena_copy(reader->arena, name).data);
        if (!value)
            return reader_fail(reader, raw, "needs the environment variable %.*s, which is not set",
                               SLICE_ARGS(name));
        buffer_append(&expanded, slice_of(value));
        at = name.data + name.size + 1;
    }
    *text = arena_copy(reader->arena, buffer_slice(&expanded));
    return 0;
}

static const char *absolute(Reader *reader, const char *path) {
    const ConfigInputs *inputs = reader->context;
    return path[0] == '/' ? path : arena_printf(reader->arena, "%s/%s", inputs->folder, path);
}

int read_path(Reader *reader, const Key *key, Slice raw, void *field) {
    const char **path = field;
    int r = read_text(reader, key, raw, path);
    if (r == 0)
        *path = absolute(reader, *path);
    return r;
}

int read_paths(Reader *reader, const Key *key, Slice raw, void *field) {
    TextList *paths = field;
    int r = read_texts(reader, key, raw, paths);
    for (size_t i = 0; r == 0 && i < paths->count; i++)
        paths->items[i] = absolute(reader, paths->items[i]);
    return r;
}

static int read_credential(Reader *reader, const Key *key, Slice raw, void *field) {
    const char *name;
    if (read_text(reader, key, raw, &name) < 0)
        return -EINVAL;
    if (strchr(name, '/'))
        return reader_fail(reader, raw, "must be a name, not a path");
    const char *folder = variable(reader->context, "CREDENTIALS_DIRECTORY");
    if (!folder) {
        reader_fail(reader, raw, "needs systemd credentials, and CREDENTIALS_DIRECTORY is not set");
        return error_hint(reader->error, "Add LoadCredential=%s:PATH to the unit.", name);
    }
    *(const char **)field = arena_printf(reader->arena, "%s/%s", folder, name);
    return 0;
}

static const Key secret_keys[] = {
    {"file", .read = read_path},
    {"credential", .read = read_credential},
    {0},
};

int read_secret_bytes(Reader *reader, const Key *key, Slice raw, void *field) {
    Slice *secret = field;
    const char *text = NULL;
    if (raw.data[0] == '"') {
        if (read_string(reader, key, raw, &text) < 0)
            return -EINVAL;
        *secret = slice_of(text);
    } else {
        if (raw.data[0] != '{' || reader_count(raw) != 1)
            return reader_fail(reader, raw, "must be a string, {\"file\": PATH} or {\"credential\": NAME}");
        if (read_object(reader, &(Key){.members = secret_keys}, raw, &text) < 0)
            return -EINVAL;
        if (inputs_file(reader->context, text, secret, reader->error) < 0)
            return reader_fail(reader, raw, "is unavailable: %s", reader->error->message);
        *secret = arena_copy(reader->arena, text_without_line_end(text_without_bom(*secret)));
    }
    return secret->size > 0 ? 0 : reader_fail(reader, raw, "must not be empty");
}

int read_secret_text(Reader *reader, const Key *key, Slice raw, void *field) {
    Slice secret = {0};
    if (read_secret_bytes(reader, key, raw, &secret) < 0)
        return -EINVAL;
    *(const char **)field = secret.data;
    return reader_check_text(reader, raw, secret);
}
