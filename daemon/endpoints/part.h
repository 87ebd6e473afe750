/* One part of a cluster source: a shard, or all that one scroll must cover. cluster_source.c decides which
 * lane does what; the functions here do it. */
#pragma once

#include "cluster/indices.h"
#include "endpoints/cluster_source.h"
#include "endpoints/scroll.h"
#include "endpoints/snapshot.h"

typedef enum PartStatus {
    PART_WAITING,
    PART_BUSY, /* a lane is opening or closing it, and has it to itself but for the cursor */
    PART_OPEN,
    PART_DONE,
} PartStatus;

/* What the shard said of itself just before its index was refreshed. */
typedef struct Survey {
    int64_t taken_ms;   /* 0 if there is none */
    int64_t checkpoint; /* the global one; POSITION_UNKNOWN if the account may not ask or refresh */
    int64_t highest;
    int64_t documents; /* nested ones included */
    int64_t deleted;
    size_t document_bytes; /* on disk, on average; 0 if unknown */
} Survey;

typedef struct Sweep {
    bool pays; /* and so the whole snapshot is read in this way */
    size_t full_page;
    int64_t leftover_end; /* below this lie the positions that an earlier snapshot may have swept */

    Range band;             /* of positions; empty between bands */
    RangeSet unclaimed;     /* of ordinals */
    int64_t documents_left; /* to claim in the band, by estimate */
    double stride;          /* ordinals for each wanted document, lately */
} Sweep;

typedef struct Part {
    uint32_t number;
    const IndexInfo *index; /* NULL for a scroll over several */
    Search search;
    Survey survey; /* under the source's survey_mutex */

    PartStatus status;
    Cursor cursor;
    bool unsaved;
    int64_t resent_end;      /* what earlier workers handed out */
    int64_t loaded_quiet_at; /* the cursor's, unless it owes something */

    /* The open snapshot or scroll. */
    Scroll scroll;
    bool repeats;  /* the scroll is not the first */
    RangeSet owed; /* the cursor when the snapshot was opened */
    RangeSet unclaimed;
    RangeSet crowded; /* positions that more than a page of documents share, as after `_shrink` */
    Sweep sweep;
    int64_t expected; /* documents in `owed` */
    int64_t delivered;
    int64_t furthest; /* the most that any scroll delivered */
    int64_t quiet_at;
    unsigned reading;
    unsigned unsettled;
    Error *trouble; /* why it must be opened again, or NULL */
    Backoff backoff;
    int shortfalls;

    size_t page;    /* documents that make a batch */
    size_t widest;  /* the most that the index or the job allows */
    double density; /* documents per position */
    bool huge;      /* a single document may be past the usual cap on a page */
} Part;

typedef struct ClusterSource {
    Source source;
    ClusterSourceOptions options;
    Arena arena;
    Part *parts;
    size_t part_count;
    State *marks; /* holds what was swept: the job's state, or a temporary one */

    pthread_mutex_t survey_mutex;
    pthread_mutex_t mutex; /* taken after the state's, never before */
    pthread_cond_t changed;
    size_t first_unfinished;
    size_t next_waiting;
    size_t last_served;
    unsigned open;
    unsigned most_open;
    unsigned reading;
    unsigned most_reading;
    bool huge_in_hand;
    uint64_t sequence;
    int64_t count_due_ms; /* when to ask how many documents there are; 0 for never */
    _Atomic int64_t expected;
} ClusterSource;

/* A page that a lane has been given to fetch. */
typedef struct Claim {
    Part *part;
    const char *context;
    Range band;          /* empty unless it is a page of a sweep */
    Range window;        /* of positions, or in a sweep of ordinals */
    Range covered;       /* what the page turned out to hold in full */
    int64_t trusted_end; /* the cursor's */
    size_t page;
    size_t size;
    bool huge;
} Claim;

static inline bool part_is_deleted(const Part *part) {
    return part->index && part->index->deleted;
}

/* Divides the source into parts, the same way every time, and loads their cursors. */
int parts_make(ClusterSource *source, Error *error);
void parts_free(ClusterSource *source);

/* Reads the shard's global checkpoint, then refreshes its index. */
int part_survey(ClusterSource *source, Part *part, Survey *ret_survey, Error *error);

/* For a PART_BUSY part, without the mutex. Each returns the part's next status. */
int part_open(ClusterSource *source, Part *part, Error *error);
int part_close(ClusterSource *source, Part *part, Error *error);

/* Closes the search context, if there is one. */
void part_release(ClusterSource *source, Part *part);

/* How many documents of this size make a page. */
size_t part_full_page(size_t document_bytes);

/* With the mutex. */
bool part_has_page(const Part *part);
bool part_is_spent(const Part *part);
Claim *part_claim(Part *part, Batch *batch);
void part_note_trouble(Part *part, const Error *error);

void sweep_prepare(const ClusterSource *source, Part *part, const Survey *survey);
bool sweep_is_under_way(const Sweep *sweep);
void sweep_claim(Part *part, Claim *claim, size_t ceiling);
void sweep_account(Part *part, const Claim *claim, Batch *batch);
Range sweep_end_band(Part *part); /* if all of it is settled, and gives it */

static inline bool claim_sweeps(const Claim *claim) {
    return claim->band.start < claim->band.end;
}

/* Without it. A page that must be fetched again in some other way leaves the batch empty. */
int part_fetch(ClusterSource *source, Claim *claim, Batch *batch, Error *error);
