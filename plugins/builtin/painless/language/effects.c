/* Finds out from a parsed script whether it can change a document's id or index. Only uses of ctx with a
 * literal key are understood; any other may change anything. */
#include "language/compiler.h"
#include "runtime/text.h"

enum {
    ANY_EFFECT = RX_CHANGES_ID | RX_CHANGES_INDEX
};

typedef struct Search {
    uint32_t traits;
    unsigned depth;
} Search;

static bool is_context(const Node *node) {
    return node && node->kind == NODE_NAME && strcmp(node->name, "ctx") == 0;
}

static uint32_t effect_of_writing(Value key) {
    if (key.type != T_STRING)
        return ANY_EFFECT;
    if (string_is(key, "_id") || string_is(key, "_type"))
        return RX_CHANGES_ID;
    return string_is(key, "_index") ? RX_CHANGES_INDEX : 0;
}

/* A node that is no literal has a null value. */
static uint32_t effect_of_call(const Node *call) {
    static const char *const readers[] = {"get",  "getOrDefault", "containsKey",
                                          "size", "isEmpty",      "toString"};
    static const char *const writers[] = {"put", "putIfAbsent", "remove", "replace"};

    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (strcmp(call->name, readers[i]) == 0)
            return 0;
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (strcmp(call->name, writers[i]) == 0 && call->items.count > 0)
            return effect_of_writing(call->items.at[0]->value);
    return ANY_EFFECT;
}

static bool is_key_of_context(const Node *node) {
    return (node->kind == NODE_FIELD || node->kind == NODE_INDEX) && is_context(node->left);
}

static void visit(void *context, const Node *node) {
    Search *search = context;
    Node rest = *node;

    /* The compiler refuses a deeper tree. */
    if (is_context(node) || search->depth > MAX_NESTING) {
        search->traits |= ANY_EFFECT;
        return;
    }
    if (node->kind == NODE_ASSIGN && is_key_of_context(node->left))
        search->traits |= effect_of_writing(node->left->kind == NODE_FIELD ? string_of(node->left->name)
                                                                           : node->left->right->value);
    if (node->kind == NODE_CALL && is_context(node->left)) {
        search->traits |= effect_of_call(node);
        rest.left = NULL;
    } else if (is_key_of_context(node)) {
        rest.left = NULL;
    }
    search->depth++;
    node_each_child(&rest, visit, search);
    search->depth--;
}

uint32_t find_effects(const Script *script) {
    Search search = {0};

    /* A function sees ctx only if the script passes it, which counts as changing anything. */
    visit(&search, script->main.body);
    return search.traits;
}
