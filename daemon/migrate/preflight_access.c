/* What the accounts may do and see, where the server's security layer will tell. */
#include "base/match.h"
#include "cluster/admin.h"
#include "cluster/indices.h"
#include "job/job.h"
#include "migrate/preflight_checks.h"

static bool has_account(const Cluster *cluster) {
    const ClusterConfig *config = cluster ? cluster_config(cluster) : NULL;
    return config && (config->username || config->api_key || config->bearer_token || config->sigv4.region ||
                      config->cert_file || config->headers.count > 0);
}

static bool matches_any(const json_t *patterns, const char *name) {
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (match_wildcard(slice_of(json_string_value(json_array_get(patterns, i)) ?: ""), slice_of(name)))
            return true;
    return false;
}

/* A grant may name the index, or the alias or data stream that the job reads it by. */
static bool applies(const json_t *patterns, const char *index, const Job *job) {
    bool found = matches_any(patterns, index);
    for (size_t i = 0; i < job->source.indices.count && !found; i++)
        found = matches_any(patterns, job->source.indices.items[i]) &&
                !match_wildcard(slice_of(job->source.indices.items[i]), slice_of(index));
    return found;
}

static bool hides_fields(const json_t *rules) {
    size_t i;
    json_t *rule;
    json_array_foreach (rules, i, rule)
        if (matches_any(json_at(rule, "grant"), "*") && json_array_size(json_at(rule, "except")) == 0)
            return false;
    return json_array_size(rules) > 0;
}

/* Elasticsearch lifts a restriction if any grant to read lacks it. */
static const char *elasticsearch_hides(const json_t *grants, const char *index, const Job *job) {
    bool granted = false, all_documents = false, all_fields = false;
    size_t i;
    json_t *grant;
    json_array_foreach (grants, i, grant) {
        const json_t *privileges = json_at(grant, "privileges");
        if (!applies(json_at(grant, "names"), index, job) ||
            !(matches_any(privileges, "read") || matches_any(privileges, "all")))
            continue;
        granted = true;
        all_documents |= json_array_size(json_at(grant, "query")) == 0;
        all_fields |= !hides_fields(json_at(grant, "field_security"));
    }
    return !granted ? NULL : !all_documents ? "documents" : !all_fields ? "fields" : NULL;
}

/* OpenSearch applies a restriction if any role has it. */
static const char *opensearch_hides(const json_t *grants, const char *index, const Job *job) {
    size_t i;
    json_t *grant;
    json_array_foreach (grants, i, grant) {
        if (!applies(json_at(grant, "index_patterns"), index, job))
            continue;
        if (json_string_length(json_at(grant, "dls")) > 0)
            return "documents";
        if (json_array_size(json_at(grant, "fls")) + json_array_size(json_at(grant, "masked_fields")) > 0)
            return "fields";
    }
    return NULL;
}

static int fetch_grants(Cluster *cluster, json_t *grants, Error *error) {
    json_auto_t *account = NULL;
    bool opensearch = version_is_opensearch(cluster_version(cluster));
    int r = cluster_json(cluster, "GET", NULL, &account, error, "%s",
                         opensearch ? "/_plugins/_security/authinfo" : "/_security/user/_privileges");
    if (r < 0 || !opensearch) {
        json_array_extend(grants, json_at(account, "indices"));
        return r;
    }
    json_auto_t *roles = NULL;
    r = cluster_json(cluster, "GET", NULL, &roles, error, "/_plugins/_security/api/roles");
    size_t i;
    json_t *role;
    json_array_foreach (json_at(account, "roles"), i, role)
        json_array_extend(grants, json_at(roles, json_string_value(role) ?: "", "index_permissions"));
    return r;
}

