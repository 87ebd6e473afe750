/* A job's durable state: one SQLite database in its folder. Changes gather in one open transaction until
 * state_commit(). Every function is thread-safe. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/json.h"

#define STATE_FILE "state.db"

typedef struct State State;

/* Creates the database if the folder has none. A NULL folder gives one that lasts until it is closed. */
int state_open(const char *folder, State **ret_state, Error *error);
void state_close(State *state);
DEFINE_CLEANUP(State, state_close)

/* Gives a new reference, or NULL for a key that was never put. */
int state_get(State *state, const char *key, json_t **ret_value, Error *error);

/* Gives an object of every entry whose key starts with `prefix`, by the rest of the key. */
int state_list(State *state, const char *prefix, json_t **ret_entries, Error *error);

/* A NULL value removes the key. */
int state_put(State *state, const char *key, const json_t *value, Error *error);

/* Makes everything since the last commit durable. */
int state_commit(State *state, Error *error);

/* state_put() and state_commit(), for a step that must be on record before it is taken. */
int state_record(State *state, const char *key, const json_t *value, Error *error);

/* Runs first in every commit, so that cursor and counters never lag behind the rows committed with them. */
typedef int (*StateFlush)(void *context, Error *error);
void state_set_flush(State *state, StateFlush flush, void *context);

/* Recursive. Hold it to keep a commit from falling between two changes. */
pthread_mutex_t *state_mutex(State *state);

/* Words the failure for a stored value that makes no sense. */
int state_damaged(const State *state, const char *cause, Error *error);
