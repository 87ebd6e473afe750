/* Matching index templates here costs three requests at most, where asking the server costs one an index. */
#include "migrate/templates.h"

#include "base/match.h"
#include "cluster/admin.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"

static int fetch(Cluster *cluster, const char *path, json_t *templates, Error *error) {
    json_auto_t *reply = NULL;
    int r = cluster_json(cluster, "GET", NULL, &reply, error, "/%s", path);
    if (r == 0)
        json_object_set(templates, path, reply);
    return admin_unavailable(r) ? 0 : r;
}

int templates_fetch(Cluster *cluster, json_t **ret_templates, Error *error) {
    json_auto_t *templates = json_object();
    int r = fetch(cluster, "_template", templates, error);
    if (r == 0 && cluster_can(cluster)->index_templates)
        r = fetch(cluster, "_index_template", templates, error);

    bool composed = false;
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(templates, "_index_template", "index_templates"), i, entry)
        composed |= json_array_size(json_at(entry, "index_template", "composed_of")) > 0;
    if (r == 0 && composed)
        r = fetch(cluster, "_component_template", templates, error);
    if (r == 0)
        *ret_templates = json_incref(templates);
    return r;
}

static bool matches(const json_t *template, const char *index) {
    size_t i;
    json_t *pattern;
    json_array_foreach (json_at(template, "index_patterns"), i, pattern)
        if (json_is_string(pattern) && match_wildcard(slice_of(json_string_value(pattern)), slice_of(index)))
            return true;
    const char *only = json_text_at(template, "template");
    return only && match_wildcard(slice_of(only), slice_of(index));
}

static void apply(Template *template, const json_t *layer) {
    json_auto_t *settings = settings_flatten(json_at(layer, "settings"));
    settings_overlay(template->settings, settings);
    template->aliased |= json_object_size(json_at(layer, "aliases")) > 0;

    json_auto_t *types = mapping_types(json_at(layer, "mappings"));
    const char *type;
    json_t *mapping;
    json_object_foreach (types, type, mapping)
        mapping_overlay(template->mapping, mapping);
}

/* The one with the highest priority applies alone, over its components. */
static void match_composable(const json_t *templates, const char *index, Template *template) {
    json_t *best = NULL;
    size_t i, k;
    json_t *entry, *part;
    json_array_foreach (json_at(templates, "_index_template", "index_templates"), i, entry) {
        json_t *candidate = json_at(entry, "index_template");
        if (matches(candidate, index) &&
            (!best || json_count(json_at(candidate, "priority")) > json_count(json_at(best, "priority")))) {
            best = candidate;
            template->name = json_text_at(entry, "name");
        }
    }
    json_array_foreach (json_at(best, "composed_of"), i, part)
        json_array_foreach (json_at(templates, "_component_template", "component_templates"), k, entry)
            if (json_equal(json_at(entry, "name"), part))
                apply(template, json_at(entry, "component_template", "template"));
    apply(template, json_at(best, "template"));
    template->data_stream = json_at(best, "data_stream") != NULL;
}

/* All that match apply, from the lowest order up. */
static void match_legacy(const json_t *templates, const char *index, Template *template) {
    json_auto_t *left = json_copy(json_at(templates, "_template"));
    for (;;) {
        const char *name, *lowest = NULL;
        json_t *candidate;
        json_object_foreach (json_at(templates, "_template"), name, candidate)
            if (json_at(left, name) && matches(candidate, index) &&
                (!lowest ||
                 json_count(json_at(candidate, "order")) < json_count(json_at(left, lowest, "order"))))
                lowest = name;
        if (!lowest)
            return;
        apply(template, json_at(left, lowest));
        template->name = lowest;
        json_object_del(left, lowest);
    }
}

void template_match(const json_t *templates, const char *index, Template *ret_template) {
    *ret_template = (Template){.mapping = json_object(), .settings = json_object()};
    match_composable(templates, index, ret_template);
    if (!ret_template->name)
        match_legacy(templates, index, ret_template);
}

void template_done(Template *template) {
    json_decref(template->mapping);
    json_decref(template->settings);
    *template = (Template){0};
}
