/* Cutting an open part into pages. Windows of `_seq_no` are about a page wide, and independent of each other,
 * so that even a single shard is read in parallel. */
#include "endpoints/part.h"

#include "base/lock.h"
#include "base/memory.h"
#include "state/swept.h"

#define PAGE_BYTES (2 * MIB)
#define MOST_PAGE_BYTES (6 * MIB)
#define MOST_SCROLL_PAGE_BYTES (16 * MIB) /* more, since a smaller page means starting again */
#define MOST_PAGE_DOCUMENTS 6000
#define PAGE_GROWTH 4
#define PAGE_SHRINKAGE 8

/* A scroll's pages never grow again, so past this it is the cap that gives way, for as long as it can. */
#define SMALL_SCROLL_PAGE 32

bool part_has_page(const Part *part) {
    if (part->status != PART_OPEN || part->trouble)
        return false;
    if (part->cursor.scrolls)
        return part->reading == 0 && !part->scroll.exhausted;
    if (sweep_is_under_way(&part->sweep))
        return part->sweep.unclaimed.count > 0;
    return part->unclaimed.count > 0 || part->crowded.count > 0;
}

/* A new snapshot waits until nothing of the old one is in flight, so two versions of a document never are. */
bool part_is_spent(const Part *part) {
    return part->status == PART_OPEN && part->unsettled == 0 && !part_has_page(part);
}

static void claim_window(Part *part, Claim *claim, size_t ceiling) {
    RangeSet *from = part->crowded.count > 0 ? &part->crowded : &part->unclaimed;
    Range first = from->items[0];
    /* The slack saves a second search for a window that holds a little more than expected. */
    claim->size = MIN(MIN(claim->page + claim->page / 4 + 1, ceiling + 1), part->widest);
    double width = from == &part->crowded ? 1 : (double)MIN(claim->page, claim->size - 1) / part->density;
    claim->window =
        (Range){first.start, first.start + (int64_t)CLAMP(width, 1, (double)(first.end - first.start))};
    if (claim->window.end - claim->window.start == 1)
        claim->size = part->widest;
    ranges_remove(from, claim->window);
    part->cursor.handed_end = MAX(part->cursor.handed_end, claim->window.end);
    part->unsaved = true;
}

size_t part_full_page(size_t document_bytes) {
    return CLAMP(PAGE_BYTES / MAX(document_bytes, 1), 1, MOST_PAGE_DOCUMENTS);
}

Claim *part_claim(Part *part, Batch *batch) {
    const Job *job = part->search.job;
    size_t ceiling = MIN(batch->limit ?: part->widest, part->widest);
    if (job && job->source.size > 0)
        ceiling = MIN(ceiling, (size_t)job->source.size);

    Claim *claim = arena_alloc(&batch->arena, sizeof *claim);
    *claim = (Claim){.part = part,
                     .context = arena_copy(&batch->arena, slice_of(part->cursor.context)).data,
                     .page = MIN(part->page, ceiling),
                     .trusted_end = part->cursor.trusted_end,
                     .huge = part->huge};
    if (part->sweep.pays)
        sweep_claim(part, claim, ceiling);
    else if (!part->cursor.scrolls)
        claim_window(part, claim, ceiling);
    part->reading++;
    part->unsettled++;
    return claim;
}

static void shrink_pages(Part *part, const Claim *claim) {
    part->huge = claim->page == 1;
    part->page = CLAMP(claim->page / PAGE_SHRINKAGE, 1, part->page);
}

/* A full page may have cut through the documents that share its last position. They are left to the next. */
static void account_for_window(Part *part, Claim *claim, Batch *batch) {
    size_t fetched = batch->count;
    claim->covered = claim->window;
    if (fetched >= claim->size && claim->window.end - claim->window.start > 1) {
        int64_t last = batch->hits[fetched - 1].position;
        while (batch->count > 0 && batch->hits[batch->count - 1].position == last)
            batch->count--;
        claim->covered.end = last;
        if (batch->count == 0)
            ranges_add(&part->crowded, (Range){last, last + 1});
        ranges_add(&part->unclaimed, (Range){last + (batch->count == 0), claim->window.end});
    }

    /* An empty window is not the end, but the next one may be much wider. */
    double density = (double)fetched / (double)MAX(claim->covered.end - claim->covered.start, 1);
    part->density = MAX(density, part->density / PAGE_GROWTH);
}

