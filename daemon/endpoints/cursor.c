#include "endpoints/cursor.h"

#include <inttypes.h>

#include "base/memory.h"

/* Each range becomes a clause of a query, and servers take 1,024. */
#define MOST_RANGES 500

/* Puts `count` ranges in place of those from `first` up to `past`. */
static void splice(RangeSet *set, size_t first, size_t past, const Range *ranges, size_t count) {
    size_t total = set->count - (past - first) + count;
    GROW(set->items, set->capacity, total + 1);
    memmove(set->items + first + count, set->items + past, (set->count - past) * sizeof(Range));
    memcpy(set->items + first, ranges, count * sizeof(Range));
    set->count = total;
}

void ranges_add(RangeSet *set, Range range) {
    if (range.start >= range.end)
        return;
    size_t first = 0;
    while (first < set->count && set->items[first].end < range.start)
        first++;
    size_t past = first;
    for (; past < set->count && set->items[past].start <= range.end; past++)
        range = (Range){MIN(range.start, set->items[past].start), MAX(range.end, set->items[past].end)};
    splice(set, first, past, &range, 1);
}

void ranges_remove(RangeSet *set, Range range) {
    if (range.start >= range.end)
        return;
    size_t first = 0;
    while (first < set->count && set->items[first].end <= range.start)
        first++;
    size_t past = first;
    while (past < set->count && set->items[past].start < range.end)
        past++;
    if (first == past)
        return;

    Range rest[2];
    size_t count = 0;
    if (set->items[first].start < range.start)
        rest[count++] = (Range){set->items[first].start, range.start};
    if (set->items[past - 1].end > range.end)
        rest[count++] = (Range){range.end, set->items[past - 1].end};
    splice(set, first, past, rest, count);
}

bool ranges_contain(const RangeSet *set, int64_t value) {
    for (size_t i = 0; i < set->count && set->items[i].start <= value; i++)
        if (value < set->items[i].end)
            return true;
    return false;
}

void ranges_copy(RangeSet *set, const RangeSet *from) {
    set->count = 0;
    if (from->count > 0)
        splice(set, 0, 0, from->items, from->count);
}

void ranges_done(RangeSet *set) {
    free(set->items);
    *set = (RangeSet){0};
}

static char *key_of_part(uint32_t part) {
    return xasprintf("cursor/%" PRIu32, part);
}

int cursor_load(State *state, uint32_t part, Cursor *ret_cursor, Error *error) {
    _cleanup_free_ char *key = key_of_part(part);
    json_auto_t *json = NULL;
    int r = state ? state_get(state, key, &json, error) : 0;
    if (r < 0)
        return r;
    if (!json) {
        *ret_cursor = (Cursor){.revisit_from = POSITION_END, .quiet_at = POSITION_UNKNOWN};
        return 0;
    }

    const char *context = json_string_value(json_at(json, "context"));
    *ret_cursor = (Cursor){
        .started = json_is_true(json_at(json, "started")),
        .finished = json_is_true(json_at(json, "finished")),
        .scrolls = json_is_true(json_at(json, "scrolls")),
        .context = context ? xstrdup(context) : NULL,
        .trusted_end = json_integer_value(json_at(json, "trusted_end")),
        .revisit_from = json_integer_value(json_at(json, "revisit_from")),
        .handed_end = json_integer_value(json_at(json, "handed_end")),
        .quiet_at = json_integer_value(json_at(json, "quiet_at")),
    };
    size_t i = 0;
    json_t *range = NULL;
    json_array_foreach (json_at(json, "unread"), i, range)
        ranges_add(&ret_cursor->unread, (Range){json_integer_value(json_array_get(range, 0)),
                                                json_integer_value(json_array_get(range, 1))});
    return 0;
}

int cursor_save(State *state, uint32_t part, const Cursor *cursor, Error *error) {
    json_t *unread = json_array();
    for (size_t i = 0; i < cursor->unread.count; i++)
        json_array_append_new(unread, json_pack("[II]", (json_int_t)cursor->unread.items[i].start,
                                                (json_int_t)cursor->unread.items[i].end));
    json_auto_t *json =
        json_pack("{sb sb sb ss* so sI sI sI sI}", "started", cursor->started, "finished", cursor->finished,
                  "scrolls", cursor->scrolls, "context", cursor->context, "unread", unread, "trusted_end",
                  (json_int_t)cursor->trusted_end, "revisit_from", (json_int_t)cursor->revisit_from,
                  "handed_end", (json_int_t)cursor->handed_end, "quiet_at", (json_int_t)cursor->quiet_at);
    _cleanup_free_ char *key = key_of_part(part);
    return state_put(state, key, json, error);
}

void cursor_done(Cursor *cursor) {
    free(cursor->context);
    ranges_done(&cursor->unread);
}

void cursor_rewind(Cursor *cursor) {
    int64_t from = cursor->trusted_end;
    /* Without a global checkpoint, an update may have filled any gap above the lowest unread document. */
    if (from == POSITION_UNKNOWN)
        from = cursor->unread.count > 0 ? cursor->unread.items[0].start : 0;
    ranges_add(&cursor->unread, (Range){from, POSITION_END});
    if (cursor->started)
        cursor->revisit_from = MIN(cursor->revisit_from, from);
}

int cursor_reopen(State *state, uint32_t part, int64_t position, Error *error) {
    _cleanup_(cursor_done) Cursor cursor = {0};
    int r = cursor_load(state, part, &cursor, error);
    if (r < 0)
        return r;
    Range range = {position, position + 1};
    if (cursor.unread.count >= MOST_RANGES)
        range.start = MIN(position, cursor.unread.items[cursor.unread.count - 1].start);
    ranges_add(&cursor.unread, range);
    return cursor_save(state, part, &cursor, error);
}
