/* reindexctl's commands. Each is a CommandRun. */
#pragma once

#include "cli/options.h"

int command_run(const Options *options, Error *error);
int command_plan(const Options *options, Error *error);
int command_plugins(const Options *options, Error *error);
int command_submit(const Options *options, Error *error);
int command_status(const Options *options, Error *error);
int command_watch(const Options *options, Error *error);

/* pause, resume, cancel, rethrottle, replay, verify, cutover and rollback */
int command_steer(const Options *options, Error *error);
