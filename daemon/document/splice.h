/* Turning a tree back into JSON. What was not edited is copied as it came, white space included. */
#pragma once

#include "document/tree.h"

/* Gives the node's JSON, which is its original text if nothing in it changed, and otherwise lies in `arena`.
 * `scratch` is overwritten. Fails with -ELOOP past LIMIT_NESTING, as a container inside itself does, and
 * with -EFBIG past LIMIT_DOCUMENT_SIZE. */
int splice_json(const Node *node, Buffer *scratch, Arena *arena, Slice *ret_json);

/* What to tell the user about such a failure. */
const char *splice_failure(int code);
