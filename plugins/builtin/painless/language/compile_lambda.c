/* Compiles lambdas, and method references as the lambdas that they stand for. */
#include "language/compiler.h"
#include "library/library.h"

/* No script can spell these. */
static const char *const PARAMETER_NAMES[] = {"#0", "#1"};

static bool takes(Want want, unsigned count) {
    return !type_is_functional(want.type) || type_arity(want.type) == count;
}

Node *compile_lambda(Compiler *compiler, Node *node, Want want) {
    Routine *routine = node->routine;

    if (want.type != T_NULL && !type_is_functional(want.type))
        refuse_at(compiler->rt, node->place, "a lambda cannot be a [%s]", type_text(compiler, want.type));
    if (!takes(want, routine->parameters.count))
        refuse_at(compiler->rt, node->place, "a lambda for a [%s] takes %u parameters", type_name(want.type),
                  type_arity(want.type));
    compile_routine(compiler, &(Scope){.routine = routine, .lambda = node, .outer = compiler->scope});
    node->type = want.type == T_NULL ? T_DEF : want.type;
    return node;
}

static bool any_class_has(const char *name, unsigned count) {
    for (Type type = T_BOOLEAN; type < TYPE_COUNT; type++)
        if (find_method(type, name, count))
            return true;
    return false;
}

/* The call that the reference makes when given `count` values, still without arguments; or NULL. Sets
 * *ret_first to the index of the first value that is an argument and not the receiver. */
static Node *call_for(Compiler *compiler, const Node *reference, unsigned count, unsigned *ret_first) {
    Runtime *rt = compiler->rt;
    Node *owner = reference->left;
    const char *name = reference->name;
    Node *call = NEW(rt, Node, .kind = NODE_CALL, .name = name, .left = owner, .place = reference->place);

    *ret_first = 0;
    if (!owner) {
        call->kind = NODE_CALL_ROUTINE;
        return find_routine(compiler, name, count) ? call : NULL;
    }
    if (owner->kind == NODE_NAME) {
        Type type = compile_name(compiler, owner, false)->type;
        return (type == T_DEF ? any_class_has(name, count) : find_method(type, name, count) != NULL) ? call
                                                                                                     : NULL;
    }
    if (owner->kind != NODE_CLASS)
        return NULL;
    if (find_static(owner->type, name, count))
        return call;
    if (count == 0 || !find_method(owner->type, name, count - 1))
        return NULL;
    call->left = NEW(rt, Node, .kind = NODE_NAME, .name = PARAMETER_NAMES[0], .place = reference->place);
    *ret_first = 1;
    return call;
}

static Node *lambda_for(Compiler *compiler, const Node *reference, unsigned count) {
    Runtime *rt = compiler->rt;
    Place place = reference->place;
    unsigned first;
    Node *call = call_for(compiler, reference, count, &first);

    if (!call)
        return NULL;

    Node *body = NEW(rt, Node, .kind = NODE_EXPRESSION, .left = call, .place = place);
    Routine *routine = NEW(rt, Routine, .result = T_DEF, .body = body, .place = place);
    for (unsigned i = 0; i < count; i++) {
        nodes_add(rt, &routine->parameters,
                  NEW(rt, Node, .kind = NODE_DECLARE, .name = PARAMETER_NAMES[i],
                      .declared = i < first ? reference->left->type : T_DEF, .place = place));
        if (i >= first)
            nodes_add(rt, &call->items,
                      NEW(rt, Node, .kind = NODE_NAME, .name = PARAMETER_NAMES[i], .place = place));
    }
    return NEW(rt, Node, .kind = NODE_LAMBDA, .routine = routine, .place = place);
}

/* Passed to a def, a reference does not know how many values it will get, so it is ready for each number. */
Node *compile_method_reference(Compiler *compiler, Node *node, Want want) {
    Node *chosen = NULL;

    for (unsigned count = 0; count <= COUNT_OF(PARAMETER_NAMES); count++) {
        Node *lambda = takes(want, count) ? lambda_for(compiler, node, count) : NULL;
        if (lambda) {
            compile_lambda(compiler, lambda, want)->right = chosen;
            chosen = lambda;
        }
    }
    if (!chosen)
        refuse_at(compiler->rt, node->place, "the method reference [::%s] is unknown or not supported",
                  node->name);
    return chosen;
}
