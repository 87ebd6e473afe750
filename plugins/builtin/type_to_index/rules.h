/* The rules of OpenSearch Migration Assistant's type mapping transformer: which index a type goes to. */
#pragma once

#include <reindexd/plugin.h>

typedef struct Rule {
    const RxRegex *regex; /* over INDEX/TYPE */
    RxText target;
} Rule;

typedef struct Rules {
    RxValue *by_name; /* staticMappings */
    Rule *by_pattern;
    size_t count;
    int source_version; /* from sourceProperties, or 0 */
    bool mention_doc;   /* whether it matters that a type counts as _doc */
} Rules;

/* `options` has staticMappings, regexMappings and sourceProperties, or some of them. */
void rules_load(RxCtx *ctx, RxValue *options, Rules *rules);

/* The options of one entry of a transformation.json. */
RxValue *rules_options_of(RxCtx *ctx, RxValue *entry);

/* Absent if documents of this type are dropped. */
RxText rules_apply(RxCtx *ctx, const Rules *rules, RxText index, RxText type);
