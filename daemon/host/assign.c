/* The host function that writes at a path. The value goes wherever the field exists, however it is spelled
 * there; failing that, into the objects that exist on its way; failing that, into new ones. */
#include "host/path.h"
#include "host/table.h"
#include "host/values.h"

typedef struct Assignment {
    Context *context;
    const RxPath *path;
    Node *value;
    bool replace;
    bool written;
    RxMapper make; /* if set, it gives the value, and fields that exist are left alone */
    const void *argument;
} Assignment;

static bool place(Assignment *assignment, Node *container, Slice rest, unsigned depth);

static bool fail_exists(const Assignment *assignment) {
    return context_fail(assignment->context, "field \"%s\" already exists", assignment->path->name.data);
}

static bool fail_blocked(const Assignment *assignment) {
    return context_fail(assignment->context,
                        "field \"%s\" cannot be made, because what is on its way is not an object",
                        assignment->path->name.data);
}

/* `slot` is the key's last, or SLOT_NONE. */
static bool write_member(Assignment *assignment, Node *object, Slice key, size_t slot) {
    for (; !assignment->replace && slot != SLOT_NONE; slot = node_find_earlier(object, slot))
        if (node_kind_at(object, slot) != RX_NULL)
            return assignment->make || fail_exists(assignment);
    if (assignment->make) {
        Context *context = assignment->context;
        assignment->value =
            value_to_store(context, assignment->make(&context->public, NULL, assignment->argument));
        if (!assignment->value)
            return false;
    }
    node_put(object, key, assignment->value);
    return assignment->written = true;
}

static bool overwrite(Assignment *assignment, Node *object, Slice rest, unsigned depth) {
    Context *context = assignment->context;
    for (size_t size = path_next_key(rest, 0); size < rest.size; size = path_next_key(rest, size + 1))
        for (size_t slot = node_find(object, (Slice){rest.data, size}); slot != SLOT_NONE;
             slot = node_find_earlier(object, slot)) {
            Node *inner = node_at(object, slot);
            Slice inner_rest = path_after_key(rest, size);
            if (kind_is_container(inner->kind) && path_exists(context, inner, inner_rest) &&
                !place(assignment, inner, inner_rest, depth + 1))
                return false;
        }
    size_t slot = node_find(object, rest);
    return slot == SLOT_NONE || write_member(assignment, object, rest, slot);
}

static bool create(Assignment *assignment, Node *object, Slice rest, unsigned depth) {
    Tree *tree = &assignment->context->tree;
    bool blocked = false;
    for (size_t size = path_next_key(rest, 0); size < rest.size; size = path_next_key(rest, size + 1)) {
        size_t slot = node_find(object, (Slice){rest.data, size});
        RxKind kind = slot == SLOT_NONE ? RX_NULL : node_kind_at(object, slot);
        if (kind_is_container(kind))
            return place(assignment, node_at(object, slot), path_after_key(rest, size), depth + 1);
        blocked |= kind != RX_NULL;
    }
    if (blocked)
        return fail_blocked(assignment);

    size_t size = path_next_key(rest, 0);
    Node *inner = node_of_json(tree, SLICE("{}"));
    node_put(object, (Slice){rest.data, size}, inner);
    return place(assignment, inner, path_after_key(rest, size), depth + 1);
}

static bool place_in_elements(Assignment *assignment, Node *array, Slice rest, unsigned depth) {
    node_open(array);
    for (size_t slot = 0; slot < array->slots; slot++) {
        RxKind kind = node_kind_at(array, slot);
        if (kind == RX_NULL)
            continue;
        if (!kind_is_container(kind))
            return fail_blocked(assignment);
        if (!place(assignment, node_at(array, slot), rest, depth + 1))
            return false;
    }
    return true;
}

static bool place(Assignment *assignment, Node *container, Slice rest, unsigned depth) {
    Context *context = assignment->context;
    if (!path_may_descend(context, depth))
        return false;
    if (container->kind == RX_ARRAY)
        return place_in_elements(assignment, container, rest, depth);
    if (path_next_key(rest, 0) == rest.size)
        return write_member(assignment, container, rest, node_find(container, rest));
    return (path_exists(context, container, rest) ? overwrite : create)(assignment, container, rest, depth);
}

/* The innermost array element on the way to a match that is on the way to `name` as well; or NULL. */
static const RxTrail *shared_element(const RxTrail *trail, Slice name) {
    const RxTrail *element = NULL;
    for (; trail && trail->outer; trail = trail->outer) {
        const RxTrail *outer = trail->outer;
        if (trail->offset > name.size || name.data[trail->offset - 1] != '.' ||
            memcmp(name.data + outer->offset, outer->key.data, outer->key.size) != 0)
            element = NULL;
        else if (!element && trail->in_array)
            element = trail;
    }
    return element;
}

static bool check_writable(Context *context, const RxPath *path) {
    if (path && context->tree.root && !(path->flags & RX_PATH_WILDCARDS))
        return true;
    context_fail(context, "writing a field takes a document and a name without wildcards");
    return false;
}

static bool assign(RxCtx *ctx, const RxPath *path, const RxMatch *beside, RxValue *value, bool replace) {
    Context *context = context_of(ctx);
    if (!check_writable(context, path))
        return false;
    Assignment assignment = {context, path, value_to_store(context, value), .replace = replace};
    if (!assignment.value)
        return false;
    if (path->is_meta)
        return replace || !rx_meta(ctx, path->meta) ? rx_set_meta(ctx, path->meta, value)
                                                    : fail_exists(&assignment);

    const RxTrail *element = beside ? shared_element(beside->trail, path->name) : NULL;
    Slice rest = element ? path_after_key(path->name, element->offset - 1) : path->name;
    if (!place(&assignment, element ? element->object : context->tree.root, rest, 0))
        return false;
    /* An empty array on the way takes nothing, and a value that is being moved would be lost. */
    return assignment.written || !beside || fail_blocked(&assignment);
}

static RxResult fill(RxCtx *ctx, const RxPath *path, RxMapper make, const void *argument) {
    Context *context = context_of(ctx);
    if (!check_writable(context, path))
        return RX_FAILED;
    if (path->is_meta && rx_meta(ctx, path->meta))
        return RX_MISSED;
    if (path->is_meta)
        return rx_set_meta(ctx, path->meta, make(ctx, NULL, argument)) ? RX_CHANGED : RX_FAILED;
    Assignment assignment = {context, path, .make = make, .argument = argument};
    if (!place(&assignment, context->tree.root, path->name, 0))
        return RX_FAILED;
    return assignment.written ? RX_CHANGED : RX_MISSED;
}

void table_add_assign(RxHost *host) {
    host->assign = assign;
    host->fill = fill;
}
