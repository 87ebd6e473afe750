/* Reading a band of positions in the order in which its documents are stored. The server then unpacks each
 * compressed block once, where for a window it does so for every document. The cursor passes a band only as a
 * whole, so until then its settled documents are kept on record. */
#include "endpoints/part.h"

/* An interruption has at most a band read again, and each band has a few pages that are no cheaper. */
#define MOST_BAND_PAGES 128
#define LEAST_BAND_PAGES 16

/* One gap in a page, be it a deleted, nested or unwanted document, costs that page the whole gain. */
#define LEAST_DOCUMENTS_PER_DELETED 10000

void sweep_prepare(const ClusterSource *source, Part *part, const Survey *survey) {
    const Search *search = &part->search;
    bool in_any_order = !source->options.shard_read && !(search->job && search->job->max_docs > 0);
    bool narrowed = search->filter || search->ids || (search->job && search->job->source.query);
    bool may_be_nested = survey->documents > survey->highest + 1;

    Sweep *sweep = &part->sweep;
    sweep->band = (Range){0};
    sweep->unclaimed.count = 0;
    sweep->leftover_end = part->cursor.handed_end;
    sweep->document_bytes = survey->document_bytes;
    sweep->owes_all = part->expected == survey->documents;
    sweep->pays = cluster_can(search->cluster)->stored_order && in_any_order &&
                  survey->checkpoint != POSITION_UNKNOWN &&
                  survey->deleted <= survey->documents / LEAST_DOCUMENTS_PER_DELETED &&
                  (sweep->owes_all || !(narrowed || may_be_nested));
}

bool sweep_is_under_way(const Sweep *sweep) {
    return sweep->band.start < sweep->band.end;
}

void sweep_start_band(Part *part, size_t page) {
    Sweep *sweep = &part->sweep;
    if (!sweep->pays || sweep_is_under_way(sweep) || part->unclaimed.count == 0 ||
        part->unclaimed.items[0].start < sweep->leftover_end)
        return;

    Range first = part->unclaimed.items[0];
    double pages = (double)(first.end - first.start) * part->density / (double)page;
    bool whole =
        sweep->owes_all && first.start == 0 && part->unclaimed.count == 1 && pages <= MOST_BAND_PAGES;
    sweep->owes_all = false;
    if (!whole) {
        /* Its pages come one after another, so some positions are left for lanes that cannot wait. */
        double taken = MIN(pages * 3 / 4, MOST_BAND_PAGES);
        if (taken < LEAST_BAND_PAGES)
            return;
        first.end = first.start + (int64_t)((double)(first.end - first.start) * taken / pages);
        if (first.start == first.end)
            return;
    }
    sweep->band = first;
    sweep->gapless_end = whole ? part->expected : 0;
    ranges_add(&sweep->unclaimed, (Range){0, POSITION_END});
    ranges_remove(&part->unclaimed, first);
}

void sweep_claim(Sweep *sweep, Claim *claim) {
    claim->band = sweep->band;
    claim->size = claim->page;
    claim->window = sweep->unclaimed.items[0];
    /* Where the next page begins is known beforehand only as far as there are no gaps. */
    int64_t end = claim->window.start + (int64_t)claim->page;
    if (end <= sweep->gapless_end)
        claim->window.end = MIN(claim->window.end, end);
    ranges_remove(&sweep->unclaimed, claim->window);
    sweep->unsettled++;
}

static int compare_positions(const void *a, const void *b) {
    int64_t left = ((const Hit *)a)->position, right = ((const Hit *)b)->position;
    return (left > right) - (left < right);
}

void sweep_account(Part *part, const Claim *claim, Batch *batch) {
    if (batch->count >= claim->size)
        ranges_add(&part->sweep.unclaimed,
                   (Range){(int64_t)batch->hits[batch->count - 1].ordinal + 1, claim->window.end});
    while (batch->count > 0 && batch->hits[batch->count - 1].ordinal >= claim->window.end)
        batch->count--;
    if (batch->count == 0)
        return;

    /* The ledger and the marks rely on it. Mostly the page is in that order as it comes. */
    size_t rising = 1;
    while (rising < batch->count && batch->hits[rising - 1].position <= batch->hits[rising].position)
        rising++;
    if (rising < batch->count)
        qsort(batch->hits, batch->count, sizeof *batch->hits, compare_positions);
    part->cursor.handed_end = MAX(part->cursor.handed_end, batch->hits[batch->count - 1].position + 1);
    part->unsaved = true;
}

Range sweep_settle(Sweep *sweep) {
    Range band = sweep->band;
    if (--sweep->unsettled > 0 || sweep->unclaimed.count > 0)
        return (Range){0};
    sweep->band = (Range){0};
    return band;
}
