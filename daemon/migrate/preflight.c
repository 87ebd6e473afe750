/* The checks that come before a job's first write. */
#include "migrate/preflight.h"

#include "migrate/targets.h"

static int see_target(void *context, const Prospect *prospect, Error *error) {
    (void)context;
    if (!prospect->refusal)
        return 0;
    *error = *prospect->refusal;
    return error->code;
}

int preflight_run(Migration *migration, json_t *plan, Error *error) {
    return migration->targets ? targets_review(migration->targets, see_target, plan, error) : 0;
}
