/* The host functions that compile a path and find its values. */
#include "host/path.h"

#include "base/limits.h"
#include "document/splice.h"
#include "host/metadata.h"
#include "host/prepare.h"
#include "host/table.h"
#include "host/values.h"

#define SOURCE_PREFIX "_source."
#define LONGEST_PATH (4 * KIB)

static bool check_name(Context *context, Slice name) {
    if (name.size == 0)
        return context_fail(context, "a field name is empty");
    if (name.size > LONGEST_PATH)
        return context_fail(context, "a field name is longer than %zu bytes", LONGEST_PATH);
    return value_check_text(context, name);
}

static const RxPath *compile(RxCtx *ctx, RxText text, uint32_t flags) {
    Context *context = context_of(ctx);
    Slice name = slice_of_text(text);
    if (!check_name(context, name))
        return NULL;

    RxPath *path = rx_alloc(ctx, sizeof *path);
    path->is_meta = metadata_by_name(name, &path->meta);
    if (name.size > strlen(SOURCE_PREFIX) && memcmp(name.data, SOURCE_PREFIX, strlen(SOURCE_PREFIX)) == 0)
        name = path_after_key(name, strlen(SOURCE_PREFIX) - 1);
    path->name = arena_copy(&context->arena, name);
    path->flags = memchr(name.data, '*', name.size) ? flags : flags & ~(uint32_t)RX_PATH_WILDCARDS;
    path->pattern = pattern_compile(name, path->flags & RX_PATH_WILDCARDS, &context->arena);

    if (flags & (RX_PATH_WRITE | RX_PATH_MOVE) && context->preparation) {
        if (path->is_meta)
            metadata_declare(context, path->meta);
        preparation_note_written(context, path, flags & RX_PATH_MOVE);
    }
    return path;
}

typedef struct Search {
    Context *context;
    uint32_t flags;
    const Pattern *pattern; /* NULL where keys are looked up rather than each tried */
    RxMatch *matches;
    size_t count;
    size_t capacity;
    bool too_deep;
} Search;

/* Where a search stands. */
typedef struct Place {
    const RxTrail *trail;
    Slice rest; /* of a literal name */
    int state;  /* of a pattern */
    unsigned depth;
    bool in_array;
} Place;

bool path_may_descend(Context *context, unsigned depth) {
    return depth <= LIMIT_NESTING || context_fail(context, "%s", splice_failure(-ELOOP));
}

static void add_match(Search *search, RxMatch match) {
    if (search->count == search->capacity) {
        search->capacity = search->capacity * 2 + 1;
        RxMatch *matches = arena_alloc(&search->context->arena, search->capacity * sizeof *matches);
        if (search->count > 0)
            memcpy(matches, search->matches, search->count * sizeof *matches);
        search->matches = matches;
    }
    search->matches[search->count++] = match;
}

static const RxTrail *extend_trail(Search *search, const Place *place, Node *object, size_t slot) {
    const RxTrail *outer = place->trail;
    RxTrail *trail = arena_alloc(&search->context->arena, sizeof *trail);
    *trail = (RxTrail){.outer = outer,
                       .object = object,
                       .key = member_key(&object->members[slot]),
                       .offset = outer ? outer->offset + outer->key.size + 1 : 0,
                       .in_array = place->in_array};
    return trail;
}

static void found(Search *search, const Place *place, Node *object, size_t slot) {
    if (node_kind_at(object, slot) == RX_NULL && !(search->flags & RX_PATH_NULLS))
        return;
    const RxTrail *trail = extend_trail(search, place, object, slot);
    add_match(search, (RxMatch){node_at(object, slot), object, text_of_slice(trail->key), slot, trail});
}

static void search_in(Search *search, const Place *place, Node *container);

/* `inner` has the rest of the name, or the pattern's state, for what the member holds. */
static void follow(Search *search, const Place *place, Node *object, size_t slot, Place inner) {
    if (!kind_is_container(node_kind_at(object, slot)))
        return;
    inner.trail = extend_trail(search, place, object, slot);
    inner.depth = place->depth + 1;
    search_in(search, &inner, node_at(object, slot));
}

static void search_by_pattern(Search *search, const Place *place, Node *object) {
    for (size_t slot = 0; slot < object->slots; slot++) {
        if (object->members[slot].removed ||
            pattern_rules_out(search->pattern, place->state, member_key(&object->members[slot])))
            continue;
        int state = place->state;
        RxRelation relation = pattern_advance(search->pattern, &state, member_key(&object->members[slot]));
        if (relation == RX_SAME || (relation == RX_BELOW && search->flags & RX_PATH_BELOW))
            found(search, place, object, slot);
        else if (state != PATTERN_DEAD)
            follow(search, place, object, slot, (Place){.state = state});
    }
}

static void reverse_matches(Search *search, size_t first) {
    for (size_t last = search->count; first + 1 < last; first++, last--) {
        RxMatch match = search->matches[first];
        search->matches[first] = search->matches[last - 1];
        search->matches[last - 1] = match;
    }
}

