/* A job file, validated and with defaults applied. It never changes once read. A text that was not given is
 * NULL, and "raw" means JSON text on one line with its digits intact. docs/jobs.md has the keys. */
#pragma once

#include "job/config.h"

typedef enum Choice {
    CHOICE_UNSET,
    CHOICE_NO,
    CHOICE_YES,
} Choice;

typedef struct JobRemote {
    const char *host; /* NULL without `source.remote`; use job_source_cluster() rather than these */
    const char *username;
    const char *password;
    const char *api_key;
    HeaderList headers;
    int64_t socket_timeout_ms;
    int64_t connect_timeout_ms;
} JobRemote;

typedef struct JobSlice {
    int64_t id;
    int64_t max; /* 0 without `source.slice` */
    const char *field;
} JobSlice;

typedef struct JobSource {
    const char *file;    /* as written; NULL for a cluster */
    const char *cluster; /* NULL for a file or a remote */
    JobRemote remote;
    TextList indices;       /* comma lists are split */
    const char *expression; /* the same as one comma list */
    TextList types;

    const char *query;            /* raw object */
    const char *sort;             /* raw, as a search takes it */
    const char *runtime_mappings; /* raw object */
    const char *search;           /* raw object of the other search keys, such as min_score; or NULL */

    TextList includes; /* the `_source` filter; both are empty without one */
    TextList excludes;
    int64_t size; /* most documents in a batch; 0 for no ceiling */
    JobSlice slice;
} JobSource;

typedef enum OpType {
    OP_TYPE_INDEX,
    OP_TYPE_CREATE,
    OP_TYPE_UPDATE,
} OpType;

typedef enum VersionType {
    VERSION_TYPE_INTERNAL,
    VERSION_TYPE_EXTERNAL, /* also spelled external_gt */
    VERSION_TYPE_EXTERNAL_GTE,
} VersionType;

typedef enum RoutingMode {
    ROUTING_KEEP,
    ROUTING_DISCARD,
    ROUTING_SET,
} RoutingMode;

typedef enum CreateMode {
    CREATE_AUTO,
    CREATE_DYNAMIC,
    CREATE_EXPLICIT,
} CreateMode;

typedef struct JobCreate {
    CreateMode mode;
    bool from_source;     /* true unless the job says otherwise or reads a file */
    const char *mappings; /* raw object */
    const char *settings; /* raw object */
} JobCreate;

typedef struct JobDest {
    const char *file;    /* as written; NULL for a cluster */
    bool overwrite;      /* the file may replace one that exists */
    const char *cluster; /* NULL for a file */
    const char *index;   /* a name or a template; NULL only for a file, where hits then keep their own */
    unsigned index_line;
    const char *type;

    OpType op_type;
    bool upsert;
    VersionType version_type;
    RoutingMode routing;
    const char *routing_value; /* for ROUTING_SET, without the "=" */
    const char *pipeline;

    JobCreate create;
    int64_t max_indices;
    bool tune;
    bool prune;
} JobDest;

typedef struct JobStep {
    const char *name;       /* the plugin's: letters, digits, "_" and "-" */
    const char *parameters; /* raw object, or any other value as the plugin's shorthand */
    unsigned line;
    bool is_script; /* made from `script`: "painless" with {source or id, params} */
} JobStep;

typedef struct JobRetry {
    int64_t max; /* retries of one request */
    int64_t initial_ms;
    int64_t max_wait_ms;
} JobRetry;

/* What the job knowingly puts up with, where the checks before the first write would refuse. */
typedef struct JobAccept {
    bool partial_source;     /* the mapping prunes `_source` */
    bool restricted_account; /* the account sees only some documents or fields */
    bool lifecycle_policy;   /* a policy may act on an index during the job */
    bool low_disk;           /* the destination seems too small */
} JobAccept;

typedef struct JobCutover {
    TextList aliases; /* empty without `cutover` */
    bool manual;      /* `when` */
    Choice block_source;
    int64_t max_block_ms;
    bool allow_rejects;
    bool replace_index; /* an alias may take the name of a concrete index, which is cloned first */
} JobCutover;

typedef enum Conflicts {
    CONFLICTS_ABORT,
    CONFLICTS_PROCEED,
} Conflicts;

typedef enum Collisions {
    COLLISIONS_FAIL,
    COLLISIONS_OVERWRITE,
} Collisions;

typedef enum RejectsMode {
    REJECTS_UNSET, /* ids if the chain conceals, else documents */
    REJECTS_DOCUMENTS,
    REJECTS_IDS,
} RejectsMode;

typedef enum VerifyMode {
    VERIFY_COUNTS,
    VERIFY_FULL, /* also wherever there is a cutover */
    VERIFY_NONE,
} VerifyMode;

#define JOB_UNLIMITED (-1)

typedef struct Job {
    const char *name;
    const char *subject; /* what messages start with: job "NAME" */
    JobSource source;
    JobDest dest;
    JobStep *steps; /* the script, if there is one, and then the transforms */
    size_t step_count;

    Conflicts conflicts;
    int64_t max_docs;           /* 0 for all */
    int64_t slices;             /* most shards or slices read at once; 0 for no ceiling */
    double requests_per_second; /* documents a second, or JOB_UNLIMITED */
    bool refresh;
    bool require_alias;
    int64_t timeout_ms;                 /* the server's wait within each bulk request */
    int64_t scroll_ms;                  /* how long a search context is kept alive */
    const char *wait_for_active_shards; /* digits or "all"; NULL for the index's own setting */

    int64_t max_failures; /* or JOB_UNLIMITED */
    RejectsMode rejects;
    Collisions collisions;
    JobRetry retry;
    VerifyMode verify;
    bool follow;
    JobCutover cutover;
    JobAccept accept;

    /* Covers what chooses, shapes and places documents, and nothing that may change before a resume. */
    uint64_t fingerprint;
    const char *redacted; /* for job.json: plain JSON with the secrets blanked, ending in a line break */
    bool has_secrets;

    Arena arena;
} Job;

/* Gives -EINVAL for a bad job, with the line and the cause, and -ENODATA for one that is empty or breaks
 * off, as a file does while it is being copied. `name` is for messages. */
int job_parse(Slice text, const char *name, Job **ret_job, Error *error);
void job_free(Job *job);
DEFINE_CLEANUP(Job, job_free)

/* Gives -EINVAL unless the configuration has the job's clusters and allows its remote, files and scripts. */
int job_check(const Job *job, const Config *config, Error *error);

/* For a side that is no file. The result borrows from the job and the configuration. */
int job_source_cluster(const Job *job, const Config *config, ClusterConfig *ret_cluster, Error *error);
int job_dest_cluster(const Job *job, const Config *config, ClusterConfig *ret_cluster, Error *error);

/* A file that a job names. Its links are resolved, and what becomes of the path later does not matter. */
typedef struct JobFile {
    int folder;       /* use it with openat() and O_NOFOLLOW, renameat() and the like */
    const char *name; /* within the folder */
    char *path;       /* absolute */
} JobFile;

/* Opens the folder of a file that need not exist yet. Outside `file_roots` it gives -EINVAL. */
int job_file_open(const Config *config, const char *path, JobFile *ret_file, Error *error);
void job_file_done(JobFile *file);

static inline bool job_has_cutover(const Job *job) {
    return job->cutover.aliases.count > 0;
}

/* It copies only a share of what its query matches. */
static inline bool job_is_partial(const Job *job) {
    return job->max_docs > 0 || job->source.slice.max > 0;
}
