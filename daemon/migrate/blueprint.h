/* What a missing target is created with, as `dest.create`, the sources and the templates decide. */
#pragma once

#include "migrate/migration.h"
#include "migrate/templates.h"

typedef struct Blueprint {
    const char *basis; /* "source", "job", "template" or "dynamic" */
    Template template; /* the server lays it beneath the rest */
    json_t *types;     /* {TYPE: mapping}: one, unless the destination keeps types apart */
    json_t *settings;  /* flat */
    json_t *deferred;  /* the source's settings that must wait until the job is over */
} Blueprint;

/* Origins name the documents that a target is for: {SOURCE_INDEX: TYPE, or null for every type}. */
json_t *origins_all(const Migration *migration);
json_t *origins_of_hit(const Migration *migration, const Hit *hit);
bool origins_read_type(const Job *job, const char *type);

/* Fails with -EINVAL where the mappings would have to be guessed or the sources disagree. The blueprint is
 * to be released either way. */
int blueprint_make(Migration *migration, const json_t *templates, const char *name, const json_t *origins,
                   Blueprint *ret_blueprint, Error *error);

/* Only what the sources give, converted, whatever `dest.create` says. */
int blueprint_of_sources(Migration *migration, const json_t *origins, Blueprint *ret_blueprint, Error *error);

void blueprint_done(Blueprint *blueprint);

/* All three give a new object: the mappings to send, and the mapping and settings that will result. */
json_t *blueprint_mappings(const Blueprint *blueprint, const Version *version);
json_t *blueprint_outcome_mapping(const Blueprint *blueprint);
json_t *blueprint_outcome_settings(const Blueprint *blueprint);

/* A new object of the job's own `dest.create.settings`, flat. */
json_t *blueprint_job_settings(const Job *job);
