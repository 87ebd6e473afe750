#include "migrate/reconcile.h"

#include "base/memory.h"
#include "endpoints/snapshot.h"
#include "migrate/migration.h"
#include "pipeline/books.h"
#include "state/ledger_follow.h"

/* Each step divides the cells whose counts differ by this much, down to single positions. */
#define BRANCHING 32

/* Within the strictest servers' limits on buckets and clauses. */
#define MOST_CELLS 8192
#define MOST_RANGES 512

typedef struct Comparison {
    Migration *migration;
    uint32_t part;
    const Snapshot *snapshot;
    int64_t width;
    RangeSet differing;
} Comparison;

static void forget(void *books, DocumentKey key) {
    books_forget(books, key);
}

static void vanish(const Migration *migration, uint32_t part, Range range) {
    ledger_vanish(migration->ledger, part, range.start, range.end, forget, migration->books);
}

static void judge_cell(Comparison *comparison, Range cell, int64_t in_ledger, int64_t in_source) {
    if (in_ledger == in_source)
        return;
    if (in_source > 0 && comparison->width > 1) {
        ranges_add(&comparison->differing, cell);
        return;
    }
    vanish(comparison->migration, comparison->part, cell);
    /* Several share this position, as after `_shrink`. Reading it again shows which are left. */
    if (in_source > 0)
        ledger_add_redo(comparison->migration->ledger, comparison->part, cell.start);
}

static int compare_ranges(Comparison *comparison, const RangeSet *ranges, Error *error) {
    json_auto_t *cells = NULL;
    int r = snapshot_histogram(comparison->snapshot, ranges, comparison->width, &cells, error);
    _cleanup_free_ int64_t *counts = xcalloc(MOST_CELLS, sizeof *counts);
    int64_t width = comparison->width;
    size_t next = 0;
    for (size_t i = 0; r == 0 && i < ranges->count; i++) {
        Range range = ranges->items[i];
        ledger_histogram(comparison->migration->ledger, comparison->part, range.start, width,
                         (size_t)((range.end - range.start) / width), counts);
        for (int64_t start = range.start; start < range.end; start += width) {
            const json_t *cell = json_array_get(cells, next);
            bool present = cell && (int64_t)json_number_value(json_at(cell, "key")) == start;
            next += present;
            judge_cell(comparison, (Range){start, start + width}, counts[(start - range.start) / width],
                       present ? json_integer_value(json_at(cell, "doc_count")) : 0);
        }
    }
    return r;
}

/* Takes as much off the front of `ranges` as one request can count. */
static void take_portion(RangeSet *ranges, int64_t width, RangeSet *portion) {
    portion->count = 0;
    for (int64_t room = MOST_CELLS * width; room > 0 && ranges->count > 0 && portion->count < MOST_RANGES;) {
        Range range = ranges->items[0];
        range.end = MIN(range.end, range.start + room);
        room -= range.end - range.start;
        ranges_add(portion, range);
        ranges_remove(ranges, range);
    }
}

static int descend(Migration *migration, uint32_t part, const Snapshot *snapshot, RangeSet *ranges,
                   int64_t width, Error *error) {
    _cleanup_(ranges_done) RangeSet portion = {0};
    int r = 0;
    while (r == 0 && ranges->count > 0) {
        take_portion(ranges, width, &portion);
        Comparison comparison = {.migration = migration, .part = part, .snapshot = snapshot, .width = width};
        r = compare_ranges(&comparison, &portion, error);
        if (r == 0 && comparison.differing.count > 0)
            r = descend(migration, part, snapshot, &comparison.differing, width / BRANCHING, error);
        ranges_done(&comparison.differing);
    }
    return r;
}

int reconcile_part(void *context, uint32_t part, const Snapshot *snapshot, Error *error) {
    Migration *migration = context;
    Ledger *ledger = migration->ledger;
    if (!snapshot) {
        vanish(migration, part, (Range){0, ledger->rules.generation});
        return 0;
    }

    int64_t count = 0;
    int r = snapshot_count(snapshot, NULL, &count, NULL, error);
    if (r < 0 || count == ledger_count(ledger, part))
        return r;

    int64_t extent = ledger_extent(ledger, part);
    int64_t width = LEDGER_CELL;
    while (extent / width >= MOST_CELLS)
        width *= BRANCHING;
    _cleanup_(ranges_done) RangeSet everything = {0};
    ranges_add(&everything, (Range){0, (extent / width + 1) * width});
    return descend(migration, part, snapshot, &everything, width, error);
}
