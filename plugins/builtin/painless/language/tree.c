/* Building and visiting nodes. */
#include "language/tree.h"

void nodes_add(Runtime *rt, Nodes *nodes, Node *node) {
    nodes->at = reserve(rt, nodes->at, &nodes->capacity, nodes->count + 1, sizeof(Node *));
    nodes->at[nodes->count++] = node;
}

void node_each_child(const Node *node, void (*visit)(void *context, const Node *child), void *context) {
    const Node *children[] = {node->condition, node->left, node->right,
                              node->kind == NODE_LAMBDA ? node->routine->body : node->body};

    for (size_t i = 0; i < COUNT_OF(children); i++)
        if (children[i])
            visit(context, children[i]);
    for (uint32_t i = 0; i < node->items.count; i++)
        visit(context, node->items.at[i]);
}
