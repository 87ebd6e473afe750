/* Catches a masked value that would leave in a document's address, such as an e-mail address used as id. */
#pragma once

#include <reindexd/plugin.h>

#include "document/hit.h"

/* Call before a document's first step. */
void concealed_forget(RxCtx *ctx);

/* The part of the address ("_id", "_routing", ...) that shows a value given to rx_conceal, or NULL. */
const char *concealed_shows_in(RxCtx *ctx, const Address *address);
