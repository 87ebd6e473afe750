/* Compiles the script's routines, and keeps track of their variables. */
#include "language/compiler.h"

#include "library/library.h"

enum {
    MAX_FUNCTIONS = 1000
};

static Variable *find_in(Runtime *rt, Variable *variable, const char *name) {
    for (; variable && strcmp(variable->name, name) != 0; variable = variable->previous)
        spend(rt, 1);
    return variable;
}

static Node *variable_node(Runtime *rt, const Variable *variable, Place place) {
    if (variable->constant)
        return NEW(rt, Node, .kind = NODE_CONSTANT, .type = variable->type, .value = *variable->constant,
                   .place = place);
    return NEW(rt, Node, .kind = NODE_VARIABLE, .type = variable->type, .slot = variable->slot,
               .place = place);
}

/* A lambda gets a read-only copy of each outer variable that it names. */
static const Variable *find_variable(Runtime *rt, Scope *scope, const char *name) {
    const Variable *variable = find_in(rt, scope->variables, name);

    if (!variable)
        variable = find_in(rt, scope->captured, name);
    if (variable || !scope->outer)
        return variable;

    const Variable *outer = find_variable(rt, scope->outer, name);
    if (!outer || outer->constant)
        return outer;
    scope->captured = NEW(rt, Variable, .name = name, .type = outer->type, .slot = scope->routine->slots++,
                          .read_only = true, .previous = scope->captured);
    nodes_add(rt, &scope->lambda->items, variable_node(rt, outer, scope->lambda->place));
    nodes_add(rt, &scope->routine->captures, variable_node(rt, scope->captured, scope->lambda->place));
    return scope->captured;
}

Node *compile_name(Compiler *compiler, Node *node, bool for_writing) {
    Runtime *rt = compiler->rt;
    const Variable *variable = find_variable(rt, compiler->scope, node->name);

    if (!variable)
        refuse_at(rt, node->place, "[%s] is neither a variable nor a supported class", node->name);
    if (for_writing && variable->read_only)
        refuse_at(rt, node->place, "the variable [%s] is read-only here", node->name);
    return variable_node(rt, variable, node->place);
}

uint32_t declare_variable(Compiler *compiler, const Node *declaration) {
    Runtime *rt = compiler->rt;
    Scope *scope = compiler->scope;
    const char *name = declaration->name;

    if (declaration->declared == T_VOID || type_find(name, strlen(name)) != T_NULL)
        refuse_at(rt, declaration->place, "[%s] cannot be declared as a variable", name);
    for (const Scope *other = scope; other; other = other->outer)
        if (find_in(rt, other->variables, name))
            refuse_at(rt, declaration->place, "the variable [%s] is already defined", name);
    scope->variables = NEW(rt, Variable, .name = name, .type = declaration->declared,
                           .slot = scope->routine->slots++, .previous = scope->variables);
    return scope->variables->slot;
}

static void measure(void *context, const Node *node) {
    uint32_t *tallest = context;
    uint32_t below = 0;

    node_each_child(node, measure, &below);
    if (below + 1 > *tallest)
        *tallest = below + 1;
}

void compile_routine(Compiler *compiler, Scope *scope) {
    Scope *outer = compiler->scope;
    Routine *routine = scope->routine;

    compiler->scope = scope;
    for (uint32_t i = 0; i < routine->parameters.count; i++)
        declare_variable(compiler, routine->parameters.at[i]);
    compile_body(compiler, routine);
    measure(&routine->height, routine->body);
    if (routine->slots > MAX_SLOTS / 2)
        refuse_at(compiler->rt, routine->place, "more than %d variables are declared", MAX_SLOTS / 2);
    compiler->scope = outer;
}

Routine *find_routine(const Compiler *compiler, const char *name, unsigned count) {
    const Nodes *functions = &compiler->script->functions;

    for (uint32_t i = 0; i < functions->count; i++) {
        Routine *routine = functions->at[i]->routine;
        if (routine->parameters.count == count && strcmp(routine->name, name) == 0)
            return routine;
    }
    return NULL;
}

uint32_t compile(Runtime *rt, Script *script, Value params) {
    Compiler compiler = {.rt = rt, .script = script};
    uint32_t traits = find_effects(script);

    for (uint32_t i = 0; i < script->functions.count; i++) {
        Routine *routine = script->functions.at[i]->routine;
        if (i == MAX_FUNCTIONS)
            refuse_at(rt, routine->place, "more than %d functions are defined", MAX_FUNCTIONS);
        if (find_routine(&compiler, routine->name, routine->parameters.count) != routine)
            refuse_at(rt, routine->place, "the function [%s/%u] is already defined", routine->name,
                      routine->parameters.count);
        compile_routine(&compiler, &(Scope){.routine = routine});
    }

    Variable given = {.name = "params", .type = T_MAP, .read_only = true, .constant = &params};
    nodes_add(rt, &script->main.parameters,
              NEW(rt, Node, .kind = NODE_DECLARE, .name = "ctx", .declared = T_MAP));
    compile_routine(&compiler, &(Scope){.routine = &script->main, .variables = &given});
    return traits | (compiler.varies ? RX_VARIES : 0);
}
