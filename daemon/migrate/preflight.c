/* The checks that come before a job's first write. */
#include "migrate/preflight.h"

#include "endpoints/file_sink.h"
#include "job/job.h"
#include "migrate/cutover.h"
#include "migrate/plan.h"

typedef struct Review {
    Migration *migration;
    json_t *plan;
} Review;

static int see_target(void *context, const Prospect *prospect, Error *error) {
    Review *review = context;
    if (review->plan)
        plan_add_target(review->migration, review->plan, prospect);
    if (!prospect->refusal)
        return 0;
    *error = *prospect->refusal;
    return error->code;
}

int preflight_run(Migration *migration, json_t *plan, Error *error) {
    if (!migration->targets)
        return migration->resumed ? 0 : file_sink_check(migration->job, migration->config, error);
    bool blocks;
    int r = targets_review(migration->targets, see_target, &(Review){migration, plan}, error);
    return r < 0 || !job_has_cutover(migration->job) ? r : cutover_check(migration, &blocks, error);
}
