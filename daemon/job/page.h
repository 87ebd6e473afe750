/* The file that holds a job's Progress, mapped by its worker, its supervisor and whoever asks about it. */
#pragma once

#include "base/error.h"
#include "job/progress.h"

#define PAGE_FILE "progress"

typedef struct Page {
    uint64_t signature; /* names the layout; a page with another is cleared */

    /* Written by the supervisor. */
    _Atomic int worker_pid; /* 0 between workers */
    _Atomic int64_t restarts;

    /* Written by the worker's monitor. */
    _Atomic int64_t elapsed_ms;
    _Atomic double documents_per_second; /* over the last few seconds */
    _Atomic int bottleneck;              /* 1 + a Stage, or 0 */
    _Atomic bool followed;               /* the job has reached its follow phase */

    Progress progress;
} Page;

/* Maps the folder's page. With `ret_blank`, a missing or foreign one not in use is made anew. */
int page_open(const char *folder, Page **ret_page, bool *ret_blank, Error *error);
void page_close(Page *page);
DEFINE_CLEANUP(Page, page_close)

/* Whether a supervisor holds the lock on the page's file through another descriptor than this. */
bool page_is_locked(int fd);

/* For a job that starts over. */
void page_clear(Page *page);

/* Makes a demand outlast a power cut. */
void page_sync(Page *page);
