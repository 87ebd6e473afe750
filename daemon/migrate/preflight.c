/* The checks that come before a job's first write, in the order in which their findings matter. */
#include "migrate/preflight.h"

#include "endpoints/file_sink.h"
#include "job/job.h"
#include "migrate/aliases.h"
#include "migrate/cutover.h"
#include "migrate/plan.h"
#include "migrate/preflight_checks.h"

int preflight_object(const Preflight *preflight, bool accepted, const char *key, const char *advice,
                     Error *error) {
    if (!accepted)
        return error_hint(error, "%s, or go ahead with \"accept\": {\"%s\": true}.", advice, key);
    migration_note(preflight->migration, "%s", error->message);
    return 0;
}

static int see_target(void *context, const Prospect *prospect, Error *error) {
    const Preflight *preflight = context;
    if (preflight->plan)
        plan_add_target(preflight->migration, preflight->plan, prospect);
    if (prospect->refusal) {
        *error = *prospect->refusal;
        return error->code;
    }

    const Blueprint *blueprint = prospect->blueprint;
    json_t *settings =
        blueprint ? blueprint_outcome_settings(blueprint) : json_incref(prospect->survey->settings);
    json_object_set_new(preflight->targets, prospect->name,
                        json_pack("{s:b,s:o}", "missing", blueprint != NULL, "settings", settings));
    Migration *migration = preflight->migration;
    CreateMode mode = migration->job->dest.create.mode;
    if (blueprint && mode == CREATE_AUTO && json_object_size(blueprint->template.mapping) > 0)
        migration_note(migration, "index template \"%s\" decides the fields that it maps",
                       blueprint->template.name);
    if (!blueprint && mode == CREATE_EXPLICIT && !migration->resumed)
        migration_note(migration, "\"dest.create\" is not applied to a destination that exists");
    return 0;
}

static int check_destination(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    if (!migration->targets)
        return migration->resumed ? 0 : file_sink_check(migration->job, migration->config, error);
    int r = cluster_sink_check(migration->dest_cluster, error);
    return r < 0 ? r : targets_review(migration->targets, see_target, (void *)preflight, error);
}

static int check_cutover(const Preflight *preflight, Error *error) {
    const Job *job = preflight->migration->job;
    bool blocks = false;
    int r = job_has_cutover(job) ? cutover_check(preflight->migration, &blocks, error) : 0;
    if (r == 0 && job_has_cutover(job))
        json_object_set_new(preflight->plan, "cutover",
                            json_pack("{s:o,s:b}", "aliases", aliases_of_job(job), "block_source", blocks));
    return r;
}

static const struct {
    int (*run)(const Preflight *preflight, Error *error);
    bool on_resume; /* what it finds can have changed, and still matters */
} checks[] = {
    {preflight_search, false},    {preflight_whole_source, false}, {preflight_unrestricted, true},
    {check_destination, true},    {check_cutover, true},           {preflight_rights, false},
    {preflight_lifecycle, false}, {preflight_room, false},
};

int preflight_run(Migration *migration, json_t *plan, Error *error) {
    json_auto_t *targets = json_object();
    const Preflight preflight = {migration, plan, targets};
    int verdict = 0;
    /* A plan goes on after a failure, to show all that there is to mend. */
    for (size_t i = 0; i < ELEMENTSOF(checks) && (verdict == 0 || (plan && verdict != -ECANCELED)); i++) {
        Error further;
        int r = migration->resumed && !checks[i].on_resume
                    ? 0
                    : checks[i].run(&preflight, verdict < 0 ? &further : error);
        if (r < 0 && verdict < 0)
            migration_note(migration, "%s", further.message);
        else if (r < 0)
            verdict = r;
    }
    return verdict;
}
