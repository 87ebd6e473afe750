/* Lifecycle policies, Elasticsearch's (ILM) and OpenSearch's (ISM), that would delete, replace or freeze an
 * index within a day. One that first waits for a rollover leaves the index alone while it is written to. */
#include "base/clock.h"
#include "base/compare.h"
#include "base/match.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/preflight_checks.h"

#define HOUR_MS INT64_C(3600000)
#define HORIZON_MS (24 * HOUR_MS)
#define MOST_STATES 32

typedef struct Subject {
    const char *name;
    const json_t *settings;
    bool written;
} Subject;

static int64_t age_of(const char *text) {
    static const struct {
        const char *unit;
        double milliseconds;
    } units[] = {{"d", 24 * 3600e3}, {"h", 3600e3}, {"m", 60e3}, {"s", 1e3}, {"ms", 1}};
    char *unit = NULL;
    double amount = text ? strtod(text, &unit) : 0;
    for (size_t i = 0; i < ELEMENTSOF(units); i++)
        if (text_equal(unit, units[i].unit))
            return (int64_t)CLAMP(amount * units[i].milliseconds, 0, 1e15);
    return 0;
}

/* The harmful one among the actions, if the index reaches this age soon. */
static const char *threat_among(const json_t *actions, int64_t at_age, const Subject *subject) {
    int64_t born = json_count(json_at(subject->settings, "index.creation_date"));
    int64_t age = born > 0 ? clock_epoch_ms() - born : 0;
    if (at_age < age - HOUR_MS || at_age > age + HORIZON_MS)
        return NULL;
    const char *action;
    json_t *options;
    json_object_foreach ((json_t *)actions, action, options)
        if (TEXT_IN(action, "delete", "close", "shrink", "searchable_snapshot", "downsample") ||
            (subject->written &&
             TEXT_IN(action, "readonly", "read_only", "forcemerge", "force_merge", "freeze")))
            return action;
    return NULL;
}

static const char *ilm_threat(const json_t *policy, const Subject *subject) {
    const char *name, *threat = NULL;
    json_t *phase;
    if (json_at(policy, "phases", "hot", "actions", "rollover"))
        return NULL;
    json_object_foreach (json_at(policy, "phases"), name, phase)
        threat =
            threat
                ?: threat_among(json_at(phase, "actions"), age_of(json_text_at(phase, "min_age")), subject);
    return threat;
}

static const json_t *ism_state(const json_t *policy, const json_t *name) {
    size_t i;
    json_t *state;
    json_array_foreach (json_at(policy, "states"), i, state)
        if (json_equal(json_at(state, "name"), name))
            return state;
    return NULL;
}

/* Follows each state's first transition. One on size or documents can come at any moment of a load. */
static const char *ism_threat(const json_t *policy, const Subject *subject) {
    const json_t *state = ism_state(policy, json_at(policy, "default_state"));
    int64_t at_age = 0;
    for (int visited = 0; state && visited < MOST_STATES; visited++) {
        size_t i;
        json_t *action;
        json_array_foreach (json_at(state, "actions"), i, action) {
            const char *threat = threat_among(action, at_age, subject);
            if (threat || json_at(action, "rollover"))
                return threat;
        }
        const json_t *transition = json_array_get(json_at(state, "transitions"), 0);
        at_age = MAX(at_age, age_of(json_text_at(transition, "conditions", "min_index_age")));
        state = ism_state(policy, json_at(transition, "state_name"));
    }
    return NULL;
}

/* The policy that the index names, or else the one whose template takes it with the highest priority. */
static const json_t *ism_policy_of(const json_t *policies, const Subject *subject) {
    const json_t *named = json_at(subject->settings, "index.plugins.index_state_management.policy_id"),
                 *best = NULL;
    int64_t best_priority = -1;
    size_t i, j, k;
    json_t *entry, *template, *pattern;
    json_array_foreach (json_at(policies, "policies"), i, entry) {
        if (json_equal(json_at(entry, "_id"), named))
            return entry;
        json_array_foreach (json_at(entry, "policy", "ism_template"), j, template)
            json_array_foreach (json_at(template, "index_patterns"), k, pattern)
                if (json_count(json_at(template, "priority")) > best_priority &&
                    match_wildcard(slice_of(json_string_value(pattern) ?: ""), slice_of(subject->name))) {
                    best_priority = json_count(json_at(template, "priority"));
                    best = entry;
                }
    }
    return best;
}

/* `policies` caches the reply, which is asked for only once there is an index that it could concern. */
static int check_subject(const Preflight *preflight, Cluster *cluster, json_t **policies,
                         const Subject *subject, Error *error) {
    bool opensearch = version_is_opensearch(cluster_version(cluster));
    const char *policy = json_text_at(subject->settings, "index.lifecycle.name"), *threat;
    if (!*policies && (opensearch || policy)) {
        int r = cluster_json(cluster, "GET", NULL, policies, error, "%s",
                             opensearch ? "/_plugins/_ism/policies?size=1000" : "/_ilm/policy");
        if (r < 0 && !admin_unavailable(r))
            return r;
        if (r == -EPERM && (policy || preflight->plan))
            migration_note(preflight->migration, "the account may not read the lifecycle policies of %s",
                           cluster_label(cluster));
        *policies = *policies ?: json_object();
    }
    if (opensearch) {
        const json_t *entry = ism_policy_of(*policies, subject);
        policy = json_text_at(entry, "_id");
        threat = ism_threat(json_at(entry, "policy"), subject);
    } else {
        threat = policy ? ilm_threat(json_at(*policies, policy, "policy"), subject) : NULL;
    }
    if (!threat)
        return 0;

    /* Under a retention policy some old source is always about to go, which is no reason not to start. */
    error_format(error, -EBUSY, "lifecycle policy \"%s\" may apply its \"%s\" action to \"%s\" within a day",
                 policy ?: "", threat, subject->name);
    return preflight_object(preflight,
                            !subject->written || preflight->migration->job->accept.lifecycle_policy,
                            "lifecycle_policy", "Attach the policy after the load", error);
}

int preflight_lifecycle(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    json_auto_t *policies = NULL;
    int r = 0;
    const char *name;
    json_t *target;
    json_object_foreach (preflight->targets, name, target)
        if (r == 0)
            r = check_subject(preflight, migration->dest_cluster, &policies,
                              &(Subject){name, json_at(target, "settings"), true}, error);
    if (!migration->sources)
        return r;

    json_auto_t *source_policies =
        policies && cluster_same(migration->source_cluster, migration->dest_cluster) ? json_incref(policies)
                                                                                     : NULL;
    for (size_t i = 0; r == 0 && i < migration->sources->count; i++) {
        const IndexInfo *source = &migration->sources->items[i];
        r = check_subject(preflight, migration->source_cluster, &source_policies,
                          &(Subject){source->name, source->settings, false}, error);
    }
    return r;
}
