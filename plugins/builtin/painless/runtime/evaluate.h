/* Runs a compiled tree. */
#pragma once

#include "language/tree.h"

typedef Value Evaluator(Runtime *rt, const Node *node);

/* By the kind of an expression. */
extern Evaluator *const EVALUATORS[];

static inline Value evaluate(Runtime *rt, const Node *node) {
    if (node->kind == NODE_CONSTANT)
        return node->value;
    if (node->kind == NODE_VARIABLE)
        return rt->run.frame.slots[node->slot];
    return EVALUATORS[node->kind](rt, node);
}

/* In access.c. */
Evaluator evaluate_field, evaluate_index, evaluate_assign, evaluate_call;
