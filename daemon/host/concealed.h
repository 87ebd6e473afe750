/* Catches a masked value that would leave in a document's address, such as an e-mail address used as id. */
#pragma once

#include <reindexd/plugin.h>

#include "document/hit.h"

/* Call before a document's first step. */
void concealed_forget(RxCtx *ctx);

/* Takes everything in the value for hidden. */
void concealed_add_all(RxCtx *ctx, RxValue *value);

bool concealed_shows_in(RxCtx *ctx, Slice name);

/* If the address shows a value that was given to rx_conceal, fails the document and empties the address.
 * The index counts only if documents choose it. */
bool concealed_check(RxCtx *ctx, Address *address, bool index_counts);
