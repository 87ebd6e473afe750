/* Gives a parsed script its types, by Painless's rules, and resolves its variables, methods and patterns.
 * What follows compile() is shared by the compile_*.c files. */
#pragma once

#include "language/tree.h"

/* The main routine takes ctx as its one argument. Returns the RxTrait bits that the script needs. */
uint32_t compile(Runtime *rt, Script *script, Value params);

/* What a parsed script may do to a document's identity, as RxTrait bits. */
uint32_t find_effects(const Script *script);

typedef struct Variable Variable;
struct Variable {
    const char *name;
    Type type;
    uint32_t slot;
    bool read_only;
    const Value *constant; /* of params */
    Variable *previous;
};

/* A routine being compiled. */
typedef struct Scope Scope;
struct Scope {
    Routine *routine;
    Variable *variables; /* those in sight, latest first */
    Variable *captured;
    Node *lambda;
    Scope *outer; /* of a lambda */
    bool in_loop;
    bool breaks; /* the innermost loop has a break */
};

typedef struct Compiler {
    Runtime *rt;
    Script *script;
    Scope *scope;
    bool varies;
} Compiler;

/* What the surroundings want of an expression. It decides the type of some: c ? 1 : 2.0, null, 1. */
typedef struct Want {
    Type type; /* T_NULL for anything */
    bool explicit_cast;
    bool boxes; /* as an argument does */
} Want;

#define ANYTHING ((Want){.type = T_NULL})

/* Each returns the node to use in place of the one given. */
Node *compile_expression(Compiler *compiler, Node *node, Want want);
Node *compile_value(Compiler *compiler, Node *node,
                    Want want); /* refuses void, and casts to what is wanted */
Node *compile_as(Compiler *compiler, Node *node, Type type);
Node *compile_cast(Compiler *compiler, Node *node, Want want); /* takes a compiled node */
Node *compile_literal(Compiler *compiler, Node *node, Want want, bool negative);
Node *compile_operator(Compiler *compiler, Node *node, Want want);
Node *compile_field(Compiler *compiler, Node *node);
Node *compile_index(Compiler *compiler, Node *node);
Node *compile_call(Compiler *compiler, Node *node);
Node *compile_routine_call(Compiler *compiler, Node *node);
Node *compile_lambda(Compiler *compiler, Node *node, Want want);
Node *compile_method_reference(Compiler *compiler, Node *node, Want want);

/* Makes a constant of a node whose operands are constants, if its value can be shared. */
Node *fold(Compiler *compiler, Node *node);

void check_cast(Compiler *compiler, Place place, Type from, Want want);
const char *type_text(Compiler *compiler, Type type);

void compile_routine(Compiler *compiler, Scope *scope);
void compile_body(Compiler *compiler, Routine *routine);
Routine *find_routine(const Compiler *compiler, const char *name, unsigned count);

uint32_t declare_variable(Compiler *compiler, const Node *declaration);
Node *compile_name(Compiler *compiler, Node *node, bool for_writing);
