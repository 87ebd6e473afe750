/* Everything that shapes a document between source and sink: the `_source` filter, the script, the
 * transforms, and the address that `dest` gives it. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "document/batch.h"
#include "job/progress.h"

typedef struct Config Config;
typedef struct Job Job;
typedef struct Chain Chain;
typedef struct ChainThread ChainThread;

typedef struct ChainOptions {
    const Job *job;
    const Config *config;

    /* {INDEX: mappings} as the source returns them, type wrappers included; NULL for a file. */
    const json_t *source_mappings;

    /* {INDEX: the major version of Elasticsearch that created it}, where that is known; or NULL. */
    const json_t *source_versions;

    /* Gives the stored script's `script` object as a new reference. NULL without a cluster. */
    int (*stored_script)(void *context, const char *id, json_t **ret_script, Error *error);
    void *context;

    /* For a file: calls `visit` with each document until it returns nonzero. NULL for a cluster. */
    int (*each_document)(void *context, int (*visit)(void *argument, const Hit *hit), void *argument,
                         Error *error);

    /* Where to note the plugin that is being prepared, so that a crash can be put down to it; or NULL. */
    Progress *progress;
} ChainOptions;

typedef struct ChainTraits {
    size_t steps;          /* the script and the transforms */
    bool changes_content;  /* a step may change `_source` */
    bool changes_identity; /* a step may change the id, index or type */
    bool changes_index;    /* a step, or a `dest.index` template over fields, may choose the index */
    bool deterministic;
    bool conceals;           /* a step hides values, so no source value, id or routing may be kept or shown */
    uint64_t fingerprint;    /* of the plugins' code, their parameters, stored scripts and keys */
    json_t *required_types;  /* {FIELD: TYPE} that every destination index must map */
    json_t *suggested_types; /* {FIELD: TYPE} for a destination that would guess the type */
} ChainTraits;

typedef struct StepCounts {
    int64_t changed;
    int64_t missed;
    int64_t failed;
} StepCounts;

/* Loads the plugins and prepares each step. Wrong parameters give -EINVAL. */
int chain_open(const ChainOptions *options, Chain **ret_chain, Error *error);
void chain_close(Chain *chain);
DEFINE_CLEANUP(Chain, chain_close)

const ChainTraits *chain_traits(const Chain *chain);
const char *chain_step_name(const Chain *chain, size_t step);

/* What the chain has learnt from documents and a resumed job must know too: which value each index name
 * stands for. Saving is safe while lanes run. */
json_t *chain_save(const Chain *chain);
void chain_restore(Chain *chain, const json_t *saved);

/* One per lane. While step i runs, *running_step is i + 1, and otherwise 0. A caller that does not
 * watch for hangs gives NULL, and leaves that to vigil_patrol. */
int chain_thread_open(Chain *chain, _Atomic uint32_t *running_step, ChainThread **ret_thread, Error *error);
void chain_thread_close(ChainThread *thread);
DEFINE_CLEANUP(ChainThread, chain_thread_close)

/* Sets a pending hit's `to`, `body`, `version` and `operation`, or ends it as a noop or a reject, and adds
 * to counts[step]. `to.id` stays absent if there is none. An error ends the job. */
int chain_apply(ChainThread *thread, Hit *hit, Arena *arena, StepCounts *counts, Error *error);

/* Where documents of this source index go unless a step says otherwise; absent if that depends on them. */
Slice chain_default_index(const Chain *chain, Slice source_index, Arena *arena);

/* Describes every plugin that could be loaded: name, version, file, summary and parameters. */
int chain_list_plugins(const Config *config, json_t **ret_plugins, Error *error);
