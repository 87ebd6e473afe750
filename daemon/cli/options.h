/* reindexctl's command line. */
#pragma once

#include "job/job.h"

typedef struct Options {
    const char *command;
    const char *subject; /* the JOB or ID argument, or NULL */
    const char *rate;

    const char *config;
    const char *url;
    const char *state;
    const char *job;
    const char *name;
    bool json;
    bool fresh;
    bool wait;
    bool force;
    bool all;
} Options;

/* Returns an exit code, or a negative errno value with the Error filled. */
typedef int (*CommandRun)(const Options *options, Error *error);

/* Gives no function where the command line was answered already, as with --help. */
int options_parse(int argc, char **argv, Options *ret_options, CommandRun *ret_run, Error *error);

/* The configuration for work that this process does with its caller's rights. A NULL `directory` is the
 * working directory. */
int options_load_config(const Options *options, const char *directory, Config **ret_config, Error *error);

/* The path of the daemon's control socket. */
int options_find_socket(const Options *options, char **ret_path, Error *error);

/* A job file that the command line names; "-" is standard input. */
typedef struct JobText {
    const char *path; /* as it was given */
    const char *name;
    Buffer text;
    Job *job;
} JobText;

int job_text_read(const char *path, JobText *ret_job, Error *error);
void job_text_done(JobText *job);
