/* A hash table over the keys of a large object. Private to tree.c. */
#pragma once

#include "document/tree.h"

/* It has room for as many slots as the object has capacity. */
KeyIndex *key_index_build(const Node *object, Arena *arena);
void key_index_add(KeyIndex *index, const Member *members, size_t slot);

/* As node_find and node_find_earlier. */
size_t key_index_find(KeyIndex *index, const Member *members, Slice key);
size_t key_index_find_earlier(KeyIndex *index, const Member *members, size_t slot);
