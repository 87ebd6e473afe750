#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "cli/usage.h"
#include "supervise/steer.h"

typedef struct Parsed {
    char letters[OPTION_COUNT + 1]; /* of the options given */
    const char *words[4];
    size_t word_count;
} Parsed;

static void set_option(Options *options, int letter, const char *value) {
    options->config = letter == 'c' ? value : options->config;
    options->url = letter == 'u' ? value : options->url;
    options->state = letter == 's' ? value : options->state;
    options->job = letter == 'J' ? value : options->job;
    options->name = letter == 'n' ? value : options->name;
    options->json |= letter == 'j';
    options->fresh |= letter == 'F';
    options->wait |= letter == 'w';
    options->force |= letter == 'f';
    options->all |= letter == 'a';
}

static void add_word(Parsed *parsed, const char *word) {
    if (parsed->word_count < ELEMENTSOF(parsed->words))
        parsed->words[parsed->word_count++] = word;
}

/* What follows "=" is left out, as it may be a URL with a password. */
static int refuse_option(const char *argument, bool lacks_value, Error *error) {
    int size = (int)strcspn(argument, "=");
    if (lacks_value)
        return error_set(error, -EINVAL, "%.*s needs a value", size, argument);
    if (optopt != 0 && argument[1] == '-')
        return error_set(error, -EINVAL, "%.*s takes no value", size, argument);
    return error_set(error, -EINVAL, "unknown option \"%.*s\"", size, argument);
}

static int read_arguments(int argc, char **argv, Options *options, Parsed *parsed, Error *error) {
    struct option table[OPTION_COUNT + 1] = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        table[i] = (struct option){usage_options[i].name, usage_options[i].value != NULL, NULL,
                                   usage_options[i].letter};

    /* "-1" is rethrottle's word for unlimited. */
    for (int letter, at = 1; (letter = getopt_long(argc, argv, "-:hc:1", table, NULL)) >= 0; at = optind) {
        if (letter == ':' || letter == '?')
            return refuse_option(argv[at], letter == ':', error);
        if (letter == 1 || letter == '1')
            add_word(parsed, argv[at]);
        else if (!strchr(parsed->letters, letter))
            parsed->letters[strlen(parsed->letters)] = (char)letter;
        set_option(options, letter, optarg);
    }
    while (optind < argc)
        add_word(parsed, argv[optind++]);
    return 0;
}

static int assign_words(const Command *command, const Parsed *parsed, Options *options, Error *error) {
    for (const Option *option = usage_options; option < usage_options + OPTION_COUNT; option++)
        if (strchr(parsed->letters, option->letter) && !usage_takes_option(command, option->letter))
            return error_set(error, -EINVAL, "\"%s\" does not take --%s", command->name, option->name);

    size_t next = 1;
    bool by_folder = options->state && command->subject != SUBJECT_JOB;
    if (!by_folder && next < parsed->word_count)
        options->subject = parsed->words[next++];
    if (!options->subject && !by_folder && command->subject != SUBJECT_OPTIONAL)
        return error_set(error, -EINVAL, "\"%s\" needs %s", command->name,
                         command->subject == SUBJECT_JOB ? "a job file" : "a job's id, or --state DIR");
    if (strstr(command->arguments, "RATE")) {
        if (next == parsed->word_count)
            return error_set(error, -EINVAL, "\"%s\" needs a rate", command->name);
        options->rate = parsed->words[next++];
    }
    if (next < parsed->word_count)
        return error_set(error, -EINVAL, "too many arguments for \"%s\"%s", command->name,
                         by_folder ? ": --state takes the place of the id" : "");
    if (options->url && command->subject == SUBJECT_ID && !by_folder)
        return error_set(error, -EINVAL,
                         "--url goes with --state: the daemon's clusters are in its configuration");
    return 0;
}

int options_parse(int argc, char **argv, Options *ret_options, CommandRun *ret_run, Error *error) {
    Parsed parsed = {0};
    if (read_arguments(argc, argv, ret_options, &parsed, error) < 0)
        return error_hint(error, "See \"reindexctl --help\".");
    if (strchr(parsed.letters, 'V')) {
        puts("reindexctl " REINDEXD_VERSION);
        return 0;
    }

    bool help_word = parsed.word_count > 0 && strcmp(parsed.words[0], "help") == 0;
    bool help = help_word || strchr(parsed.letters, 'h');
    const char *name = parsed.words[help_word ? 1 : 0];
    const Command *command = name ? usage_find_command(name) : NULL;
    if (help && (command || !name)) {
        usage_print(command);
        return 0;
    }
    if (!command) {
        error_format(error, -EINVAL, name ? "unknown command \"%s\"" : "no command was given", name);
        return error_hint(error, "\"reindexctl --help\" lists the commands.");
    }

    ret_options->command = command->name;
    if (assign_words(command, &parsed, ret_options, error) < 0)
        return error_hint(error, "See \"reindexctl %s --help\".", command->name);
    *ret_run = command->run;
    return 0;
}

static const char *config_path(const Options *options) {
    const char *from_environment = getenv("REINDEXD_CONFIG");
    if (options->config)
        return options->config;
    if (from_environment && from_environment[0])
        return from_environment;
    /* Who names a cluster wants none of the service's, nor to be asked for the service's secrets. */
    return !options->url && access(CONFIG_DEFAULT_PATH, R_OK) == 0 ? CONFIG_DEFAULT_PATH : NULL;
}

int options_load_config(const Options *options, const char *directory, Config **ret_config, Error *error) {
    ConfigOptions wanted = {
        .path = config_path(options),
        .url = options->url,
        .caller_rights = true,
        .directory = directory,
        .without_secrets = strcmp(options->command, "plugins") == 0,
    };
    return config_load(&wanted, ret_config, error);
}

int options_find_socket(const Options *options, char **ret_path, Error *error) {
    _cleanup_(config_freep) Config *config = NULL;
    int r =
        config_load(&(ConfigOptions){.path = config_path(options), .without_secrets = true}, &config, error);
    if (r == 0)
        *ret_path = xstrdup(config->socket);
    return r;
}

int job_text_read(const char *path, JobText *ret_job, Error *error) {
    bool piped = strcmp(path, "-") == 0;
    ret_job->path = path;
    ret_job->name = piped ? "stdin" : path;
    int r = piped ? file_read_fd(STDIN_FILENO, ret_job->name, LIMIT_JOB_SIZE, &ret_job->text, error)
                  : file_read(path, LIMIT_JOB_SIZE, &ret_job->text, error);
    if (r < 0) {
        error->code = -EINVAL;
        return error_hint(error, "Name a job file: a _reindex request body, saved as JSON.");
    }
    return steer_parse_job(buffer_slice(&ret_job->text), ret_job->name, &ret_job->job, error);
}

void job_text_done(JobText *job) {
    buffer_done(&job->text);
    job_free(job->job);
}
