/* The spool's directories. A job's folder moves between them by renaming. */
#pragma once

#include "job/report.h"

typedef enum Place {
    PLACE_ACTIVE,
    PLACE_DONE,
    PLACE_FAILED,
    PLACE_INCOMING, /* from here on they hold no job folders */
    PLACE_TMP,
    PLACE_COUNT,
} Place;

typedef struct Spool {
    char *path;
    int lock_fd;
} Spool;

/* Makes the directories that are missing, and keeps other daemons out. */
int spool_open(const char *path, Spool **ret_spool, Error *error);
void spool_close(Spool *spool);

/* Makes again the directories that somebody has removed. */
int spool_make_places(const Spool *spool, Error *error);

/* A NULL name gives the directory itself. */
char *spool_path(const Spool *spool, Place place, const char *name);

Place spool_place_for(JobState state);

/* Makes an empty folder in active/ for a job of this file name, with a suffix if its id is taken. */
int spool_claim_id(const Spool *spool, const char *file_name, char **ret_id, Error *error);

/* Durable, and never replaces anything. */
int spool_rename(const char *from, const char *to, Error *error);

int spool_remove(const Spool *spool, Place place, const char *id, Error *error);
