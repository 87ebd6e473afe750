/* Resolves fields, indices and calls. On a def, it finds the member of that name in every class. */
#include <stdio.h>

#include "language/compiler.h"
#include "library/library.h"

typedef const Method *Finder(Type type, const char *name, unsigned count);

/* x.year stands for x.getYear(), and x.empty for x.isEmpty(). */
static const Method *find_getter(Type type, const char *name, unsigned count) {
    char getter[48];
    int initial = name[0] >= 'a' && name[0] <= 'z' ? name[0] - 'a' + 'A' : name[0];

    if (initial == name[0])
        return NULL;
    (void)snprintf(getter, sizeof(getter), "get%c%s", initial, name + 1);
    const Method *method = find_method(type, getter, count);
    if (method)
        return method;
    (void)snprintf(getter, sizeof(getter), "is%c%s", initial, name + 1);
    return find_method(type, getter, count);
}

/* Sets node->methods, unless no class has the member. */
static void find_in_every_class(Compiler *compiler, Node *node, Finder *find) {
    for (Type type = T_BOOLEAN; type < TYPE_COUNT; type++) {
        const Method *method = find(type, node->name, node->items.count);
        if (method && !node->methods)
            node->methods = allocate_zeroed(compiler->rt, TYPE_COUNT * sizeof(Method *));
        if (method)
            node->methods[type] = method;
    }
}

static _Noreturn void refuse_member(Compiler *compiler, const Node *node, Type type) {
    if (node->kind == NODE_FIELD)
        refuse_at(compiler->rt, node->place, "the field [%s.%s] is unknown or not supported",
                  type_text(compiler, type), node->name);
    refuse_at(compiler->rt, node->place, "the method [%s%s%s] with %u argument%s is unknown or not supported",
              type == T_DEF ? "" : type_text(compiler, type), type == T_DEF ? "" : ".", node->name,
              node->items.count, node->items.count == 1 ? "" : "s");
}

static Node *check_null_safe(Compiler *compiler, Node *node) {
    if (node->null_safe && node->type <= T_DOUBLE)
        refuse_at(compiler->rt, node->place, "[?.] needs a result that can be null, unlike that of [%s]",
                  node->name);
    return node;
}

Node *compile_field(Compiler *compiler, Node *node) {
    if (node->left->kind == NODE_CLASS) {
        node->method = find_constant(node->left->type, node->name);
        if (!node->method)
            refuse_member(compiler, node, node->left->type);
        node->kind = NODE_CALL;
        node->type = node->method->result;
        node->left = NULL;
        return node;
    }

    node->left = compile_value(compiler, node->left, ANYTHING);
    node->value = string_of(node->name);
    node->type = T_DEF;

    Type type = node->left->type;
    if (type == T_DEF)
        find_in_every_class(compiler, node, find_getter);
    else if (type_is_array(type) && strcmp(node->name, "length") == 0)
        node->type = T_INT;
    else if ((node->method = find_getter(type, node->name, 0)))
        node->type = node->method->result;
    else if (!type_is_map(type) && !(type_is_list(type) && is_digit(node->name[0])))
        refuse_member(compiler, node, type);
    return check_null_safe(compiler, node);
}

Node *compile_index(Compiler *compiler, Node *node) {
    node->left = compile_value(compiler, node->left, ANYTHING);

    Type type = node->left->type;
    if (type_is_array(type) || type_is_list(type))
        node->right = compile_as(compiler, node->right, T_INT);
    else if (type == T_DEF || type_is_map(type))
        node->right = compile_as(compiler, node->right, type == T_DEF ? T_NULL : T_DEF);
    else
        refuse_at(compiler->rt, node->place, "a [%s] cannot be indexed", type_text(compiler, type));
    node->type = type_is_array(type) ? type - ARRAY_OF : T_DEF;
    return node;
}

static void compile_argument(Compiler *compiler, Node *call, uint32_t index, Type type) {
    call->items.at[index] =
        compile_value(compiler, call->items.at[index], (Want){.type = type, .boxes = true});
}

static void check_pattern(Compiler *compiler, const Node *node) {
    for (uint32_t i = 0; i < node->items.count; i++) {
        const Node *argument = node->items.at[i];
        if (argument->kind == NODE_CONSTANT && argument->value.type == T_STRING) {
            compiler->rt->run.at = node;
            behaviour_of(node->method->owner)->check_pattern(compiler->rt, argument->value);
            compiler->rt->run.at = NULL;
        }
    }
}

/* Sets the method or methods, and returns the type in which they were looked for. */
static Type resolve_call(Compiler *compiler, Node *node) {
    if (node->kind == NODE_NEW || node->left->kind == NODE_CLASS) {
        Type type = node->kind == NODE_NEW ? node->type : node->left->type;
        node->method = find_static(type, node->name, node->items.count);
        node->kind = NODE_CALL;
        node->left = NULL;
        node->null_safe = false;
        return type;
    }
    node->left = compile_value(compiler, node->left, ANYTHING);
    if (node->left->type == T_DEF)
        find_in_every_class(compiler, node, find_method);
    else
        node->method = find_method(node->left->type, node->name, node->items.count);
    return node->left->type;
}

Node *compile_call(Compiler *compiler, Node *node) {
    Type type = resolve_call(compiler, node);
    const Method *method = node->method;

    if (!method && !node->methods)
        refuse_member(compiler, node, type);
    for (uint32_t i = 0; i < node->items.count; i++)
        compile_argument(compiler, node, i, method ? method->parameters[i] : T_NULL);
    node->type = method ? method->result : T_DEF;
    check_null_safe(compiler, node);
    if (method && method->patterned)
        check_pattern(compiler, node);
    if (!method || !method->varying)
        return fold(compiler, node);
    compiler->varies = true;
    return node;
}

Node *compile_routine_call(Compiler *compiler, Node *node) {
    node->routine = find_routine(compiler, node->name, node->items.count);
    if (!node->routine)
        refuse_at(compiler->rt, node->place, "the script defines no function [%s/%u]", node->name,
                  node->items.count);
    for (uint32_t i = 0; i < node->items.count; i++)
        compile_argument(compiler, node, i, node->routine->parameters.at[i]->declared);
    node->type = node->routine->result;
    return node;
}
