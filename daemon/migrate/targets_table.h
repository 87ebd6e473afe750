/* The inside of Targets, for the files that implement it. */
#pragma once

#include "migrate/targets.h"

typedef struct Entry {
    Target target; /* points into `record` */
    char *name;

    /* Held across requests about this target, so only hits that go to it wait. */
    pthread_mutex_t mutex;
    _Atomic bool ready; /* `target` is filled, and on record */
    bool misnamed;      /* the server refuses its name */
    bool sampled;       /* a document was held against its mapping */
    Survey survey;

    /* What the state keeps:
     *   created                          the job made it, or is about to
     *   shapes                           if from the sources: the hashes of the mappings that it covers
     *   deferred                         Blueprint.deferred
     *   index, uuid, type, data_stream   once it is ready, as also the rest
     *   vacant                           it was missing or empty, and had no alias
     *   count, shards, seq_nos           what it held */
    json_t *record;
    json_t *met; /* {SOURCE_INDEX: {TYPE: true}}: origins that its mapping is known to cover */
} Entry;

struct Targets {
    Migration *migration;

    pthread_mutex_t mutex; /* for the lists and the count; never held across a request */
    json_t *positions;     /* {NAME: its place in `entries`} */
    Entry **entries;
    size_t entry_count, entry_capacity;
    Entry **ready;
    size_t ready_count, ready_capacity;
    int64_t created;
    _Atomic bool loading;
    bool may_lag;

    pthread_mutex_t lore_mutex; /* for what is learnt once and serves every new index */
    json_t *templates;
    json_t *analysis;         /* of all sources together */
    json_t *refused_settings; /* those of the sources that the destination does not know */
};

/* targets.c */

/* Finds or adds the entry for a valid name. */
Entry *targets_entry(Targets *targets, Slice name);

/* Puts the entry's record into the next commit. */
int entry_save(Targets *targets, Entry *entry, Error *error);

/* Its record is complete and committed: hands it out from now on. */
void entry_publish(Targets *targets, Entry *entry);

/* targets_check.c */

/* Gives -EBADMSG, without quoting it, for a name that the server would not take even for an alias. */
int targets_check_name(const Targets *targets, Slice name, Slice source_index, Error *error);

/* Gives {NAME: origins} of the targets that do not depend on documents. */
int targets_foresee(Targets *targets, json_t **ret_foreseen, Error *error);

/* Surveys the entries of an array of names, unless that was done. */
int targets_survey(Targets *targets, const json_t *names, Error *error);

/* All that is asked of a surveyed target. It makes the blueprint of a missing one. */
int entry_check(Targets *targets, Entry *entry, const json_t *origins, Blueprint *ret_blueprint,
                Error *error);

/* Fails if `dest.max_indices` allows fewer. */
int targets_check_count(const Job *job, int64_t created, Error *error);

/* targets_create.c */

/* Creates a missing target, tuned where it may be. Returns 1, or 0 if somebody else was quicker. With `wait`
 * it returns once the shards have started. */
int entry_create(Targets *targets, Entry *entry, const json_t *origins, const Blueprint *blueprint, bool wait,
                 Error *error);

/* Adds to a copied index the fields of origins that it was not created for. */
int entry_extend(Targets *targets, Entry *entry, const json_t *origins, Error *error);

bool targets_may_tune(const Targets *targets);
int targets_templates(Targets *targets, const json_t **ret_templates, Error *error);

/* targets_establish.c */

/* Readies the targets of {NAME: origins}: checks, creates, measures, records and tunes them. */
int targets_establish(Targets *targets, const json_t *wanted, Error *error);
