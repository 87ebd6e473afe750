#include "document/source_filter.h"

#include "document/pattern.h"

struct SourceFilter {
    size_t include_count;
    size_t count;
    Pattern patterns[]; /* the includes, then the excludes */
};

/* The state inside one container. */
typedef struct Level {
    const SourceFilter *filter;
    Tree *tree;
    const int *states; /* one per pattern */
    int *inner_states; /* the same inside the member at hand */
    bool included;     /* it lies in a field that an include matched */
} Level;

const SourceFilter *source_filter_compile(const char *const *includes, size_t include_count,
                                          const char *const *excludes, size_t exclude_count, Arena *arena) {
    size_t count = include_count + exclude_count;
    SourceFilter *filter = arena_alloc(arena, sizeof *filter + count * sizeof(Pattern));
    filter->include_count = include_count;
    filter->count = count;
    for (size_t i = 0; i < count; i++) {
        const char *text = i < include_count ? includes[i] : excludes[i - include_count];
        filter->patterns[i] = pattern_compile(slice_of(text), true, arena);
    }
    return filter;
}

/* The closest relation of the key to any pattern of a range. */
static RxRelation relate(const Level *level, size_t from, size_t to, Slice key) {
    RxRelation closest = RX_UNRELATED;
    for (size_t i = from; i < to; i++) {
        level->inner_states[i] = level->states[i];
        RxRelation relation = pattern_advance(&level->filter->patterns[i], &level->inner_states[i], key);
        closest = MAX(closest, relation);
    }
    return closest;
}

static bool keep_member(void *argument, Node *object, size_t slot);
static bool keep_element(void *argument, Node *array, size_t slot);

/* Returns whether anything is left in it. */
static bool filter_container(Level level, Node *container) {
    level.inner_states = arena_alloc(level.tree->arena, level.filter->count * sizeof(int));
    node_retain(container, container->kind == RX_OBJECT ? keep_member : keep_element, &level);
    return container->count > 0;
}

static bool keep_element(void *argument, Node *array, size_t slot) {
    const Level *level = argument;
    if (!kind_is_container(node_kind_at(array, slot)))
        return level->included;
    return filter_container(*level, node_at(array, slot));
}

static bool keep_member(void *argument, Node *object, size_t slot) {
    const Level *level = argument;
    const SourceFilter *filter = level->filter;
    Slice key = member_key(&object->members[slot]);
    RxRelation include = level->included ? RX_BELOW : relate(level, 0, filter->include_count, key);
    RxRelation exclude = relate(level, filter->include_count, filter->count, key);
    if (include == RX_UNRELATED || exclude >= RX_SAME)
        return false;

    bool included = include >= RX_SAME;
    if (!kind_is_container(node_kind_at(object, slot)) || (included && exclude == RX_UNRELATED))
        return included;
    Level inner = {
        .filter = filter, .tree = level->tree, .states = level->inner_states, .included = included};
    return filter_container(inner, node_at(object, slot)) || included;
}

void source_filter_apply(const SourceFilter *filter, Tree *tree) {
    int *states = arena_alloc(tree->arena, filter->count * sizeof *states);
    for (size_t i = 0; i < filter->count; i++)
        states[i] = PATTERN_START;
    filter_container(
        (Level){.filter = filter, .tree = tree, .states = states, .included = filter->include_count == 0},
        tree->root);
}