static void search_by_name(Search *search, const Place *place, Node *object) {
    Slice rest = place->rest;
    for (size_t size = path_next_key(rest, 0); size < rest.size; size = path_next_key(rest, size + 1))
        for (size_t slot = node_find(object, (Slice){rest.data, size}); slot != SLOT_NONE;
             slot = node_find_earlier(object, slot))
            follow(search, place, object, slot, (Place){.rest = path_after_key(rest, size)});

    /* Repeats turn up last first, but the last must be written last to prevail. */
    size_t first = search->count;
    for (size_t slot = node_find(object, rest); slot != SLOT_NONE; slot = node_find_earlier(object, slot))
        found(search, place, object, slot);
    reverse_matches(search, first);
}

static void search_elements(Search *search, const Place *place, Node *array) {
    Place inner = *place;
    inner.depth++;
    inner.in_array = true;
    for (size_t slot = 0; slot < array->slots; slot++)
        if (kind_is_container(node_kind_at(array, slot)))
            search_in(search, &inner, node_at(array, slot));
}

static void search_in(Search *search, const Place *place, Node *container) {
    search->too_deep = search->too_deep || !path_may_descend(search->context, place->depth);
    if (search->too_deep)
        return;
    node_open(container);
    if (container->kind == RX_ARRAY)
        search_elements(search, place, container);
    else if (search->pattern)
        search_by_pattern(search, place, container);
    else
        search_by_name(search, place, container);
}

bool path_exists(Context *context, Node *container, Slice name) {
    Search search = {.context = context, .flags = RX_PATH_NULLS};
    search_in(&search, &(Place){.rest = name}, container);
    return search.count > 0;
}

static size_t find(RxCtx *ctx, const RxPath *path, const RxMatch **ret_matches) {
    Search search = {.context = context_of(ctx)};
    Node *root = search.context->tree.root;
    if (path && path->is_meta) {
        Node *value = rx_meta(ctx, path->meta);
        if (value)
            add_match(&search,
                      (RxMatch){.value = value, .key = text_of_slice(path->name), .slot = path->meta});
    } else if (path && root) {
        search.flags = path->flags;
        search.pattern = path->flags & (RX_PATH_WILDCARDS | RX_PATH_BELOW) ? &path->pattern : NULL;
        search_in(&search, &(Place){.rest = path->name, .state = PATTERN_START}, root);
    }
    if (search.count == 0 && path && path->flags & RX_PATH_REQUIRED)
        context_fail(search.context, "field \"%s\" is missing or null", path->name.data);
    *ret_matches = search.matches;
    return search.count;
}

static bool replace_match(RxCtx *ctx, const RxMatch *match, RxValue *value) {
    if (match->holder)
        return rx_set_at(ctx, match->holder, match->slot, value);

    /* Respelling a routing, as masking does, is no decision to keep it against dest.routing. */
    Envelope *envelope = &context_of(ctx)->envelope;
    unsigned assigned = envelope->assigned;
    bool done = rx_set_meta(ctx, (RxMeta)match->slot, value);
    if (match->slot == RX_META_ROUTING)
        envelope->assigned = assigned;
    return done;
}

static bool remove_match(RxCtx *ctx, const RxMatch *match) {
    if (!match->holder)
        return replace_match(ctx, match, rx_new_null(ctx));
    rx_remove_at(ctx, match->holder, match->slot);
    return true;
}

static RxText match_name(RxCtx *ctx, const RxMatch *match) {
    const RxTrail *trail = match->trail;
    if (!trail || !trail->outer)
        return match->key;
    size_t size = trail->offset + trail->key.size;
    char *name = memset(arena_alloc(&context_of(ctx)->arena, size), '.', size);
    for (; trail; trail = trail->outer)
        memcpy(name + trail->offset, trail->key.data, trail->key.size);
    return (RxText){name, size};
}

static RxValue *match_element(RxCtx *ctx, const RxMatch *match) {
    (void)ctx;
    const RxTrail *trail = match->trail;
    while (trail && !trail->in_array)
        trail = trail->outer;
    return trail ? trail->object : NULL;
}

static bool is_metadata(RxCtx *ctx, const RxPath *path) {
    (void)ctx;
    return path && path->is_meta;
}

static RxRelation relation(RxCtx *ctx, const RxPath *path, RxText name) {
    (void)ctx;
    int state = PATTERN_START;
    return path && name.data ? pattern_advance(&path->pattern, &state, slice_of_text(name)) : RX_UNRELATED;
}

void table_add_paths(RxHost *host) {
    host->path = compile;
    host->find = find;
    host->replace_match = replace_match;
    host->remove_match = remove_match;
    host->match_name = match_name;
    host->match_element = match_element;
    host->is_metadata = is_metadata;
    host->relation = relation;
}
