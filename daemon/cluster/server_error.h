/* The error object that a server puts in a refusal, a bulk item or a shard failure. */
#pragma once

#include "document/scan.h"

/* Either part may be absent: 1.x gives a bare text, and a proxy gives nothing. */
typedef struct ServerError {
    Slice type;   /* letters, digits and "_" only, so it is safe to show */
    Slice reason; /* with its deepest cause; it may quote a document */
} ServerError;

/* Reads the value that comes next. The texts lie in the input or in the scanner's arena. */
int server_error_scan(Scanner *scanner, ServerError *ret_error);

/* From a whole reply, whatever that holds. */
ServerError server_error_of_reply(Slice reply, Arena *arena);

/* Whether it is the block that a node sets while its disk is nearly full. */
bool server_error_is_disk_full(const ServerError *error);
