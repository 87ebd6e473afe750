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

int64_t json_count(const json_t *value) {
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 10) : json_integer_value(value);
}

json_t *json_ensure_object(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_ensure_array(json_t *object, const char *key) {
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_keys(const json_t *object) {
    json_t *keys = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        json_array_append_new(keys, json_string(key));
    return keys;
}
