/* Reports as people read them. */
#pragma once

#include "base/json.h"

/* One job, in the manner of `systemctl status`. Its error is left out where the caller prints that. */
void show_report(const json_t *report, bool with_error);

/* The table of jobs, from the daemon's {jobs, left_out}. */
void show_jobs(const json_t *listing);

/* Prints the report of a job that has come to rest, and gives the exit code that `outcome` holds. */
int show_outcome(const json_t *report, const json_t *outcome, bool as_json);

/* Appends an array of strings, separated by commas. */
void show_join(Buffer *text, const json_t *names);
