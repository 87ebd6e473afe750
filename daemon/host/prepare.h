/* What a chain's steps may ask for, and leave behind, while they are prepared. */
#pragma once

#include "host/chain.h"
#include "host/context.h"
#include "host/vigil.h"

struct Preparation {
    const ChainOptions *options;
    const char *plugin; /* the present step's */
    Vigil vigil;
    const ChainTraits *traits; /* whose lists of types are filled in */
    uint64_t fingerprint;
    Buffer written;           /* the names that steps will write to, each ending in a NUL */
    size_t written_before;    /* how much of that is from steps before the present one */
    json_t *suggested_before; /* the types that those steps suggested */
    Error error; /* a failure that is not the job's fault, such as a lost connection; or code 0 */
};

/* Gives the plugin another plugin_timeout. */
void preparation_start_clock(Preparation *preparation);

void preparation_add_to_fingerprint(Preparation *preparation, Slice bytes);

/* Also withdraws the types suggested for what the path finds. */
void preparation_note_written(Context *context, const RxPath *path, bool moved);

/* NULL, and the end of the job, if the plugin has called `function` outside `prepare`. */
Preparation *preparation_of(RxCtx *ctx, const char *function);
