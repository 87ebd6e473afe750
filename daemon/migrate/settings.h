/* Index settings in their flat form: {"index.number_of_shards": "2"}. */
#pragma once

#include "cluster/version.h"

/* A new flat object from settings in any spelling, with numbers and flags as strings. Null stays null. */
json_t *settings_flatten(const json_t *settings);

/* Lays flat `over` on `settings`. Null removes. */
void settings_overlay(json_t *settings, const json_t *over);

/* Makes the settings of the index `name` fit for a new one under `to`: drops what belongs to the server or to
 * the old index's place and age, and renames what was renamed. Convert the mapping first. */
void settings_convert(json_t *settings, const char *name, const Version *to);

/* Moves into a new object the settings that would alter or endanger documents while they are copied. */
json_t *settings_take_deferred(json_t *settings);

/* Whether a write passes through an ingest pipeline. `requested` is the write's own, or NULL. */
bool settings_run_pipeline(const json_t *settings, const char *requested);

/* Adds the analysis and the limits that `other` needs. Where the two define an analyzer or one of its parts
 * differently, it keeps the first, adds the rest and fails. */
int settings_merge(json_t *settings, const json_t *other, Error *error);
