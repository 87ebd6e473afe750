/* Opening a part, closing it, and opening it again when its snapshot or scroll is lost. */
#include "endpoints/part.h"

#include <inttypes.h>

#include "base/lock.h"
#include "base/memory.h"
#include "state/swept.h"

void part_note_trouble(Part *part, const Error *error) {
    if (!part->trouble)
        part->trouble = xmalloc(sizeof *part->trouble);
    *part->trouble = *error;
}

static char *swap_context(ClusterSource *source, Part *part, char *context) {
    LOCK_SCOPE(&source->mutex);
    char *before = part->cursor.context;
    part->cursor.context = context;
    part->unsaved = true;
    return before;
}

void part_release(ClusterSource *source, Part *part) {
    _cleanup_free_ char *context = swap_context(source, part, NULL);
    if (context && part->cursor.scrolls)
        scroll_close(&part->search, context);
    else if (context)
        snapshot_close(&(Snapshot){&part->search, context});
    free(part->scroll.id);
    part->scroll = (Scroll){0};
}

static int start_scroll(ClusterSource *source, Part *part, Error *error) {
    if (!cluster_can(part->search.cluster)->scroll)
        return error_set(error, -EOPNOTSUPP, "cannot read \"%s\": %s has no scroll and no _seq_no order",
                         part->search.index, cluster_version(part->search.cluster)->name);
    LOCK_SCOPE(&source->mutex);
    part->repeats = part->cursor.started;
    part->cursor.started = part->cursor.scrolls = part->unsaved = true;
    part->delivered = 0;
    return PART_OPEN;
}

static void owe_again(ClusterSource *source, Part *part) {
    LOCK_SCOPE(&source->mutex);
    cursor_rewind(&part->cursor);
    ranges_copy(&part->owed, &part->cursor.unread);
}

static int start_snapshot(ClusterSource *source, Part *part, Survey survey, Error *error) {
    char *id = NULL;
    int r = snapshot_open(&part->search, &id, error);
    if (r == -EOPNOTSUPP && !part->cursor.started)
        return start_scroll(source, part, error);
    if (r < 0)
        return r;
    free(swap_context(source, part, id));
    owe_again(source, part);

    int64_t end = 0;
    r = snapshot_count(&(Snapshot){&part->search, id}, &part->owed, &part->expected, &end, error);
    if (r < 0)
        return r;

    /* Reading goes on to this snapshot's end, since an update moves a document past any earlier one. */
    ranges_copy(&part->unclaimed, &part->owed);
    ranges_remove(&part->unclaimed, (Range){end, POSITION_END});
    int64_t span = 0;
    for (size_t i = 0; i < part->unclaimed.count; i++)
        span += part->unclaimed.items[i].end - part->unclaimed.items[i].start;
    part->density = span > 0 ? (double)part->expected / (double)span : 1;
    part->page = MIN(part->page, part_full_page(survey.document_bytes));
    part->crowded.count = 0;
    part->delivered = 0;
    part->quiet_at = survey.checkpoint == survey.highest ? survey.highest : POSITION_UNKNOWN;

    LOCK_SCOPE(&source->mutex);
    sweep_prepare(source, part, &survey);
    part->cursor.started = part->unsaved = true;
    part->cursor.trusted_end =
        survey.checkpoint == POSITION_UNKNOWN ? POSITION_UNKNOWN : survey.checkpoint + 1;
    return PART_OPEN;
}

/* A retention policy may take an index that has been read, but a copy must not end well without one. */
static int pass_over(const ClusterSource *source, const Part *part, Error *error) {
    if (part->cursor.finished || !source->options.state)
        return PART_DONE;
    error_format(error, -EIDRM, "source index \"%s\" was deleted before it was read in full",
                 part->index->name);
    return error_hint(error, "Start the job afresh to copy the indices that are left.");
}

