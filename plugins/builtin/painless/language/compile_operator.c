/* Types the operators. The runtime promotes numbers by itself, so operands are checked and not converted. */
#include "language/compiler.h"
#include "runtime/list.h"

static _Noreturn void refuse_operands(Compiler *compiler, const Node *node, Type left, Type right) {
    refuse_at(compiler->rt, node->place, "cannot apply [%s] to the types [%s] and [%s]", node->name,
              type_text(compiler, left), type_text(compiler, right));
}

static Type wider(Type a, Type b) {
    Type type = a > b ? a : b;

    return type < T_INT ? T_INT : type;
}

/* The type in which the operation is done, or T_NULL if it cannot be. */
static Type operation_type(Operation operation, Type left, Type right) {
    bool bitwise = operation >= OP_AND && operation <= OP_SHIFT_UNSIGNED;

    if (operation == OP_ADD && (left == T_STRING || right == T_STRING))
        return T_STRING;
    if (operation_shifts(operation) &&
        !((type_is_whole(left) || left == T_DEF) && (type_is_whole(right) || right == T_DEF)))
        return T_NULL;
    if (left == T_DEF || right == T_DEF)
        return T_DEF;
    if (left == T_BOOLEAN && right == T_BOOLEAN && (operation == OP_XOR || operation >= OP_EQUAL))
        return T_BOOLEAN;
    if (operation >= OP_EQUAL && !type_is_primitive(left) && !type_is_primitive(right))
        return T_OBJECT;
    if (!type_is_numeric(left) || !type_is_numeric(right) || (bitwise && wider(left, right) > T_LONG))
        return T_NULL;
    return wider(left, operation_shifts(operation) ? left : right);
}

static void compile_binary(Compiler *compiler, Node *node, Want want) {
    node->left = compile_value(compiler, node->left, ANYTHING);
    node->right = compile_value(compiler, node->right, ANYTHING);

    Type type = operation_type(node->operation, node->left->type, node->right->type);
    if (type == T_NULL)
        refuse_operands(compiler, node, node->left->type, node->right->type);
    if (type_is_primitive(type) && node->operation >= OP_SAME)
        node->operation = node->operation == OP_SAME ? OP_EQUAL : OP_UNEQUAL;
    /* Where a String is wanted, Painless joins two defs even if they hold numbers. */
    if (type == T_DEF && node->operation == OP_ADD && want.type == T_STRING)
        type = T_STRING;
    if (type == T_STRING)
        node->kind = NODE_CONCAT;
    if (node->operation >= OP_EQUAL && node->operation < OP_SAME &&
        (type == T_OBJECT || node_is_null(node->right)))
        node->kind = NODE_EQUALS;
    node->type = node->operation >= OP_LESS ? T_BOOLEAN : type;
}

static Node *compile_unary(Compiler *compiler, Node *node, Want want) {
    bool of_literal = node->left->kind == NODE_INTEGER || node->left->kind == NODE_DECIMAL;

    if (of_literal && node->operation != OP_XOR)
        return compile_literal(compiler, node->left, want, node->operation == OP_SUBTRACT);
    node->left = compile_value(compiler, node->left, ANYTHING);
    node->type = operation_type(node->operation == OP_XOR ? OP_AND : OP_SUBTRACT, node->left->type, T_INT);
    if (node->type == T_NULL)
        refuse_at(compiler->rt, node->place, "cannot apply [%s] to the type [%s]", node->name,
                  type_text(compiler, node->left->type));
    return fold(compiler, node);
}

static Type common_type(Type a, Type b) {
    if (a == b)
        return a;
    if (a == T_DEF || b == T_DEF)
        return T_DEF;
    if (!type_is_numeric(a) || !type_is_numeric(b))
        return T_OBJECT;
    return a <= T_SHORT && b <= T_SHORT ? T_SHORT : wider(a, b);
}

/* Each branch becomes what is wanted. Only where nothing is do they meet in a common type. */
static void compile_branches(Compiler *compiler, Node *node, Want want) {
    node->left = compile_expression(compiler, node->left, want);
    node->right = compile_expression(compiler, node->right, want);
    if (node->kind == NODE_ELVIS && (type_is_primitive(want.type) || type_is_primitive(node->left->type)))
        refuse_at(compiler->rt, node->place, "[?:] can neither test nor return a primitive");
    if (want.type == T_NULL)
        want.type = common_type(node->left->type, node->right->type);
    node->left = compile_cast(compiler, node->left, want);
    node->right = compile_cast(compiler, node->right, want);
    node->type = want.type;
}

static Node *compile_target(Compiler *compiler, Node *node) {
    Runtime *rt = compiler->rt;

    if (node->kind == NODE_NAME)
        return compile_name(compiler, node, true);
    if (node->kind == NODE_FIELD)
        node = compile_field(compiler, node);
    else if (node->kind == NODE_INDEX)
        node = compile_index(compiler, node);
    if ((node->kind != NODE_FIELD && node->kind != NODE_INDEX) || node->null_safe || node->method ||
        (node->kind == NODE_FIELD && type_is_array(node->left->type)))
        refuse_at(rt, node->place, "assigning to this is not possible or not supported");
    if (node->left->kind == NODE_CONSTANT && node->left->value.type > T_STRING) {
        rt->run.at = node;
        check_access(rt, ACCESS_SHARED, false);
    }
    return node;
}

static void compile_assign(Compiler *compiler, Node *node) {
    Node *target = node->left = compile_target(compiler, node->left);

    node->type = target->type;
    if (node->operation == OP_NONE) {
        bool through_def = target->kind != NODE_VARIABLE && target->left->type == T_DEF;
        node->right = compile_as(compiler, node->right, through_def ? T_NULL : target->type);
        node->type = node->right->type;
        return;
    }

    node->right = compile_value(compiler, node->right, ANYTHING);
    /* Unlike & and |, their assignments take booleans. */
    bool logical = node->operation == OP_AND || node->operation == OP_OR;
    node->declared = operation_type(logical ? OP_XOR : node->operation, target->type, node->right->type);
    if (node->declared == T_NULL)
        refuse_operands(compiler, node, target->type, node->right->type);
    check_cast(compiler, node->place, target->type, (Want){.type = node->declared});
}

Node *compile_operator(Compiler *compiler, Node *node, Want want) {
    node->type = T_BOOLEAN;
    switch (node->kind) {
    case NODE_UNARY:
        return compile_unary(compiler, node, want);
    case NODE_ASSIGN:
        compile_assign(compiler, node);
        return node;
    case NODE_BINARY:
        compile_binary(compiler, node, want);
        break;
    case NODE_CONDITIONAL:
        node->condition = compile_as(compiler, node->condition, T_BOOLEAN);
        compile_branches(compiler, node, want);
        break;
    case NODE_ELVIS:
        compile_branches(compiler, node, want);
        break;
    case NODE_INSTANCEOF:
        node->left = compile_value(compiler, node->left, ANYTHING);
        break;
    case NODE_MATCH:
        node->left =
            compile_cast(compiler, compile_value(compiler, node->left, ANYTHING), (Want){.type = T_STRING});
        node->right = compile_as(compiler, node->right, T_PATTERN);
        break;
    default:
        node->left = compile_as(compiler, node->left, T_BOOLEAN);
        if (node->right)
            node->right = compile_as(compiler, node->right, T_BOOLEAN);
    }
    return fold(compiler, node);
}
