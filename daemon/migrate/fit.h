/* Holding a sample document against a mapping, without writing it. Only what a server is sure to refuse
 * counts as a misfit. */
#pragma once

#include "migrate/migration.h"
#include "migrate/survey.h"

/* Fails with -EDOM, naming the field and no value, if the hit's body does not fit. Adds to `unmapped` each
 * field whose type the server would have to guess, as {PATH: a proposed definition}. */
int fit_check(const json_t *mapping, const json_t *settings, const Hit *hit, json_t *unmapped, Error *error);

/* For a mapping that is only a draft: adds to `changes` a definition for each field that it lacks or that the
 * hit's value does not fit. */
void fit_propose(const json_t *mapping, const Hit *hit, json_t *changes);

/* The `dynamic` setting that holds for a field which the mapping lacks. */
const char *fit_dynamic_at(const json_t *root, const char *path);

/* A new mapping for all the types of a surveyed index. */
json_t *fit_mapping(const Survey *survey);

/* For a running job, where the server has the last word: a misfit or a guessed field is only noted. */
void fit_note(Migration *migration, const char *name, const Survey *survey, const Hit *hit);
