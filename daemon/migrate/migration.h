/* One job in one worker: what its phases share, and the things that a worker can be asked to do. */
#pragma once

#include "endpoints/cluster_source.h"
#include "host/chain.h"
#include "job/config.h"
#include "job/progress.h"
#include "pipeline/endpoint.h"
#include "state/ledger.h"

typedef struct Books Books;
typedef struct Cluster Cluster;
typedef struct IndexList IndexList;
typedef struct Targets Targets;

/* What a job has on record as done. */
#define MILESTONE_LEDGER "ledger" /* it keeps one */
#define MILESTONE_STARTED "started"
#define MILESTONE_COPIED "copied"
#define MILESTONE_CROWDED_OUT "crowded_out" /* max_docs left no room for some rejects */
#define MILESTONE_VERIFIED "verified"

/* The state's key for LedgerRules.generation. */
#define GENERATION_KEY "generation"

typedef struct Migration {
    const Job *job;
    const Config *config;
    const char *folder; /* NULL for a plan, which stores nothing */
    Progress *progress;
    State *state;
    bool resumed; /* an earlier worker got past the checks */
    bool brief;   /* the checks found so little to copy that it is over in moments */

    ClusterConfig source_config;
    ClusterConfig dest_config;
    Cluster *source_cluster; /* NULL for a file */
    Cluster *dest_cluster;   /* NULL for a file */
    IndexList *sources;      /* the concrete source indices; NULL for a file */
    json_t *source_mappings; /* {INDEX: mappings} */
    Chain *chain;
    Targets *targets; /* NULL for a file */
    Ledger *ledger;   /* NULL where none is needed */
    Books *books;

    json_t *milestones;
    json_t *details; /* the report's keys beyond the counters */
} Migration;

/* Opens the state and puts the checkpoint's counters into `progress`. It sends no request. */
int migration_open(const Job *job, const Config *config, const char *folder, Progress *progress,
                   Migration **ret_migration, Error *error);
void migration_close(Migration *migration);
DEFINE_CLEANUP(Migration, migration_close)

/* Runs the job from where it stands to its end. However that goes, tuning and a write block are undone and
 * the checkpoint and rejects.ndjson are current. -ECANCELED means that it stopped on request. */
int migration_run(Migration *migration, Error *error);

/* Only undoes tuning and a write block, for a job that will not be run again soon. */
int migration_undo(Migration *migration, Error *error);

/* Reads the rejected documents again and retries them. The job may differ from the one that rejected them. */
int migration_replay(Migration *migration, Error *error);

/* The last steps, for a job whose copy is finished. */
int migration_verify(Migration *migration, Error *error);
int migration_cutover(Migration *migration, Error *error);
int migration_rollback(Migration *migration, bool force, Error *error);

/* Changes nothing. Gives as much of the plan as it could make, also when it fails. */
int migration_plan(Migration *migration, json_t **ret_plan, Error *error);

/* A new reference to the report's `failures`, `transforms`, `verify`, `cutover`, `notes` and the like. */
json_t *migration_details(Migration *migration);

/* For the phases. */

bool migration_reached(const Migration *migration, const char *milestone);
int migration_reach(Migration *migration, const char *milestone, Error *error);

/* Opens the clusters and no more, once. */
int migration_open_clusters(Migration *migration, Error *error);

/* Reaches both sides and opens the chain, once. It writes nothing to either side. */
int migration_connect(Migration *migration, Error *error);

/* A NULL state reads from the start. */
ClusterSourceOptions migration_source_options(Migration *migration, State *state);
int migration_open_source(Migration *migration, State *state, Source **ret_source, Error *error);
int migration_open_sink(Migration *migration, Sink **ret_sink, Error *error);

/* Sets a key of the report, and keeps it across a restart. Takes the reference. */
int migration_report(Migration *migration, const char *key, json_t *value, Error *error);

/* Tells the operator, in the log and in the report's `notes`, of something that is no failure. */
_printf_(2, 3) void migration_note(Migration *migration, const char *format, ...);
