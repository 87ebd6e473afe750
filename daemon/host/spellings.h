/* Notices when two different texts, such as Acme and acme, end up as one name. Thread-safe. */
#pragma once

#include "base/json.h"
#include "host/context.h"

/* The one that all templates made through this ctx share. */
Spellings *spellings_of(RxCtx *ctx);

/* Whether `spelling`, a hash of the original text, is the first and only one seen for this name. */
bool spellings_agree(Spellings *spellings, RxText name, uint64_t spelling);

/* What has been seen so far, as an array. Both take NULL for a context that checks no spellings. */
json_t *spellings_save(Spellings *spellings);
void spellings_restore(Spellings *spellings, const json_t *saved);
