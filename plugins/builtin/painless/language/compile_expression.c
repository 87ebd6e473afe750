/* Compiles an expression by its kind; casts, folds constants, and does lists, maps and arrays. */
#include "language/compiler.h"
#include "library/library.h"
#include "runtime/evaluate.h"

const char *type_text(Compiler *compiler, Type type) {
    Builder text = {0};

    builder_add_text(compiler->rt, &text, type_name(type));
    for (; type_is_array(type); type -= ARRAY_OF)
        builder_add_text(compiler->rt, &text, "[]");
    return copy_bytes(compiler->rt, text.text, text.length);
}

static bool can_cast(Type from, Want want) {
    Type to = want.type;

    if (from == T_VOID || to == T_VOID)
        return from == to;
    if (from == T_DEF || to == T_DEF)
        return true;
    if (want.explicit_cast && ((from == T_STRING && to == T_CHAR) || (from == T_CHAR && to == T_STRING)))
        return true;
    if (type_is_primitive(from) && type_is_primitive(to))
        return type_widens(from, to) || (want.explicit_cast && type_is_numeric(from) && type_is_numeric(to));
    if (want.boxes && type_is_primitive(type_unboxed(from)) &&
        type_widens(type_unboxed(from), type_unboxed(to)))
        return true;
    if (type_is_primitive(from))
        return want.boxes && (to == T_OBJECT || (to == T_NUMBER && from != T_BOOLEAN));
    if (to % ARRAY_OF == T_DEF)
        return from == to || (want.explicit_cast && type_extends(to, from));
    return type_extends(from, to) || (want.explicit_cast && type_extends(to, from));
}

void check_cast(Compiler *compiler, Place place, Type from, Want want) {
    if (!can_cast(from, want))
        refuse_at(compiler->rt, place, "cannot cast from [%s] to [%s]", type_text(compiler, from),
                  type_text(compiler, want.type));
}

Node *compile_cast(Compiler *compiler, Node *node, Want want) {
    Type from = node->type;

    if (want.type == T_NULL || want.type == from)
        return node;
    check_cast(compiler, node->place, from, want);

    Node *cast = NEW(compiler->rt, Node, .kind = NODE_CAST, .type = want.type, .left = node,
                     .explicit_cast = want.explicit_cast, .place = node->place);
    if (from != T_DEF && !type_is_primitive(want.type) && type_extends(want.type, from))
        cast->kind = NODE_DOWNCAST;
    /* Arithmetic on defs does not widen into a box: Long sum = a + b fails for ints. */
    if (node->kind == NODE_BINARY && from == T_DEF && !want.explicit_cast &&
        type_unboxed(want.type) != want.type)
        cast->kind = NODE_DOWNCAST;
    return fold(compiler, cast);
}

static void note_variable_operand(void *context, const Node *child) {
    *(bool *)context |= child->kind != NODE_CONSTANT;
}

static void evaluate_once(Runtime *rt, void *argument) {
    Node *node = argument;

    node->value = evaluate(rt, node);
}

static bool can_be_shared(Value value) {
    if (type_is_list(value.type))
        return ((List *)value.object)->access == ACCESS_SHARED && !((List *)value.object)->whole;
    if (type_is_map(value.type))
        return ((Map *)value.object)->access == ACCESS_SHARED;
    return value.type <= T_DOUBLE || value.type == T_STRING || behaviour_of(value.type)->immutable ||
           behaviour_of(value.type)->constants;
}

/* An exception is left to happen at run time, where the script may avoid or catch it. */
Node *fold(Compiler *compiler, Node *node) {
    Runtime *rt = compiler->rt;
    bool has_variable_operand = false;

    node_each_child(node, note_variable_operand, &has_variable_operand);
    if (has_variable_operand)
        return node;

    Node *trial = NEW(rt, Node, .kind = NODE_CONSTANT);
    *trial = *node;
    bool evaluated = attempt(rt, evaluate_once, trial);
    if (!evaluated && is_null(rt->failure.exception))
        rethrow(rt);
    rt->run.at = NULL;
    if (!evaluated || !can_be_shared(trial->value))
        return node;
    *trial = (Node){.kind = NODE_CONSTANT, .type = node->type, .value = trial->value, .place = node->place};
    return trial;
}

static Node *compile_items(Compiler *compiler, Node *node, Type type, Type item_type) {
    for (uint32_t i = 0; i < node->items.count; i++)
        node->items.at[i] =
            compile_value(compiler, node->items.at[i], (Want){.type = item_type, .boxes = true});
    node->type = type;
    return node;
}

static Node *compile_by_kind(Compiler *compiler, Node *node, Want want) {
    switch (node->kind) {
    case NODE_CONSTANT:
    case NODE_INTEGER:
    case NODE_DECIMAL:
    case NODE_REGEX:
        return compile_literal(compiler, node, want, false);
    case NODE_NAME:
        return compile_name(compiler, node, false);
    case NODE_CLASS:
        refuse_at(compiler->rt, node->place, "[%s] is a type, not a value", type_name(node->type));
    case NODE_FIELD:
        return fold(compiler, compile_field(compiler, node));
    case NODE_INDEX:
        return fold(compiler, compile_index(compiler, node));
    case NODE_NEW:
    case NODE_CALL:
        return compile_call(compiler, node);
    case NODE_CALL_ROUTINE:
        return compile_routine_call(compiler, node);
    case NODE_LAMBDA:
        return compile_lambda(compiler, node, want);
    case NODE_METHOD_REFERENCE:
        return compile_method_reference(compiler, node, want);
    case NODE_LIST:
        return compile_items(compiler, node, T_ARRAY_LIST, T_DEF);
    case NODE_MAP:
        return compile_items(compiler, node, T_HASH_MAP, T_DEF);
    case NODE_ARRAY:
        return compile_items(compiler, node, node->type, node->type - ARRAY_OF);
    case NODE_SIZED_ARRAY:
        return compile_items(compiler, node, node->type, T_INT);
    case NODE_CAST:
        return compile_value(compiler, node->left, (Want){.type = node->type, .explicit_cast = true});
    default:
        return compile_operator(compiler, node, want);
    }
}

Node *compile_expression(Compiler *compiler, Node *node, Want want) {
    descend(compiler->rt, node->place);
    node = compile_by_kind(compiler, node, want);
    ascend(compiler->rt);
    return node;
}

Node *compile_value(Compiler *compiler, Node *node, Want want) {
    node = compile_expression(compiler, node, want);
    if (node->type == T_VOID && want.type != T_VOID)
        refuse_at(compiler->rt, node->place, "this call returns nothing, so it cannot be used as a value");
    return compile_cast(compiler, node, want);
}

Node *compile_as(Compiler *compiler, Node *node, Type type) {
    return compile_value(compiler, node, (Want){.type = type});
}
