/* What a configuration draws on: its options, files and the environment. Each is noted in the snapshot as it
 * is read, so that a worker can build the same configuration from the snapshot alone. */
#pragma once

#include "job/reader.h"

/* The reader's context. */
typedef struct ConfigInputs {
    Config *config;
    bool replaying;     /* the snapshot is complete, and nothing else may be consulted */
    const char *folder; /* where the configuration's relative paths start */
    bool without_secrets;
} ConfigInputs;

/* Notes `value`, or when replaying ignores it and gives what was noted. NULL stays NULL. */
const char *inputs_option(ConfigInputs *inputs, const char *name, const char *value);

int inputs_file(ConfigInputs *inputs, const char *path, Slice *ret_contents, Error *error);

/* Reader.expand: replaces ${NAME}. */
int inputs_expand(Reader *reader, Slice raw, Slice *text);

KeyRead read_path;         /* const char *, made absolute */
KeyRead read_paths;        /* TextList of the same */
KeyRead read_secret_bytes; /* Slice, from a string, {"file": PATH} or {"credential": NAME} */
KeyRead read_secret_text;  /* const char *, from the same */
