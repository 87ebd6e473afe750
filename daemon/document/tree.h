/* A document that can be edited without being rewritten. A value stays its original text until something
 * looks inside it, and edits are recorded beside that text; splice.h joins the two again.
 *
 * Nodes have no parent, so one may be held in several places, or even inside itself. */
#pragma once

#include <reindexd/plugin.h>

#include "base/buffer.h"
#include "document/scan.h"

typedef struct RxValue Node;
typedef struct Tree Tree;
typedef struct KeyIndex KeyIndex;

/* A member of an object or an element of an array. */
typedef struct Member {
    const char *key; /* decoded */
    uint32_t key_size : 31;
    bool removed : 1;

    /* Offsets into the container's text; all 0 for a member that was added. */
    uint32_t lead; /* the end of the value before, or for the first member the bracket */
    uint32_t value;
    uint32_t value_end;

    Node *node; /* NULL until it is asked for */
} Member;

struct RxValue {
    RxKind kind : 8;
    bool opened;       /* a container has its members, a string its text */
    bool held;         /* by a container or as the root */
    uint32_t tag_step; /* when the host set `tag` */
    void *tag;
    Tree *tree; /* the one that it was made in, and that opening or editing it takes memory from */
    Slice raw;  /* validated JSON; absent for a string that was made from text */
    union {
        Slice text;
        struct {
            Member *members; /* a removed member of an object keeps its slot */
            KeyIndex *index;
            uint32_t slots;
            uint32_t capacity;
            uint32_t count;
            uint32_t tail;  /* the end of the last value in `raw` */
            uint32_t level; /* how often its text has been scanned as part of another's */
        };
    };
};

struct Tree {
    Arena *arena;
    Node *root;
    bool edited;
    bool shared;    /* a container may be held in two places */
    Buffer *census; /* if set, every new node is listed here for tree_freeze */
};

#define SLOT_NONE SIZE_MAX

/* Makes a validated object the root. `outline` may be NULL. */
void tree_load(Tree *tree, Slice json, const Outline *outline);
void tree_set_root(Tree *tree, Node *object);

/* Opens every node of the census, so that threads can read them without writing. */
void tree_freeze(Tree *tree);

/* These borrow their argument. */
Node *node_of_json(Tree *tree, Slice json);
Node *node_of_text(Tree *tree, Slice text);

static inline bool kind_is_container(RxKind kind) {
    return (kind & (RX_OBJECT | RX_ARRAY)) != 0;
}

/* Of a scalar: a string decoded, anything else as it is written. */
Slice node_text(Node *node);

/* Must come before `members`, `slots` or `count` is read. The functions below do it themselves. */
void node_open_members(Node *container);
static inline void node_open(Node *container) {
    if (!container->opened)
        node_open_members(container);
}

static inline Slice member_key(const Member *member) {
    return (Slice){member->key, member->key_size};
}

/* These take a slot that exists and is not removed. */
RxKind node_kind_at(const Node *container, size_t slot);
Node *node_at(Node *container, size_t slot);
void node_set_at(Node *container, size_t slot, Node *value);
void node_remove_at(Node *container, size_t slot);

/* Removes the members for which `keep` returns false, in one pass. */
void node_retain(Node *container, bool (*keep)(void *argument, Node *container, size_t slot), void *argument);

/* The slot of the last member with this key, and of the repeat before a slot; or SLOT_NONE. */
size_t node_find(Node *object, Slice key);
size_t node_find_earlier(Node *object, size_t slot);

/* Replaces the key's member and drops its repeats, or adds one with a copy of the key. */
void node_put(Node *object, Slice key, Node *value);
void node_insert(Node *array, size_t index, Node *value);
void node_clear(Node *container);
