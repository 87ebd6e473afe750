#include "migrate/places.h"

#include "base/compare.h"
#include "base/memory.h"
#include "endpoints/bulk_item.h"
#include "endpoints/bulk_rollover.h"
#include "job/job.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"

static bool has_setting(const Place *place, const char *key, const char *value, bool equal) {
    for (size_t i = 0; i < place->indices->count; i++) {
        const char *actual = json_text_at(place->indices->items[i].settings, key);
        if (actual && (strcasecmp(actual, value) == 0) == equal)
            return true;
    }
    return false;
}

static bool is_piped(const Job *job, const Place *place) {
    const char *pipeline = job->dest.pipeline ?: place->target->skips_pipeline ? "_none" : NULL;
    for (size_t i = 0; i < place->indices->count; i++)
        if (settings_run_pipeline(place->indices->items[i].settings, pipeline))
            return true;
    return settings_run_pipeline(NULL, pipeline);
}

/* An alias may hide what was written through it, so those indices are named. */
static int list_names(const Places *places, Place *place, Error *error) {
    const Target *target = place->target;
    _cleanup_(arena_done) Arena arena = {0};
    _cleanup_(rollover_done) Rollover rollover = {0};
    int r = place->aliased && places->purpose != PLACES_TO_PRUNE
                ? rollover_find(places->migration->dest_cluster, target, &arena, &rollover, error)
                : 0;
    /* Beside its indices the alias would be counted twice, where they take several requests. */
    bool by_indices = rollover.hidden && json_array_size(rollover.names) > 0;
    place->names = by_indices ? json_array() : json_pack("[s]", target->name);
    for (size_t i = 0; !target->data_stream && i < json_array_size(rollover.names); i++) {
        json_t *index = json_array_get(rollover.names, i);
        if (rollover.hidden || text_equal(json_string_value(index), target->index))
            json_array_append(place->names, index);
    }
    return r;
}

static int add_place(Places *places, const Target *target, Error *error) {
    Place *place = &places->items[places->count];
    json_object_set_new(places->numbers, target->name, json_integer((json_int_t)places->count));
    json_object_set_new(places->numbers, target->index, json_integer((json_int_t)places->count));
    places->count++;

    bool aliased = strcmp(target->name, target->index) != 0;
    bool pruned = places->migration->job->dest.prune && !aliased;
    *place = (Place){.target = target, .aliased = aliased, .owned = pruned || target->exclusive};
    int r = list_names(places, place, error);
    return r < 0 || places->purpose == PLACES_TO_COUNT ? r : places_resolve(places, place, error);
}

int places_resolve(const Places *places, Place *place, Error *error) {
    _cleanup_(buffer_done) Buffer expression = {0};
    for (size_t i = 0; i < json_array_size(place->names); i++)
        buffer_printf(&expression, "%s%s", i > 0 ? "," : "",
                      json_string_value(json_array_get(place->names, i)));
    if (indices_resolve(places->migration->dest_cluster, buffer_string(&expression), &place->indices, error) <
        0)
        return error_prefix(error, "could not check the destination");
    place->piped = is_piped(places->migration->job, place);
    return 0;
}

int places_open(Migration *migration, PlacesPurpose purpose, Places *ret_places, Error *error) {
    size_t count = targets_count(migration->targets);
    *ret_places = (Places){.migration = migration,
                           .purpose = purpose,
                           .items = xcalloc(count, sizeof(Place)),
                           .numbers = json_object()};
    int r = 0;
    for (size_t i = 0; r >= 0 && i < count; i++) {
        const Target *target = targets_get(migration->targets, i);
        json_t *number = json_object_get(ret_places->numbers, target->index);
        if (number)
            json_object_set(ret_places->numbers, target->name, number);
        else
            r = add_place(ret_places, target, error);
    }
    return r;
}

void places_done(Places *places) {
    for (size_t i = 0; i < places->count; i++) {
        json_decref(places->items[i].names);
        indices_free(places->items[i].indices);
    }
    free(places->items);
    json_decref(places->numbers);
}

Place *places_find(const Places *places, Slice name) {
    const json_t *number = json_object_getn(places->numbers, name.data, name.size);
    return number ? &places->items[json_integer_value(number)] : NULL;
}

DocumentKey places_key(const Places *places, const Place *place, const Address *address) {
    Address name = {.index = place ? slice_of(place->target->index) : address->index, .id = address->id};
    const Features *can = cluster_can(places->migration->dest_cluster);
    if (place && can->many_types)
        name.type = bulk_item_type(&(BulkItem){.hit = &(Hit){.to = *address}, .target = place->target}, can);
    return key_of_address(&name);
}

static bool prunes_source(const json_t *mappings) {
    const json_t *source = json_at(mappings, "_source");
    const char *mode = json_text_at(source, "mode");
    return json_is_false(json_at(source, "enabled")) || json_array_size(json_at(source, "includes")) > 0 ||
           json_array_size(json_at(source, "excludes")) > 0 || (mode && strcasecmp(mode, "stored") != 0);
}

static bool any_prunes_source(const json_t *mappings) {
    json_auto_t *types = mapping_types(mappings);
    const char *type = NULL;
    json_t *inner = NULL;
    json_object_foreach (types, type, inner)
        if (prunes_source(inner))
            return true;
    return false;
}

static bool has_field_of_type(json_t *mappings, const char *wanted) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (mappings, key, value)
        if ((text_equal(key, "type") && text_equal(json_string_value(value), wanted)) ||
            has_field_of_type(value, wanted))
            return true;
    return false;
}

static bool rebuilds_source(const Features *can, const Place *place, json_t *mappings) {
    bool hides_vectors =
        can->exclude_vectors && !has_setting(place, "index.mapping.exclude_source_vectors", "false", true);
    return has_setting(place, "index.mapping.source.mode", "stored", false) ||
           has_setting(place, "index.mode", "logsdb", true) ||
           has_setting(place, "index.mode", "time_series", true) ||
           has_setting(place, "index.derived_source.enabled", "true", true) ||
           (has_setting(place, "index.knn.derived_source.enabled", "true", true) &&
            has_field_of_type(mappings, "knn_vector")) ||
           (hides_vectors &&
            (has_field_of_type(mappings, "dense_vector") || has_field_of_type(mappings, "sparse_vector"))) ||
           has_field_of_type(mappings, "semantic_text");
}

int places_why_inexact(const Places *places, const Place *place, const char **ret_reason, Error *error) {
    Cluster *cluster = places->migration->dest_cluster;
    *ret_reason = place->piped ? "an ingest pipeline changes the documents" : NULL;
    json_auto_t *all = NULL;
    int r = place->piped ? 0 : indices_fetch_mappings(cluster, place->indices, &all, error);
    if (r < 0 && r != -EPERM)
        return r;

    const char *index = NULL;
    json_t *mappings = NULL;
    json_object_foreach (all, index, mappings)
        if (any_prunes_source(mappings) || rebuilds_source(cluster_can(cluster), place, mappings))
            *ret_reason = "the destination does not store _source as it was sent";
    return 0;
}
