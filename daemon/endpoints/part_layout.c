/* Divides a source into parts. Ledger rows and cursors name them by number, so the order never changes. */
#include "endpoints/part.h"

#include "base/memory.h"
#include "cluster/admin.h"

#define DEFAULT_RESULT_WINDOW 10000

/* The first page is at most `_reindex`'s; later ones are sized in bytes. A scroll's size is fixed. */
#define FIRST_PAGE 1000
#define SCROLL_PAGE 2000

#define FIRST_VERSION_WITH_SEQ_NO 6000000

static const char *setting(const IndexInfo *index, const char *name) {
    return (index ? json_string_value(json_object_get(index->settings, name)) : NULL) ?: "";
}

static bool has_seq_no(const IndexInfo *index) {
    long long created = strtoll(setting(index, "index.version.created"), NULL, 10);
    return (created == 0 || created >= FIRST_VERSION_WITH_SEQ_NO) &&
           strcmp(setting(index, "index.disable_sequence_numbers"), "true") != 0;
}

static bool needs_scroll(const Part *part) {
    const Features *can = cluster_can(part->search.cluster);
    const Job *job = part->search.job;
    /* Search keys such as terminate_after would apply to each page anew. */
    return !can->pit || !can->seq_no || part->search.shard < 0 || !has_seq_no(part->index) ||
           (job && (job->source.search || job->source.types.count > 0));
}

static size_t widest_page(const ClusterSource *source, const IndexInfo *only) {
    const IndexList *list = source->options.indices;
    size_t widest = DEFAULT_RESULT_WINDOW;
    for (const IndexInfo *index = only ?: list->items; index < (only ? only + 1 : list->items + list->count);
         index++) {
        size_t window = strtoull(setting(index, "index.max_result_window"), NULL, 10);
        widest = MIN(widest, window ?: widest);
    }
    return widest;
}

static int add_part(ClusterSource *source, const IndexInfo *index, Search search, Error *error) {
    Part *part = &source->parts[source->part_count];
    *part = (Part){
        .number = (uint32_t)source->part_count++,
        .index = index,
        .search = search,
        .backoff = cluster_backoff(search.cluster),
        .widest = widest_page(source, index),
        .density = 1,
    };
    int r = cursor_load(source->options.state, part->number, &part->cursor, error);
    if (r < 0)
        return r;
    part->cursor.scrolls |= needs_scroll(part);
    part->page = MIN(part->cursor.scrolls ? SCROLL_PAGE : FIRST_PAGE, part->widest);
    part->resent_end = part->cursor.handed_end;
    part->loaded_quiet_at = part->cursor.unread.count == 0 ? part->cursor.quiet_at : POSITION_UNKNOWN;
    if (part->cursor.finished && !source->options.shard_read)
        part->status = PART_DONE;
    return 0;
}

/* The server gives whole shards to a slice unless there are more slices than shards. */
static int add_index(ClusterSource *source, const IndexInfo *index, Search search, Error *error) {
    JobSlice slice = search.job ? search.job->source.slice : (JobSlice){0};
    search.index = index->name;
    search.filter = index->filter;
    if ((size_t)slice.max > index->shard_count)
        return add_part(source, index, search, error);

    search.sliced = false;
    search.primary_only = strcmp(setting(index, "index.replication.type"), "SEGMENT") == 0;
    int r = 0;
    for (size_t i = 0; r == 0 && i < index->shards_size; i++) {
        search.shard = index->shards[i];
        if (slice.max == 0 || search.shard % slice.max == slice.id)
            r = add_part(source, index, search, error);
    }
    return r;
}

static const char *keep_query(ClusterSource *source, json_t *query) {
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append_json(&text, query);
    json_decref(query);
    return arena_copy(&source->arena, buffer_slice(&text)).data;
}

/* NULL where an alias narrows an index, or a URL could not hold them all. */
static const char *concrete_names(ClusterSource *source) {
    const IndexList *list = source->options.indices;
    _cleanup_(buffer_done) Buffer names = {0};
    _cleanup_(buffer_done) Buffer encoded = {0};
    for (const IndexInfo *index = list->items; index < list->items + list->count; index++) {
        if (index->filter || index->shards_size < index->shard_count)
            return NULL;
        buffer_printf(&names, "%s%s", names.size > 0 ? "," : "", index->name);
    }
    buffer_append_url_encoded(&encoded, buffer_slice(&names));
    return encoded.size <= LONGEST_NAME_LIST ? arena_copy(&source->arena, buffer_slice(&names)).data : NULL;
}

/* One scroll over everything. By a resume an alias may have moved, and a wildcard may match the destination
 * too, so the job's own expression is the last resort. */
static int add_whole(ClusterSource *source, Search search, Error *error) {
    const IndexList *list = source->options.indices;
    search.index = list->items[0].name;
    if (list->opaque)
        return add_part(source, NULL, search, error);

    search.index = concrete_names(source) ?: search.job->source.expression;
    if (strchr(search.index, '*')) {
        json_t *names = json_array();
        for (size_t i = 0; i < list->count; i++)
            json_array_append_new(names, json_string(list->items[i].name));
        search.filter = keep_query(source, json_pack("{s{so}}", "terms", "_index", names));
    }
    return add_part(source, NULL, search, error);
}

int parts_make(ClusterSource *source, Error *error) {
    const IndexList *list = source->options.indices;
    const Job *job = source->options.job;
    Search search = {.cluster = source->options.cluster,
                     .job = job,
                     .shard = -1,
                     .sliced = job && job->source.slice.max > 0};
    if (source->options.ids)
        search.ids = keep_query(source, json_pack("{s{sO}}", "ids", "values", source->options.ids));

    size_t most = 1;
    bool routed = false;
    for (size_t i = 0; i < list->count; i++) {
        most += list->items[i].shards_size + 1;
        routed |= list->items[i].shards_size < list->items[i].shard_count;
    }
    source->parts = xcalloc(most, sizeof *source->parts);
    if (list->count > 0 && (list->opaque || (job && job->source.sort) || (search.sliced && routed)))
        return add_whole(source, search, error);

    int r = 0;
    for (size_t i = 0; r == 0 && i < list->count; i++)
        r = add_index(source, &list->items[i], search, error);
    return r;
}

void parts_free(ClusterSource *source) {
    for (size_t i = 0; i < source->part_count; i++) {
        Part *part = &source->parts[i];
        cursor_done(&part->cursor);
        ranges_done(&part->owed);
        ranges_done(&part->unclaimed);
        ranges_done(&part->crowded);
        ranges_done(&part->sweep.unclaimed);
        free(part->trouble);
    }
    free(source->parts);
}
