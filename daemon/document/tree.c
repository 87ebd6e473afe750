#include "document/tree.h"

#include "document/key_index.h"

/* Room for the few members that a transform usually adds. */
#define SPARE_SLOTS 4
/* Up to here, comparing every key is faster than hashing. */
#define MOST_UNINDEXED_SLOTS 48
/* Opening a container scans all that it holds. Past this level, that scan opens the containers inside too,
 * or walking down a deep document would take time in proportion to its depth times its size. */
#define LAST_LAZY_LEVEL 8

static RxKind kind_of_json(char first) {
    switch (first) {
    case '"':
        return RX_STRING;
    case '{':
        return RX_OBJECT;
    case '[':
        return RX_ARRAY;
    case 't':
    case 'f':
        return RX_BOOLEAN;
    case 'n':
        return RX_NULL;
    default:
        return RX_NUMBER;
    }
}

static Node *node_new(Tree *tree, RxKind kind, Slice raw) {
    Node *node = arena_alloc(tree->arena, sizeof *node);
    *node = (Node){.tree = tree, .kind = kind, .raw = raw, .members = NULL};
    if (tree->census)
        buffer_append(tree->census, (Slice){(const char *)&node, sizeof(Node *)});
    return node;
}

Node *node_of_json(Tree *tree, Slice json) {
    return node_new(tree, kind_of_json(json.data[0]), json);
}

Node *node_of_text(Tree *tree, Slice text) {
    Node *node = node_new(tree, RX_STRING, (Slice){0});
    node->text = text;
    node->opened = true;
    return node;
}

Slice node_text(Node *node) {
    if (node->kind != RX_STRING)
        return node->raw;
    if (!node->opened) {
        node->text = scan_decode(node->raw, node->tree->arena);
        node->opened = true;
    }
    return node->text;
}

static void set_capacity(Node *container, uint32_t capacity) {
    Member *members = arena_alloc(container->tree->arena, capacity * sizeof *members);
    if (container->slots > 0)
        memcpy(members, container->members, container->slots * sizeof *members);
    container->members = members;
    container->capacity = capacity;
    container->index = NULL;
}

static Member *add_slot(Node *container) {
    if (container->slots == container->capacity)
        set_capacity(container, container->capacity * 2 + SPARE_SLOTS);
    container->count++;
    return &container->members[container->slots++];
}

static void open_from_outline(Node *container, const Outline *outline) {
    set_capacity(container, outline->count + SPARE_SLOTS);
    bool escaped_keys = outline->escaped_keys && container->kind == RX_OBJECT;
    uint32_t lead = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        OutlineMember noted = outline->members[i];
        Slice key = {container->raw.data + noted.key, noted.key_end - noted.key};
        if (escaped_keys)
            key = scan_decode((Slice){key.data - 1, key.size + 2}, container->tree->arena);
        container->members[i] =
            (Member){key.data, (uint32_t)key.size, false, lead, noted.value, noted.value_end, NULL};
        lead = noted.value_end;
    }
    container->slots = container->count = outline->count;
    container->tail = MAX(lead, 1);
    container->opened = true;
}

/* Opens the container that the scanner stands at, and all inside it. The text's depth is already limited. */
static void open_deeply(Node *container, Scanner *scanner) {
    const char *start = scanner->at;
    bool is_object = container->kind == RX_OBJECT;
    Slice key = {0};
    uint32_t lead = 0;
    (is_object ? scan_object : scan_array)(scanner);
    while ((is_object ? scan_member(scanner, &key) : scan_element(scanner)) > 0) {
        RxKind kind = kind_of_json(scan_peek(scanner));
        Member member = {.key = key.data,
                         .key_size = (uint32_t)key.size,
                         .lead = lead,
                         .value = (uint32_t)(scanner->at - start)};
        if (kind_is_container(kind)) {
            member.node = node_new(container->tree, kind, (Slice){0});
            member.node->held = true;
            open_deeply(member.node, scanner);
        } else
            scan_value(scanner, NULL);
        lead = member.value_end = (uint32_t)(scanner->at - start);
        *add_slot(container) = member;
    }
    container->raw = (Slice){start, (size_t)(scanner->at - start)};
    container->tail = MAX(lead, 1);
    container->opened = true;
}

void node_open_members(Node *container) {
    if (container->raw.size == 2)
        open_from_outline(container, &(const Outline){0});
    else if (container->level <= LAST_LAZY_LEVEL)
        open_from_outline(container, outline_of(container->raw, container->tree->arena));
    else {
        Scanner scanner = scanner_of(container->raw, container->tree->arena);
        open_deeply(container, &scanner);
    }
}

static void hold(Tree *tree, Node *value) {
    tree->edited = true;
    if (kind_is_container(value->kind)) {
        tree->shared |= value->held;
        value->held = true;
    }
}

static void release(Tree *tree, Node *value) {
    tree->edited = true;
    if (value && kind_is_container(value->kind))
        value->held = false;
}

