/* Checks that the host functions share before they change a tree. */
#pragma once

#include "host/context.h"

/* A value that was made through another ctx is read-only. */
static inline bool value_is_own(const Context *context, const Node *value) {
    return value && value->tree == &context->tree;
}

/* Fails the call for text that is absent or, from the plugin, not UTF-8. */
bool value_check_text(Context *context, Slice text);

/* The node to store for a value: itself, or a copy if it is a read-only container. NULL after a failure. */
Node *value_to_store(Context *context, Node *value);
