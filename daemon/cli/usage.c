#include "cli/usage.h"

#include <stdio.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/terminal.h"

const Option usage_options[OPTION_COUNT] = {
    {'c', "config", "FILE", "The configuration (default: " CONFIG_DEFAULT_PATH ")"},
    {'j', "json", NULL, "Print JSON"},
    {'u', "url", "URL", "The default cluster: http[s]://[USER:PASSWORD@]HOST:PORT"},
    {'s', "state", "DIR", "The folder of a job that runs in the foreground"},
    {'F', "fresh", NULL, "Forget an earlier attempt and start from the beginning"},
    {'w', "wait", NULL, "Wait for the job to end, and exit as it does"},
    {'n', "name", "ID", "The job's id (default: the file's name)"},
    {'J', "job", "FILE", "Use this job file instead of the stored one"},
    {'f', "force", NULL, "Roll back even if the destination has taken new writes"},
    {'a', "all", NULL, "List every finished job, not only the latest"},
    {'h', "help", NULL, "Show help, for one command if it is named"},
    {'V', "version", NULL, "Show the version"},
};

static const Command commands[] = {
    {"run", "JOB", SUBJECT_JOB, "usF", command_run, "Run a job in the foreground, with no daemon",
     "The same command again resumes an unfinished job. JOB may be - for standard input.\n\n"
     "  reindexctl run products.json --url http://localhost:9200\n"
     "  reindexctl run products.json --state ./products.state --json\n"},
    {"plan", "JOB", SUBJECT_JOB, "u", command_plan, "Check a job and show what it would do; change nothing",
     "It shows sample documents before and after the transforms.\n\n"
     "  reindexctl plan products.json --url http://localhost:9200\n"},
    {"submit", "JOB", SUBJECT_JOB, "wn", command_submit, "Hand a job to the daemon",
     "The job is checked first, and a bad one is not queued.\n\n"
     "  reindexctl submit products.json --wait\n"},
    {"status", "[ID]", SUBJECT_OPTIONAL, "sa", command_status, "List the jobs, or show one",
     "  reindexctl status\n"
     "  reindexctl status products --json\n"},
    {"watch", "ID", SUBJECT_ID, "s", command_watch, "Show a job's progress until it ends",
     "It exits as the job does. Interrupting it leaves the job running.\n\n"
     "  reindexctl watch products\n"},
    {"pause", "ID", SUBJECT_ID, "su", command_steer, "Checkpoint a job and stop it until it is resumed",
     "A paused job frees its place among max_jobs, and stays paused across restarts.\n\n"
     "  reindexctl pause products\n"},
    {"resume", "ID", SUBJECT_ID, "suwJ", command_steer, "Continue a paused, failed or cancelled job",
     "With --job, limits such as max_failures may change, but not what is copied.\n\n"
     "  reindexctl resume products --wait\n"
     "  reindexctl resume products --job products-tolerant.json\n"},
    {"cancel", "ID", SUBJECT_ID, "su", command_steer, "Stop a job, restoring settings and lifting blocks",
     "What was written stays written.\n\n"
     "  reindexctl cancel products\n"},
    {"rethrottle", "ID RATE", SUBJECT_ID, "s", command_steer, "Set a job's documents a second",
     "RATE is a number above 0, or -1 or \"unlimited\".\n\n"
     "  reindexctl rethrottle products 2000\n"},
    {"replay", "ID", SUBJECT_ID, "suJ", command_steer, "Read the rejected documents again and retry them",
     "Mend the cause first: the documents, the mapping, or the job's transforms.\n\n"
     "  reindexctl replay products\n"
     "  reindexctl replay products --job products-mended.json\n"},
    {"verify", "ID", SUBJECT_ID, "suJ", command_steer, "Compare a finished job's destination with its source",
     "  reindexctl verify products\n"},
    {"cutover", "ID", SUBJECT_ID, "suJ", command_steer, "Switch the job's aliases to the destination",
     "It waits until they have moved. A job that is copying switches when it is ready.\n\n"
     "  reindexctl cutover products\n"},
    {"rollback", "ID", SUBJECT_ID, "suJf", command_steer, "Switch the aliases back and unblock the source",
     "Writes that the destination took since the cutover are not copied back.\n\n"
     "  reindexctl rollback products\n"},
    {"plugins", "[NAME]", SUBJECT_OPTIONAL, "", command_plugins, "List the transforms and their parameters",
     "  reindexctl plugins price_split\n"},
};

const Command *usage_find_command(const char *name) {
    for (size_t i = 0; i < ELEMENTSOF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

bool usage_takes_option(const Command *command, char letter) {
    return strchr("cjh", letter) || strchr(command->options, letter);
}

static void print_options(const Command *command) {
    terminal_print(STYLE_BOLD, "\nOptions:\n");
    for (const Option *option = usage_options; option < usage_options + OPTION_COUNT; option++) {
        _cleanup_free_ char *form = xasprintf("--%s %s", option->name, option->value ? option->value : "");
        if (!command || usage_takes_option(command, option->letter))
            printf("  %-20s%s\n", form, option->summary);
    }
}

void usage_print(const Command *command) {
    if (command) {
        printf("reindexctl %s %s [OPTIONS]\n\n%s.\n", command->name, command->arguments, command->summary);
        printf("%s%s", command->details[0] == ' ' ? "\n" : "", command->details);
        print_options(command);
        return;
    }

    puts("reindexctl COMMAND [OPTIONS]\n\n"
         "Run and steer jobs that copy and reshape Elasticsearch or OpenSearch data.");
    terminal_print(STYLE_BOLD, "\nCommands:\n");
    for (size_t i = 0; i < ELEMENTSOF(commands); i++) {
        _cleanup_free_ char *form = xasprintf("%s %s", commands[i].name, commands[i].arguments);
        printf("  %-20s%s\n", form, commands[i].summary);
    }
    print_options(NULL);
    terminal_print(STYLE_BOLD, "\nExamples:\n");
    puts("  reindexctl plan products.json --url http://localhost:9200\n"
         "  reindexctl run products.json --url http://localhost:9200\n"
         "  reindexctl submit products.json && reindexctl watch products\n\n"
         "For a job of \"reindexctl run\", give --state DIR in place of ID.\n"
         "Exit codes: 0 completed, 1 failed or cancelled, 2 bad job or usage,\n"
         "3 completed with rejects.");
}
