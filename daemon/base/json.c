#include "base/json.h"

json_t *json_at_keys(const json_t *root, const char *const *keys) {
    json_t *value = json_object_get(root, keys[0]);
    return keys[1] ? json_at_keys(value, keys + 1) : value;
}

static int append_piece(const char *piece, size_t size, void *buffer) {
    buffer_append(buffer, (Slice){piece, size});
    return 0;
}

void buffer_append_json(Buffer *buffer, const json_t *value) {
    json_dump_callback(value, append_piece, buffer, JSON_COMPACT | JSON_ENCODE_ANY);
}
