/* Reads one job from each line of standard input and prints "ok" or why it is refused. With an argument it
 * prints the path of every key that a job may have. */
#include <stdio.h>

#include "base/memory.h"
#include "job/job_keys.h"

static void print_keys(const Key *keys, const char *prefix) {
    for (const Key *key = keys; key->name; key++) {
        if (key->read == read_refused)
            continue;
        printf("%s%s\n", prefix, key->name);
        _cleanup_free_ char *inner = xasprintf("%s%s.", prefix, key->name);
        if (key->members)
            print_keys(key->members, inner);
    }
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        print_keys(job_keys, "");
        return 0;
    }
    _cleanup_free_ char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        Error error;
        _cleanup_(job_freep) Job *job = NULL;
        puts(job_parse(slice_of(line), "line", &job, &error) == 0 ? "ok" : error.message);
    }
    return 0;
}
