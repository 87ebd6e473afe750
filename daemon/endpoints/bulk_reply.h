/* Reading the reply to a `_bulk` request, and what each item's result means. */
#pragma once

#include "cluster/server_error.h"
#include "document/hit.h"

/* All that bulk_reply_parse() and the measuring of the link read. Less to print is less for the server. */
#define BULK_FILTER_PATH "took,items.*.status,items.*.error"

typedef struct BulkResult {
    int status;
    const ServerError *error; /* NULL if it succeeded: deleting what is missing gives 404 without one */
} BulkResult;

/* Fails unless the reply holds exactly `count` results. They lie in the reply and the arena. */
int bulk_reply_parse(Slice reply, Arena *arena, BulkResult *ret_results, size_t count);

typedef enum Verdict {
    VERDICT_DONE,
    VERDICT_CONFLICT,
    VERDICT_REJECT,    /* the document's fault */
    VERDICT_FATAL,     /* no document would fare better */
    VERDICT_BUSY,      /* not applied; try again */
    VERDICT_DISK_FULL, /* the same, for as long as it takes */
    VERDICT_UNKNOWN,   /* perhaps applied; try again */
} Verdict;

Verdict bulk_result_verdict(const BulkResult *result);

/* For a result with an error. The server's text may quote the document, so it goes only into `detail`. */
Failure bulk_result_failure(const BulkResult *result, Arena *arena);
