/* Index mappings as JSON: taking them apart, combining them, and converting them for another version. */
#pragma once

#include "cluster/version.h"

/* A copy as {TYPE: mapping} from mappings with or without type wrappers. One without is under "_doc". */
json_t *mapping_types(const json_t *mappings);

/* A field's type; "object" where it states none. */
const char *mapping_field_type(const json_t *field);

/* Borrows the definition of the field at a dotted path, or gives NULL. */
json_t *mapping_field(const json_t *mapping, const char *path);

/* Lays `over` on `mapping`. A field in it replaces the one beneath, objects combine, and null removes. */
void mapping_overlay(json_t *mapping, const json_t *over);

/* Adds `other` to `mapping`. Fails, naming the field, where the two define one differently. */
int mapping_merge(json_t *mapping, const json_t *other, Error *error);

/* Rewrites one type's mapping so that `to` accepts it with the same meaning. `settings` are the index's flat
 * settings, which vector fields depend on and may add to. */
void mapping_convert(json_t *mapping, json_t *settings, const Version *from, const Version *to);

/* The part of mapping_convert() for one field that may be a vector. */
void mapping_convert_vector(json_t *field, json_t *settings, const Version *to);