static void account_for_page(Part *part, Claim *claim, Batch *batch) {
    if (batch->count > 0) {
        size_t document_bytes = batch->input.size / batch->count;
        part->page = MIN(part->page * PAGE_GROWTH, part_full_page(document_bytes));
        part->huge = document_bytes > MOST_PAGE_BYTES / 2;
    }
    if (claim_sweeps(claim))
        sweep_account(part, claim, batch);
    else
        account_for_window(part, claim, batch);
    for (size_t i = 0; i < batch->count; i++) {
        batch->hits[i].resent = batch->hits[i].position < part->resent_end;
        batch->hits[i].revisited = batch->hits[i].position >= part->cursor.revisit_from;
    }
}

static void adopt_context(Part *part, Slice context) {
    if (!context.data || slice_equal(context, slice_of(part->cursor.context)))
        return;
    free(part->cursor.context);
    part->cursor.context = xstrndup(context.data, context.size);
    part->unsaved = true;
}

static int fetch_from_snapshot(ClusterSource *source, Claim *claim, Batch *batch, Error *error) {
    Part *part = claim->part;
    Slice context = {0};
    bool sweeps = claim_sweeps(claim);
    PageRequest request = {.positions = sweeps ? claim->band : claim->window,
                           .order = sweeps ? ORDER_STORED : ORDER_POSITION,
                           .first_ordinal = sweeps ? claim->window.start : 0,
                           .size = claim->size,
                           .reply_limit = claim->huge ? 0 : MOST_PAGE_BYTES};
    int r = snapshot_page(&(Snapshot){&part->search, claim->context}, &request, batch, &context, error);

    LOCK_SCOPE(&source->mutex);
    adopt_context(part, context);
    if (r == 0) {
        account_for_page(part, claim, batch);
        return 0;
    }
    ranges_add(sweeps ? &part->sweep.unclaimed : &part->unclaimed, claim->window);
    if (r != -EMSGSIZE || claim->huge)
        return r;
    shrink_pages(part, claim);
    return 0;
}

static int fetch_scroll(ClusterSource *source, Claim *claim, Batch *batch, Error *error) {
    Part *part = claim->part;
    Scroll scroll = part->scroll;
    int r = scroll_next(&part->search, &scroll, claim->page, claim->huge ? 0 : MOST_SCROLL_PAGE_BYTES, batch,
                        error);

    LOCK_SCOPE(&source->mutex);
    part->scroll = scroll;
    adopt_context(part, slice_of(scroll.id));
    if (r == -EMSGSIZE && !(claim->huge && claim->page == 1)) {
        if (claim->huge || claim->page > SMALL_SCROLL_PAGE)
            shrink_pages(part, claim);
        part->huge = claim->page <= SMALL_SCROLL_PAGE;
        part_note_trouble(part, error);
        return 0;
    }
    if (scroll.read > part->furthest && r == 0) {
        part->furthest = scroll.read;
        backoff_reset(&part->backoff);
    }
    for (size_t i = 0; i < batch->count; i++)
        batch->hits[i].resent = batch->hits[i].revisited = part->repeats;
    return r;
}

int part_fetch(ClusterSource *source, Claim *claim, Batch *batch, Error *error) {
    Part *part = claim->part;
    int r = part->cursor.scrolls ? fetch_scroll(source, claim, batch, error)
                                 : fetch_from_snapshot(source, claim, batch, error);
    size_t fetched = batch->count;
    if (r == 0 && fetched > 0 && !part->cursor.scrolls && batch->hits[0].position < part->sweep.leftover_end)
        r = swept_leave_out(source->marks, batch, error);

    LOCK_SCOPE(&source->mutex);
    if (r == -ESTALE)
        part_note_trouble(part, error);
    /* Reading a band again is no ground gained, or a page that always fails would be tried for ever. */
    if (batch->count > 0 && !part->cursor.scrolls)
        backoff_reset(&part->backoff);
    part->delivered += (int64_t)fetched;
    part->reading--;
    source->reading--;
    pthread_cond_broadcast(&source->changed);
    return r == -ESTALE ? 0 : r;
}
