/* reindexctl: runs a job in the foreground, or talks to the daemon. */
#include "base/log.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "job/report.h"

int main(int argc, char **argv) {
    log_open(&(LogOptions){.identifier = "reindexctl", .foreground = true});

    Options options = {0};
    CommandRun run = NULL;
    Error error = {0};
    int r = options_parse(argc, argv, &options, &run, &error);
    if (run)
        r = run(&options, &error);
    if (r >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        r = error_from_errno(&error, "could not write to standard output: %m");
    if (r >= 0)
        return r;

    if (options.json) {
        json_auto_t *outcome = json_object();
        report_set_outcome(outcome, report_exit_code_for(&error), &error);
        terminal_print_json(outcome);
    }
    terminal_print_error(&error);
    return (int)report_exit_code_for(&error);
}
