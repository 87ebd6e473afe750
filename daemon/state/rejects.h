/* The documents that are rejected and not yet mended, one row each. Callers hold state_mutex() and check
 * db_status(). */
#pragma once

#include "document/key.h"
#include "state/state.h"

#define REJECTS_FILE "rejects.ndjson"

/* How much of a document may be kept or shown. */
typedef enum Disclosure {
    DISCLOSE_DOCUMENT,
    DISCLOSE_ADDRESS,
    DISCLOSE_ID,       /* the routing may be a masked value */
    DISCLOSE_POSITION, /* so may the id */
} Disclosure;

typedef enum RejectOrigin {
    REJECT_ABSENT,
    REJECT_IN_COPY,
    REJECT_IN_CHANGES,
} RejectOrigin;

void rejects_add(State *state, DocumentKey key, const Hit *hit, RejectOrigin origin, Disclosure disclosure);
RejectOrigin rejects_find(State *state, DocumentKey key);
void rejects_remove(State *state, DocumentKey key);

/* Rejects are numbered as they are added. */
int64_t rejects_last(State *state);

typedef struct RejectList {
    DocumentKey *keys;
    size_t count;
    json_t *ids;   /* their ids, or NULL if one is not on record */
    int64_t after; /* the last one's number */
} RejectList;

/* The next rejects after `list->after`, up to the number `last`: `limit` of them if they have ids. */
void rejects_list(State *state, int64_t last, size_t limit, RejectList *list);
void reject_list_done(RejectList *list);

/* Appends the first few to a report's `failures`. */
void rejects_describe(State *state, size_t limit, json_t *failures);

int rejects_export(State *state, const char *folder, Error *error);

/* One entry of a report's `failures`, shaped as `_reindex` shapes them. */
json_t *failure_to_json(const Hit *hit, Disclosure disclosure);

/* Appends words for a message, such as `document "7" in index "old"`. */
void describe_document(Buffer *text, const Hit *hit, Disclosure disclosure, bool from_file);

/* The same for an entry of `failures`, with its reason. */
void describe_failure(Buffer *text, const json_t *failure, bool from_file);