void tree_load(Tree *tree, Slice json, const Outline *outline) {
    tree->root = node_of_json(tree, json);
    tree->root->held = true;
    tree->edited = tree->shared = false;
    if (outline)
        open_from_outline(tree->root, outline);
}

void tree_set_root(Tree *tree, Node *object) {
    release(tree, tree->root);
    hold(tree, object);
    tree->root = object;
}

static bool needs_index(const Node *object) {
    return object->slots > MOST_UNINDEXED_SLOTS;
}

static void freeze(Node *node) {
    if (!kind_is_container(node->kind)) {
        node_text(node);
        return;
    }
    node_open(node);
    for (size_t slot = 0; slot < node->slots; slot++)
        if (!node->members[slot].removed)
            node_at(node, slot);
    /* A new index holds no removed member, so searching it never writes. */
    if (node->kind == RX_OBJECT && needs_index(node))
        node->index = key_index_build(node, node->tree->arena);
}

void tree_freeze(Tree *tree) {
    /* The census grows meanwhile, by the members of each container. */
    for (size_t offset = 0; offset < tree->census->size; offset += sizeof(Node *))
        freeze(*(Node **)(tree->census->data + offset));
    tree->census->size = 0;
}

RxKind node_kind_at(const Node *container, size_t slot) {
    const Member *member = &container->members[slot];
    return member->node ? member->node->kind : kind_of_json(container->raw.data[member->value]);
}

Node *node_at(Node *container, size_t slot) {
    Member *member = &container->members[slot];
    if (member->node)
        return member->node;
    Node *node = node_of_json(
        container->tree, (Slice){container->raw.data + member->value, member->value_end - member->value});
    node->held = true;
    if (kind_is_container(node->kind))
        node->level = container->level + 1;
    return member->node = node;
}

void node_set_at(Node *container, size_t slot, Node *value) {
    release(container->tree, container->members[slot].node);
    hold(container->tree, value);
    container->members[slot].node = value;
}

static void mark_removed(Node *container, size_t slot) {
    release(container->tree, container->members[slot].node);
    container->members[slot].removed = true;
    container->count--;
}

void node_remove_at(Node *container, size_t slot) {
    mark_removed(container, slot);
    if (container->kind == RX_OBJECT)
        return;
    container->slots--;
    if (slot == 0) { /* so that using an array as a queue costs constant time */
        container->members++;
        container->capacity--;
    } else
        memmove(&container->members[slot], &container->members[slot + 1],
                (container->slots - slot) * sizeof(Member));
}

void node_retain(Node *container, bool (*keep)(void *argument, Node *container, size_t slot),
                 void *argument) {
    node_open(container);
    uint32_t kept = 0;
    for (size_t slot = 0; slot < container->slots; slot++) {
        if (container->members[slot].removed)
            continue;
        if (!keep(argument, container, slot))
            mark_removed(container, slot);
        else if (container->kind == RX_ARRAY)
            container->members[kept++] = container->members[slot];
    }
    if (container->kind == RX_ARRAY)
        container->slots = kept;
}

static size_t search_before(const Node *object, Slice key, size_t slot) {
    while (slot-- > 0) {
        const Member *member = &object->members[slot];
        if (member->key_size == key.size && !member->removed &&
            (key.size == 0 ||
             (member->key[0] == key.data[0] && memcmp(member->key, key.data, key.size) == 0)))
            return slot;
    }
    return SLOT_NONE;
}

size_t node_find(Node *object, Slice key) {
    node_open(object);
    if (!needs_index(object))
        return search_before(object, key, object->slots);
    if (!object->index)
        object->index = key_index_build(object, object->tree->arena);
    return key_index_find(object->index, object->members, key);
}

size_t node_find_earlier(Node *object, size_t slot) {
    if (object->index)
        return key_index_find_earlier(object->index, object->members, slot);
    return search_before(object, member_key(&object->members[slot]), slot);
}

void node_put(Node *object, Slice key, Node *value) {
    size_t slot = node_find(object, key);
    if (slot != SLOT_NONE) {
        for (size_t repeat = slot; (repeat = node_find_earlier(object, repeat)) != SLOT_NONE;)
            mark_removed(object, repeat);
        node_set_at(object, slot, value);
        return;
    }
    hold(object->tree, value);
    *add_slot(object) = (Member){
        .key = arena_copy(object->tree->arena, key).data, .key_size = (uint32_t)key.size, .node = value};
    if (object->index)
        key_index_add(object->index, object->members, object->slots - 1);
}

void node_insert(Node *array, size_t index, Node *value) {
    node_open(array);
    hold(array->tree, value);
    add_slot(array);
    memmove(&array->members[index + 1], &array->members[index], (array->slots - 1 - index) * sizeof(Member));
    array->members[index] = (Member){.node = value};
}

void node_clear(Node *container) {
    node_open(container);
    container->tree->edited = true;
    container->slots = container->count = 0;
    container->index = NULL;
}
