/* Lists and arrays, which share one structure. */
#pragma once

#include "runtime/runtime.h"

typedef enum Access {
    ACCESS_FULL,
    ACCESS_FIXED_SIZE,
    ACCESS_READ_ONLY,
    ACCESS_SHARED, /* part of params, which every thread reads */
} Access;

/* Throws unless something with this access may be changed so. */
void check_access(Runtime *rt, Access access, bool resizing);

typedef struct List List;
struct List {
    Value *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t revision; /* Java's modCount */
    Access access;
    RxValue *origin; /* the array in the document that it stands for */
    bool unread;     /* its items are still there */
    bool changed;
    List *whole; /* of a subList */
    uint32_t offset;
};

Value list_new(Runtime *rt, Type type);

/* Filled with zeroes or nulls. */
Value array_new(Runtime *rt, Type type, int64_t count);

/* The only way to a list's items. */
List *list_of(Runtime *rt, Value list);

/* These throw if an index is out of range. */
Value list_get(Runtime *rt, Value list, int64_t index);
Value list_set(Runtime *rt, Value list, int64_t index, Value item);
void list_insert(Runtime *rt, Value list, int64_t index, Value item);
Value list_remove(Runtime *rt, Value list, int64_t index);
Value list_view(Runtime *rt, Value list, int64_t from, int64_t to);

void list_add(Runtime *rt, Value list, Value item);
void list_truncate(Runtime *rt, Value list, uint32_t count);

/* Stable. A null comparator means the natural order. */
void list_sort(Runtime *rt, Value list, Value comparator);