int preflight_unrestricted(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    Cluster *cluster = migration->source_cluster;
    json_auto_t *grants = json_array();
    int r = has_account(cluster) ? fetch_grants(cluster, grants, error) : 0;
    if (r == -EPERM || r == -EACCES)
        migration_note(
            migration,
            "the account may not read its own roles, so it is not known to see every document and field");
    if (r < 0)
        return admin_unavailable(r) || r == -EACCES ? 0 : r;

    for (size_t i = 0; json_array_size(grants) > 0 && i < migration->sources->count; i++) {
        const char *index = migration->sources->items[i].name;
        const char *hidden = version_is_opensearch(cluster_version(cluster))
                                 ? opensearch_hides(grants, index, migration->job)
                                 : elasticsearch_hides(grants, index, migration->job);
        if (!hidden)
            continue;
        error_format(error, -EPERM,
                     "the account sees only some %s of \"%s\", and the copy would lack the rest", hidden,
                     index);
        return preflight_object(preflight, migration->job->accept.restricted_account, "restricted_account",
                                "Use an account without document- or field-level security", error);
    }
    return 0;
}

static void need(json_t *needs, const char *name, const char *privilege) {
    json_array_append_new(needs, json_pack("{s:[s],s:[s]}", "names", name, "privileges", privilege));
}

static json_t *source_needs(const Job *job) {
    json_t *needs = json_array();
    /* A wildcard asks only for what the account may see. */
    for (size_t i = 0; i < job->source.indices.count; i++)
        if (!strpbrk(job->source.indices.items[i], "*<") && !strchr("-_", job->source.indices.items[i][0]))
            need(needs, job->source.indices.items[i], "read");
    return needs;
}

static json_t *destination_needs(const Preflight *preflight) {
    static const char *const to_write[] = {
        [OP_TYPE_INDEX] = "create", [OP_TYPE_CREATE] = "create_doc", [OP_TYPE_UPDATE] = "index"};
    const Job *job = preflight->migration->job;
    json_t *needs = json_array();
    const char *name;
    json_t *target;
    json_object_foreach (preflight->targets, name, target) {
        need(needs, name, to_write[job->dest.op_type]);
        if (json_is_true(json_at(target, "missing")))
            need(needs, name, "create_index");
        if (job->follow || job->dest.prune || job_has_cutover(job))
            need(needs, name, "delete");
        if (job->verify == VERIFY_FULL || job->dest.prune)
            need(needs, name, "read");
        if (job_has_cutover(job))
            need(needs, name, "manage");
    }
    for (size_t i = 0; i < job->cutover.aliases.count; i++)
        need(needs, job->cutover.aliases.items[i], "manage");
    return needs;
}

static int check_needs(const Preflight *preflight, Cluster *cluster, const json_t *needs, Error *error) {
    if (!has_account(cluster) || json_array_size(needs) == 0)
        return 0;
    json_auto_t *body = json_pack("{s:O}", "index", needs);
    json_auto_t *reply = NULL;
    int r = version_is_opensearch(cluster_version(cluster))
                ? -ENOENT
                : cluster_json(cluster, "POST", body, &reply, error, "/_security/user/_has_privileges");
    if (admin_unavailable(r) && preflight->plan)
        migration_note(preflight->migration, "%s does not tell an account's rights in advance",
                       cluster_label(cluster));
    if (r < 0)
        return admin_unavailable(r) ? 0 : r;

    const char *name, *privilege;
    json_t *privileges, *held;
    json_object_foreach (json_at(reply, "index"), name, privileges) {
        json_object_foreach (privileges, privilege, held) {
            if (json_is_true(held))
                continue;
            error_format(error, -EPERM, "the account lacks the \"%s\" privilege on \"%s\" at %s", privilege,
                         name, cluster_label(cluster));
            return error_hint(error, "Grant it, or use another account.");
        }
    }
    return 0;
}

int preflight_rights(const Preflight *preflight, Error *error) {
    Migration *migration = preflight->migration;
    const Job *job = migration->job;
    json_auto_t *reading = source_needs(job);
    json_auto_t *writing = destination_needs(preflight);
    for (size_t i = 0;
         job_has_cutover(job) && job->cutover.block_source != CHOICE_NO && i < migration->sources->count; i++)
        need(reading, migration->sources->items[i].name, "manage");
    int r = check_needs(preflight, migration->source_cluster, reading, error);
    return r < 0 ? r : check_needs(preflight, migration->dest_cluster, writing, error);
}
