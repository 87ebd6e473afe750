/* Reading nested jansson values. Hold references in a json_auto_t. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

json_t *json_at_keys(const json_t *root, const char *const *keys);

/* Borrows root[key][key]..., or gives NULL where one is missing. */
#define json_at(root, ...) json_at_keys(root, (const char *const[]){__VA_ARGS__, NULL})

/* Appends the value as compact JSON. */
void buffer_append_json(Buffer *buffer, const json_t *value);