static int open_once(ClusterSource *source, Part *part, Error *error) {
    part_release(source, part);
    if (part_is_deleted(part))
        return pass_over(source, part, error);
    if (part->trouble) {
        *error = *part->trouble;
        int r = error->code == -EMSGSIZE ? 0 : backoff_wait(&part->backoff, OBSTACLE_UNREACHABLE, error);
        if (r < 0)
            return error->code = r == -ESTALE ? -EIO : r;
    }

    Survey survey;
    int r = part_survey(source, part, &survey, error);
    if (r < 0)
        return r;
    /* Deletes take a `_seq_no` too, so an unchanged highest one means that nothing has happened. */
    if (survey.highest != POSITION_UNKNOWN && survey.highest == part->loaded_quiet_at)
        return PART_DONE;
    return part->cursor.scrolls ? start_scroll(source, part, error)
                                : start_snapshot(source, part, survey, error);
}

static int open_with_retries(ClusterSource *source, Part *part, Error *error) {
    int r = 0;
    while ((r = open_once(source, part, error)) == -ESTALE)
        part_note_trouble(part, error);
    free(TAKE_PTR(part->trouble));
    return r;
}

int part_open(ClusterSource *source, Part *part, Error *error) {
    const ClusterSourceOptions *options = &source->options;
    int r = open_with_retries(source, part, error);
    if (r == -ENOENT && options->find_deleted && (r = options->find_deleted(options->context, error)) == 0)
        r = open_with_retries(source, part, error);

    /* A worker that keeps crashing would otherwise use up the server's contexts between checkpoints. */
    if (r == PART_OPEN && options->resumed && state_commit(options->state, error) < 0)
        return error->code;
    return r;
}

/* Such a query matches other documents from one page to the next, so no count can be held against it. */
static bool query_drifts(const Search *search) {
    const char *queries[] = {search->job ? search->job->source.query : NULL, search->filter};
    for (size_t i = 0; i < ELEMENTSOF(queries); i++)
        for (const char *now = queries[i]; now && (now = strstr(now, "now")); now++)
            if (strchr("\"-+/ ]}", now[3]) && strchr("\" [{<>=", now[-1]))
                return true;
    return (queries[0] && (strstr(queries[0], "\"random_score\"") || strstr(queries[0], "Math.random")));
}

static int check_count(ClusterSource *source, Part *part, Error *error) {
    if (part->cursor.scrolls || part->delivered >= part->expected || query_drifts(&part->search))
        return 0;
    LOCK_SCOPE(&source->mutex);
    ranges_copy(&part->cursor.unread, &part->owed);
    part->cursor.revisit_from = 0;
    part->unsaved = true;
    /* Pages did arrive, which must not count as ground gained. */
    part->backoff.failures = part->shortfalls++;
    return error_set(error, -ESTALE, "shard %d of \"%s\" returned %" PRId64 " of its %" PRId64 " documents",
                     part->search.shard, part->search.index, part->delivered, part->expected);
}

static int conclude(ClusterSource *source, Part *part, Error *error) {
    int r = check_count(source, part, error);
    if (r == 0 && source->options.shard_read) {
        Snapshot snapshot = {&part->search, part->cursor.context};
        r = source->options.shard_read(source->options.context, part->number,
                                       part->cursor.scrolls ? NULL : &snapshot, error);
    }
    if (r < 0)
        return r;

    if (part->sweep.leftover_end > 0)
        swept_forget(source->marks, part->number, 0, POSITION_END);
    LOCK_SCOPE(&source->mutex);
    part->cursor.finished = part->unsaved = true;
    part->cursor.unread.count = 0;
    if (source->options.shard_read && !part->cursor.scrolls)
        part->cursor.quiet_at = part->quiet_at;
    return 0;
}

int part_close(ClusterSource *source, Part *part, Error *error) {
    int r = part->trouble ? 0 : conclude(source, part, error);
    if (r == -ESTALE)
        part_note_trouble(part, error);
    if (part->trouble)
        return part_open(source, part, error);
    part_release(source, part);
    return r < 0 ? r : PART_DONE;
}
