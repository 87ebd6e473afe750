/* Lists and arrays. */
#include "runtime/list.h"

#include "runtime/document.h"
#include "runtime/object.h"

void check_access(Runtime *rt, Access access, bool resizing) {
    if (access == ACCESS_SHARED)
        refuse(rt, "changing params is not supported; change a copy, such as new ArrayList(params.tags)");
    if (access == ACCESS_READ_ONLY || (access == ACCESS_FIXED_SIZE && resizing))
        throw_plain(rt, T_OPERATION_ERROR);
}

Value list_new(Runtime *rt, Type type) {
    return object_value(type, NEW(rt, List, .access = ACCESS_FULL));
}

Value array_new(Runtime *rt, Type type, int64_t count) {
    if (count < 0)
        throw_error(rt, T_ARRAY_SIZE_ERROR, "%ld", (long)count);

    Type element = type - ARRAY_OF;
    Value *items = allocate(rt, (size_t)count * sizeof(Value));
    for (int64_t i = 0; i < count; i++)
        items[i] = whole_value(type_is_primitive(element) ? element : T_NULL, 0);
    return object_value(type, NEW(rt, List, .items = items, .count = (uint32_t)count));
}

List *list_of(Runtime *rt, Value list) {
    List *self = list.object;

    if (self->unread)
        document_read_list(rt, self);
    if (self->whole) {
        descend(rt, HERE);
        const List *whole = list_of(rt, object_value(T_LIST, self->whole));
        ascend(rt);
        if (whole->revision != self->revision)
            throw_plain(rt, T_MODIFICATION_ERROR);
        self->items = whole->items + self->offset;
    }
    return self;
}

static List *list_at(Runtime *rt, Value list, int64_t index, bool may_be_end) {
    List *self = list_of(rt, list);

    if (index < 0 || index >= (int64_t)self->count + may_be_end)
        throw_error(rt, type_is_array(list.type) ? T_ARRAY_INDEX_ERROR : T_INDEX_ERROR,
                    "Index %ld out of bounds for length %u", (long)index, self->count);
    return self;
}

/* Java objects to the kind of list before it looks at an index. */
static Value changeable(Runtime *rt, Value list, bool resizing) {
    check_access(rt, ((List *)list.object)->access, resizing);
    return list;
}

static void start_change(Runtime *rt, List *self, bool resizing) {
    check_access(rt, self->access, resizing);
    for (; self; self = self->whole) {
        self->changed = true;
        self->revision += resizing;
    }
}

/* Replaces `removed` items at the index by `added` unset ones, and returns the first of those. */
static Value *splice(Runtime *rt, List *self, size_t index, uint32_t removed, uint32_t added) {
    start_change(rt, self, true);
    for (; self->whole; self = self->whole) {
        self->count += added - removed;
        index += self->offset;
    }

    size_t after = self->count - index - removed;
    self->items = reserve(rt, self->items, &self->capacity, (size_t)self->count + added, sizeof(Value));
    memmove(self->items + index + added, self->items + index + removed, after * sizeof(Value));
    self->count += added - removed;
    spend(rt, 1 + after / BYTES_PER_STEP);
    return self->items + index;
}

Value list_get(Runtime *rt, Value list, int64_t index) {
    return list_at(rt, list, index, false)->items[index];
}

Value list_set(Runtime *rt, Value list, int64_t index, Value item) {
    List *self = list_at(rt, changeable(rt, list, false), index, false);
    Value old = self->items[index];

    start_change(rt, self, false);
    self->items[index] = item;
    return old;
}

void list_insert(Runtime *rt, Value list, int64_t index, Value item) {
    *splice(rt, list_at(rt, changeable(rt, list, true), index, true), (size_t)index, 0, 1) = item;
}

void list_add(Runtime *rt, Value list, Value item) {
    list_insert(rt, list, list_of(rt, list)->count, item);
}

Value list_remove(Runtime *rt, Value list, int64_t index) {
    Value old = list_get(rt, changeable(rt, list, true), index);

    splice(rt, list.object, (size_t)index, 1, 0);
    return old;
}

void list_truncate(Runtime *rt, Value list, uint32_t count) {
    List *self = list_of(rt, list);

    if (count < self->count)
        splice(rt, self, count, self->count - count, 0);
}

Value list_view(Runtime *rt, Value list, int64_t from, int64_t to) {
    List *whole = list_of(rt, list);

    if (!whole->items)
        whole->items = reserve(rt, NULL, &whole->capacity, 0, sizeof(Value));
    if (from < 0 || to > whole->count)
        throw_error(rt, T_INDEX_ERROR, from < 0 ? "fromIndex = %ld" : "toIndex = %ld",
                    (long)(from < 0 ? from : to));
    if (from > to)
        throw_error(rt, T_ARGUMENT_ERROR, "fromIndex(%ld) > toIndex(%ld)", (long)from, (long)to);
    return object_value(T_LIST, NEW(rt, List, .count = (uint32_t)(to - from), .revision = whole->revision,
                                    .access = whole->access, .whole = whole, .offset = (uint32_t)from));
}

/* Makes the comparisons that Java makes on a short list, so that a comparator which never answers "equal",
 * as many in scripts do, puts ties in the same order. */
static void sort_short(Runtime *rt, Value *items, size_t count, Value comparator) {
    bool falling = value_compare_by(rt, comparator, items[1], items[0]) < 0;
    size_t sorted = 2;

    while (sorted < count &&
           (value_compare_by(rt, comparator, items[sorted], items[sorted - 1]) < 0) == falling)
        sorted++;
    for (size_t i = 0; falling && i < sorted / 2; i++) {
        Value first = items[i];
        items[i] = items[sorted - 1 - i];
        items[sorted - 1 - i] = first;
    }
    for (; sorted < count; sorted++) {
        Value item = items[sorted];
        size_t low = 0;
        for (size_t high = sorted; low < high;) {
            size_t middle = (low + high) / 2;
            if (value_compare_by(rt, comparator, item, items[middle]) < 0)
                high = middle;
            else
                low = middle + 1;
        }
        memmove(items + low + 1, items + low, (sorted - low) * sizeof(Value));
        items[low] = item;
    }
}

static void merge_sort(Runtime *rt, Value *items, size_t count, Value *spare, Value comparator) {
    if (count < 32) {
        sort_short(rt, items, count, comparator);
        return;
    }

    size_t half = count / 2;
    merge_sort(rt, items, half, spare, comparator);
    merge_sort(rt, items + half, count - half, spare, comparator);
    memcpy(spare, items, half * sizeof(Value));
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && value_compare_by(rt, comparator, items[right], spare[left]) < 0;
        items[out] = take_right ? items[right++] : spare[left++];
    }
}

void list_sort(Runtime *rt, Value list, Value comparator) {
    List *self = list_of(rt, list);
    uint32_t revision = self->revision;

    if (self->count > 1) {
        start_change(rt, self, false);
        merge_sort(rt, self->items, self->count, allocate(rt, self->count / 2 * sizeof(Value)), comparator);
    }
    if (self->revision != revision)
        throw_plain(rt, T_MODIFICATION_ERROR);
}
