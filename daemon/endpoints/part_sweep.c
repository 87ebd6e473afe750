/* Reading a band of positions in the order in which its documents are stored. For a page without a gap the
 * server unpacks each compressed block once; otherwise it does so for every document, at ten times the cost
 * or more. The cursor passes a band only as a whole, so until then its settled documents are on record. */
#include "endpoints/part.h"

/* An interruption has at most a band read again, and a band's edges leave gaps in a few dozen pages. */
#define BAND_PAGES 1024

/* Deletes tend to gather in a few segments. Past this they are taken to be everywhere. */
#define LEAST_DOCUMENTS_PER_DELETED 20

/* Among gaps a window is cut a little short, since what its page leaves over takes a search of its own. */
#define WINDOW_SHARE 0.97

/* Where every page would have a gap, windows cost the same, and none has to be read again. */
static bool may_have_runs(const Part *part, const Survey *survey) {
    if (survey->deleted > survey->documents / LEAST_DOCUMENTS_PER_DELETED)
        return false;
    /* A sorted index scatters any band over all of its storage. */
    if (json_at(part->index->settings, "index.sort.field"))
        return (size_t)part->expected <= BAND_PAGES * part->sweep.full_page;
    bool has_nested = survey->documents > MAX(survey->highest + 1, part->expected);
    return !has_nested;
}

void sweep_prepare(const ClusterSource *source, Part *part, const Survey *survey) {
    const Job *job = part->search.job;
    bool in_any_order = !source->options.shard_read && !(job && job->max_docs > 0);
    Sweep *sweep = &part->sweep;
    sweep->band = (Range){0};
    sweep->unclaimed.count = 0;
    sweep->full_page = part_full_page(survey->document_bytes);
    sweep->leftover_end = part->cursor.handed_end;
    sweep->pays =
        cluster_can(part->search.cluster)->stored_order && in_any_order && may_have_runs(part, survey);
    sweep->stride = MAX((double)(survey->documents + survey->deleted) / (double)MAX(part->expected, 1), 1);
}

bool sweep_is_under_way(const Sweep *sweep) {
    return sweep->band.start < sweep->band.end;
}

/* The documents may all lie at one end of the positions, so their average density is no guide to its width.
 */
static void start_band(Part *part, size_t page) {
    Sweep *sweep = &part->sweep;
    int64_t most = (int64_t)(BAND_PAGES * page), left = part->expected - part->delivered;
    sweep->band = part->unclaimed.items[0];
    if (left > most)
        sweep->band.end = sweep->band.start + MIN(sweep->band.end - sweep->band.start, most);
    sweep->documents_left = MIN(left, most);
    ranges_add(&sweep->unclaimed, (Range){0, POSITION_END});
    ranges_remove(&part->unclaimed, sweep->band);
}

void sweep_claim(Part *part, Claim *claim, size_t ceiling) {
    Sweep *sweep = &part->sweep;
    if (!sweep_is_under_way(sweep))
        start_band(part, MIN(sweep->full_page, ceiling));
    claim->window = sweep->unclaimed.items[0];
    double width = (double)(claim->window.end - claim->window.start);
    claim->size = (size_t)MIN(MIN(width, width / sweep->stride * 1.25 + 1), (double)claim->page);
    sweep->documents_left -= (int64_t)claim->size;
    /* A guess at where the next page begins lets another lane fetch that now. */
    double reach = (double)claim->page * MAX(sweep->stride * WINDOW_SHARE, 1);
    if (sweep->documents_left >= 0 && reach < width)
        claim->window.end = claim->window.start + (int64_t)reach;
    claim->band = sweep->band;
    ranges_remove(&sweep->unclaimed, claim->window);
}

/* A page may end before its window or reach past it. It keeps what no other page has been given. */
static void take_ordinals(Sweep *sweep, const Claim *claim, Batch *batch) {
    Range read = {claim->window.start, POSITION_END};
    if (batch->count >= claim->size)
        read.end = (int64_t)batch->hits[batch->count - 1].ordinal + 1;
    if (batch->count > 1)
        sweep->stride = (double)(batch->hits[batch->count - 1].ordinal - batch->hits[0].ordinal) /
                        (double)(batch->count - 1);

    ranges_add(&sweep->unclaimed, claim->window);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (ranges_contain(&sweep->unclaimed, batch->hits[i].ordinal))
            batch->hits[kept++] = batch->hits[i];
    batch->count = kept;
    ranges_remove(&sweep->unclaimed, read);
    sweep->documents_left += (int64_t)(claim->size - MIN(kept, claim->size));
}

static int compare_positions(const void *a, const void *b) {
    int64_t left = ((const Hit *)a)->position, right = ((const Hit *)b)->position;
    return (left > right) - (left < right);
}

/* The ledger and the marks rely on it. Mostly a page is in that order as it comes. */
static void sort_by_position(Batch *batch) {
    size_t rising = 1;
    while (rising < batch->count && batch->hits[rising - 1].position <= batch->hits[rising].position)
        rising++;
    if (rising < batch->count)
        qsort(batch->hits, batch->count, sizeof *batch->hits, compare_positions);
}

void sweep_account(Part *part, const Claim *claim, Batch *batch) {
    take_ordinals(&part->sweep, claim, batch);
    if (batch->count == 0)
        return;
    sort_by_position(batch);
    part->cursor.handed_end = MAX(part->cursor.handed_end, batch->hits[batch->count - 1].position + 1);
    part->unsaved = true;
}

Range sweep_end_band(Part *part) {
    Sweep *sweep = &part->sweep;
    Range band = sweep->band;
    if (part->unsettled > 0 || sweep->unclaimed.count > 0)
        return (Range){0};
    sweep->band = (Range){0};
    return band;
}
