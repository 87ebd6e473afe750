/* The commands that act on a job, the same through the daemon and on a foreground job's folder. */
#pragma once

#include "supervise/folder.h"

typedef struct Steering {
    const char *command; /* pause, resume, cancel, rethrottle, replay, verify, cutover or rollback */
    double rate;         /* for rethrottle */
    bool force;          /* for rollback */
    Slice job;           /* optional: replaces the job for resume, and stands in for it in the later tasks */
    const char *job_name;

    uid_t user;
    const char *via;
} Steering;

/* A new {by, uid, via, at}: who did something, how and when. */
json_t *steer_identity(uid_t user, const char *via);

/* Parses a job's text as it was handed in, where one that breaks off is simply invalid. */
int steer_parse_job(Slice text, const char *name, Job **ret_job, Error *error);

/* Gives -EINVAL for an unknown command or an impossible rate. The next two rely on it. */
int steer_check(const Steering *steering, Error *error);

/* For a job that has a supervisor. It changes the page, and the report in memory only. */
int steer_supervised(Folder *folder, const Steering *steering, Error *error);

/* For a job that has none. It saves the report, and leaves it `queued` if a supervisor is to go on. */
int steer_resting(Folder *folder, const Steering *steering, Error *error);

/* Makes the job wait for a supervisor, without saving the report. */
void steer_requeue(Folder *folder, Demand demand);
