/* Between the host's JSON and a script's values: ctx, params, and the way back. */
#pragma once

#include "runtime/map.h"

/* A map that stands for the present document. */
Value document_context(Runtime *rt);

/* Gives the host what the script did to ctx, and sets run.edited if that was anything. */
void document_commit(Runtime *rt, Value context);

/* Reads a JSON object whole, for all threads to share. NULL gives an empty map. */
Value document_params(Runtime *rt, RxValue *params);

/* For lazy lists and maps. */
void document_read_list(Runtime *rt, List *list);
bool document_member(Runtime *rt, const Map *map, Value key, Value *ret_value);
bool document_next_member(Runtime *rt, const Map *map, RxEntry *member, Value *ret_key, Value *ret_value);

/* For context.c. */
Value document_load(Runtime *rt, RxValue *json);
RxValue *document_store(Runtime *rt, Value value);
bool context_member(Runtime *rt, Value key, Value *ret_value);
bool context_next_member(Runtime *rt, size_t *position, Value *ret_key, Value *ret_value);
