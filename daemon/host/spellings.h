/* Notices when two different texts, such as Acme and acme, end up as one name. Thread-safe. */
#pragma once

#include <reindexd/plugin.h>

typedef struct Spellings Spellings;

/* It lives as long as anything else that is made through this ctx. */
Spellings *spellings_new(RxCtx *ctx);

/* Whether `spelling`, a hash of the original text, is the first and only one seen for this name. */
bool spellings_agree(Spellings *spellings, RxText name, uint64_t spelling);
