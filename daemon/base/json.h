/* Reading nested jansson values. Hold references in a json_auto_t. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

json_t *json_at_keys(const json_t *root, const char *const *keys);

/* Borrows root[key][key]..., or gives NULL where one is missing. */
#define json_at(root, ...) json_at_keys(root, (const char *const[]){__VA_ARGS__, NULL})

/* Appends the value as compact JSON. */
void buffer_append_json(Buffer *buffer, const json_t *value);

#define json_text_at(root, ...) json_string_value(json_at(root, __VA_ARGS__))

/* A whole number, also one given as a string, as settings are; else 0. */
int64_t json_count(const json_t *value);

/* Both borrow a member, which they first add if it is missing or of another type. */
json_t *json_ensure_object(json_t *object, const char *key);
json_t *json_ensure_array(json_t *object, const char *key);

/* A new array of an object's keys. */
json_t *json_keys(const json_t *object);
