/* The keys of a job file: what each accepts by itself. job_rules.c has what they must satisfy together. */
#pragma once

#include "job/job.h"
#include "job/reader.h"

/* The reader's context. */
typedef struct JobDraft {
    Job *job;
    JobStep script;
    Buffer search;  /* members for `source.search` */
    Slice *secrets; /* values in the reader's text, in order */
    size_t secret_count;
    size_t secret_capacity;
} JobDraft;

#define JOB_REDACTED "\"[redacted]\""

/* Describes a Job. */
extern const Key job_keys[];

/* Checks the keys against each other, and applies the defaults that depend on other keys. */
int job_apply_rules(Reader *reader, Job *job);
