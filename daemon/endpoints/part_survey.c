/* What comes before a snapshot: read the global checkpoint, then refresh. In that order, every operation up
 * to the checkpoint is in the snapshot. Neighbouring indices share the two requests. */
#include "endpoints/part.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "cluster/admin.h"

/* An older survey is still safe, but a resume would read again all that came after it. */
#define SURVEY_LIFE_MS 5000

typedef struct Group {
    Part *first;
    Part *past;
} Group;

static void append_name(Buffer *names, const Part *part, const char **last) {
    if (*last == part->search.index || part_is_deleted(part))
        return;
    if (names->size > 0)
        buffer_append_char(names, ',');
    buffer_append_url_encoded(names, slice_of(part->search.index));
    *last = part->search.index;
}

static Group gather(ClusterSource *source, Part *part, Buffer *names) {
    Group group = {part, part};
    const char *last = NULL;
    do
        append_name(names, group.past++, &last);
    while (group.past < source->parts + source->part_count && names->size < LONGEST_NAME_LIST);
    return group;
}

static int read_survey(const json_t *stats, Part *part, Error *error) {
    const json_t *index = json_at(stats, "indices", part->search.index);
    const char *uuid = json_string_value(json_at(index, "uuid"));
    int r = part->index ? indices_check_uuid(part->index, uuid, error) : 0;
    if (r < 0)
        return r;

    _cleanup_free_ char *shard = xasprintf("%d", part->search.shard);
    size_t i = 0;
    json_t *copy = NULL;
    json_array_foreach (json_at(index, "shards", shard), i, copy) {
        const json_t *checkpoint = json_at(copy, "seq_no", "global_checkpoint");
        if (json_is_true(json_at(copy, "routing", "primary")) && json_is_integer(checkpoint)) {
            part->survey.checkpoint = MAX(json_integer_value(checkpoint), -1);
            part->survey.highest = json_integer_value(json_at(copy, "seq_no", "max_seq_no"));
            part->survey.documents = json_count(json_at(copy, "docs", "count"));
            part->survey.deleted = json_count(json_at(copy, "docs", "deleted"));
            int64_t documents = part->survey.documents + part->survey.deleted;
            if (documents > 0)
                part->survey.document_bytes =
                    (size_t)(json_count(json_at(copy, "store", "size_in_bytes")) / documents);
        }
    }
    return 0;
}

static bool is_forbidden(int r) {
    return r == -EPERM || r == -EROFS;
}

/* Returns whether the account may. */
static int ask_checkpoints(const ClusterSource *source, Group group, Buffer *names, Error *error) {
    json_auto_t *stats = NULL;
    int r = cluster_json(
        source->options.cluster, "GET", NULL, &stats, error,
        "/%s/_stats/docs,store?level=shards&filter_path=indices.*.uuid,indices.*.shards.*.seq_no,"
        "indices.*.shards.*.routing.primary,indices.*.shards.*.docs,indices.*.shards.*.store",
        buffer_string(names));
    if (r < 0)
        return is_forbidden(r) ? 0 : r;
    for (Part *part = group.first; r == 0 && part < group.past; part++)
        r = read_survey(stats, part, error);
    return r < 0 ? r : 1;
}

/* Likewise. */
static int refresh(const ClusterSource *source, Group group, Error *error) {
    _cleanup_(buffer_done) Buffer names = {0};
    const char *last = NULL;
    for (const Part *part = group.first; part < group.past; part++)
        if (part->survey.highest == POSITION_UNKNOWN || part->survey.highest != part->loaded_quiet_at)
            append_name(&names, part, &last);
    if (names.size == 0)
        return 1;

    json_auto_t *reply = NULL;
    int r = cluster_json(source->options.cluster, "POST", NULL, &reply, error, "/%s/_refresh",
                         buffer_string(&names));
    if (r < 0)
        return is_forbidden(r) ? 0 : r;
    if (json_integer_value(json_at(reply, "_shards", "failed")) > 0)
        return error_set(error, -ESTALE, "could not refresh every shard of \"%s\"",
                         group.first->search.index);
    return 1;
}

static int survey_group(ClusterSource *source, Part *first, Error *error) {
    const ClusterSourceOptions *options = &source->options;
    _cleanup_(buffer_done) Buffer names = {0};
    Group group = gather(source, first, &names);
    if (names.size == 0)
        return error_set(error, -ENOENT, "source index \"%s\" has been deleted", first->search.index);
    for (Part *part = group.first; part < group.past; part++)
        part->survey = (Survey){.checkpoint = POSITION_UNKNOWN, .highest = POSITION_UNKNOWN};

    const Features *can = cluster_can(options->cluster);
    int asked =
        can->index_admin && !first->cursor.scrolls ? ask_checkpoints(source, group, &names, error) : 0;
    int refreshed = can->index_admin && asked >= 0 ? refresh(source, group, error) : 0;
    if (asked < 0 || refreshed < 0)
        return MIN(asked, refreshed);

    if (options->shard_read && !(refreshed && (asked || first->cursor.scrolls))) {
        error_format(error, -EPERM, "cannot follow \"%s\" without refreshing it and reading its statistics",
                     first->search.index);
        return error_hint(error, "Give the source account the monitor and maintenance rights on it.");
    }
    if (!refreshed && options->note)
        options->note(options->context, "the source could not be refreshed, so documents that were not "
                                        "searchable yet may have been left out");

    for (Part *part = group.first; part < group.past; part++) {
        /* A shard that did not answer is recovering: the refresh missed it too. */
        if (!asked || part->survey.checkpoint != POSITION_UNKNOWN || part->search.shard < 0)
            part->survey.taken_ms = clock_monotonic_ms();
        if (!refreshed)
            part->survey.checkpoint = POSITION_UNKNOWN;
    }
    if (first->survey.taken_ms == 0)
        return error_set(error, -ESTALE, "shard %d of \"%s\" has no primary", first->search.shard,
                         first->search.index);
    return 0;
}

int part_survey(ClusterSource *source, Part *part, Survey *ret_survey, Error *error) {
    LOCK_SCOPE(&source->survey_mutex);
    bool usable =
        part->survey.taken_ms != 0 && clock_monotonic_ms() - part->survey.taken_ms < SURVEY_LIFE_MS &&
        !part->trouble &&
        (part->cursor.scrolls || part->survey.highest != POSITION_UNKNOWN || !source->options.shard_read);
    int r = usable ? 0 : survey_group(source, part, error);
    *ret_survey = part->survey;
    return r;
}
