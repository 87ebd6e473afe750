/* The tree of a script. The parser builds it, the compiler types and rewrites it, and the runtime walks it.
 */
#pragma once

#include "runtime/arithmetic.h"

typedef struct Method Method;
typedef struct Routine Routine;

typedef enum NodeKind {
    /* Expressions that the compiler replaces. */
    NODE_INTEGER,          /* name */
    NODE_DECIMAL,          /* name */
    NODE_REGEX,            /* name */
    NODE_NAME,             /* name */
    NODE_CLASS,            /* type */
    NODE_NEW,              /* new type(items) */
    NODE_METHOD_REFERENCE, /* left::name; this::name has no left */

    /* Expressions. */
    NODE_CONSTANT,     /* value */
    NODE_VARIABLE,     /* slot */
    NODE_FIELD,        /* left.name, with the name in value and any getters in methods */
    NODE_INDEX,        /* left[right] */
    NODE_CALL,         /* left.name(items), through method or else methods; a static call has no left */
    NODE_CALL_ROUTINE, /* name(items), through routine */
    NODE_LAMBDA,       /* routine, with the captured variables in items; right is for other arities */
    NODE_LIST,         /* [items] */
    NODE_MAP,          /* [key: value], in turns in items */
    NODE_ARRAY,        /* new type[] {items} */
    NODE_SIZED_ARRAY,  /* new type[items] */
    NODE_CAST,         /* (type) left */
    NODE_DOWNCAST,     /* the same between classes, which converts nothing */
    NODE_INSTANCEOF,   /* left instanceof declared */
    NODE_NOT,          /* !left */
    NODE_UNARY,        /* operation left */
    NODE_BINARY,       /* left operation right */
    NODE_EQUALS,       /* left == right or left != right, between objects */
    NODE_CONCAT,       /* left + right, where one is a String */
    NODE_MATCH,        /* left =~ right, left ==~ right */
    NODE_AND,          /* left && right */
    NODE_OR,           /* left || right */
    NODE_CONDITIONAL,  /* condition ? left : right */
    NODE_ELVIS,        /* left ?: right */
    NODE_ASSIGN,       /* left = right, left operation= right, left++ */

    /* Statements. */
    NODE_BLOCK,        /* {items} */
    NODE_DECLARATIONS, /* items, in the scope around them */
    NODE_DECLARE,      /* declared name = right */
    NODE_EXPRESSION,   /* left; */
    NODE_IF,           /* if (condition) left else right */
    NODE_LOOP,         /* for (left; condition; right) body, which also stands for while */
    NODE_DO,           /* do body while (condition) */
    NODE_EACH,         /* for (declared name : left) body */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, /* return left */
    NODE_THROW,  /* throw left */
    NODE_TRY,    /* try body items */
    NODE_CATCH,  /* catch (declared name) body */
} NodeKind;

typedef struct Node Node;

typedef struct Nodes {
    Node **at;
    uint32_t count;
    uint32_t capacity;
} Nodes;

struct Node {
    NodeKind kind;
    Operation operation;
    Type type;
    Type declared;
    bool null_safe;
    bool explicit_cast;
    bool postfix;
    uint32_t slot;
    Node *left;
    Node *right;
    Node *condition;
    Node *body;
    Nodes items;
    Value value;
    const Method *method;
    const Method **methods; /* by the type of the receiver */
    Routine *routine;
    const char *name;
    Place place;
};

/* A function, a lambda or the script itself. */
struct Routine {
    const char *name;
    Place place;
    Type result;
    Nodes parameters; /* of NODE_DECLARE; they take the first slots */
    Node *body;
    uint32_t slots;
    uint32_t height; /* of the body's tree, which bounds the C stack that a call takes */
    Nodes captures;  /* of NODE_VARIABLE: where its captured variables go */
};

typedef struct Script {
    Nodes functions; /* each holds one routine */
    Routine main;
} Script;

void nodes_add(Runtime *rt, Nodes *nodes, Node *node);

/* Calls `visit` with each node directly under this one, the body of a lambda included. */
void node_each_child(const Node *node, void (*visit)(void *context, const Node *child), void *context);

static inline bool node_is_null(const Node *node) {
    return node->kind == NODE_CONSTANT && node->value.type == T_NULL;
}
