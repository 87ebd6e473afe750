/* Which old mapping types are parents and children of which. */
#pragma once

#include <reindexd/plugin.h>

typedef struct Kin {
    RxText type;
    const struct Kin *parent;
    const struct Kin *root;
    RxValue *name;
    bool has_grandchildren; /* set on a root */
} Kin;

typedef struct Families {
    Kin *members;
    size_t count;
    RxValue *numbers;   /* {TYPE: its place in members} */
    const Kin *adopter; /* parent_type: the parent of every document that has a _parent */
} Families;

/* From the parameters `relations` or `parent_type`, or else from the source's mappings. */
void families_load(RxCtx *ctx, RxValue *parameters, Families *families);

/* NULL for a type that is in no family. */
const Kin *families_find(RxCtx *ctx, const Families *families, RxText type);
