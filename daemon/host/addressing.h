/* Where a document goes: what the steps assigned, and for the rest what `dest` says, as in `_reindex`. */
#pragma once

#include "host/context.h"
#include "job/job.h"

typedef struct Addressing {
    const JobDest *dest;
    Slice index;                /* absent for a template, and where documents keep their own */
    const RxTemplate *template; /* or NULL */
    bool keeps_index;
    Slice type;
    Slice routing;
} Addressing;

/* Failures go on the context's record. */
void addressing_init(Addressing *addressing, const JobDest *dest, Context *lasting);
bool addressing_resolve(const Addressing *addressing, Context *document, Address *ret_address);

/* As chain_default_index. */
Slice addressing_default_index(const Addressing *addressing, Slice source_index, Arena *arena);
