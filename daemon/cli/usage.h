/* The commands and options that reindexctl takes, and their help. */
#pragma once

#include "cli/options.h"

typedef enum Subject {
    SUBJECT_JOB,
    SUBJECT_ID, /* or --state */
    SUBJECT_OPTIONAL,
} Subject;

typedef struct Command {
    const char *name;
    const char *arguments;
    Subject subject;
    const char *options; /* the letters of those it takes, besides --config and --json */
    CommandRun run;
    const char *summary;
    const char *details;
} Command;

typedef struct Option {
    char letter;
    const char *name;
    const char *value; /* NULL for a switch */
    const char *summary;
} Option;

#define OPTION_COUNT 12
extern const Option usage_options[OPTION_COUNT];

/* Gives NULL for an unknown name. */
const Command *usage_find_command(const char *name);

bool usage_takes_option(const Command *command, char letter);

/* NULL prints the overview. */
void usage_print(const Command *command);
