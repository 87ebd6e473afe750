/* Compiles statements, and checks that each can be reached and that a function returns. */
#include "language/compiler.h"

/* How a statement ends on every path through it. */
typedef enum Ending {
    ENDS_NORMALLY,
    ENDS_BY_JUMP, /* break or continue, or else return or throw */
    ENDS_BY_RETURN,
} Ending;

static Ending compile_statement(Compiler *compiler, Node *node, bool last);

static Ending weaker(Ending a, Ending b) {
    return a < b ? a : b;
}

/* Compiles a statement whose variables end with it. */
static Ending compile_nested(Compiler *compiler, Node *node, bool last) {
    Variable *visible = compiler->scope->variables;
    Ending ending = node ? compile_statement(compiler, node, last) : ENDS_NORMALLY;

    compiler->scope->variables = visible;
    return ending;
}

static Ending compile_block(Compiler *compiler, Node *node, bool last) {
    Ending ending = ENDS_NORMALLY;

    for (uint32_t i = 0; i < node->items.count; i++) {
        if (ending != ENDS_NORMALLY)
            refuse_at(compiler->rt, node->items.at[i]->place, "this statement can never be reached");
        ending = compile_statement(compiler, node->items.at[i], last && i + 1 == node->items.count);
    }
    return ending;
}

static void compile_declare(Compiler *compiler, Node *node) {
    if (node->right)
        node->right = compile_as(compiler, node->right, node->declared);
    node->value = whole_value(type_is_primitive(node->declared) ? node->declared : T_NULL, 0);
    node->slot = declare_variable(compiler, node);
}

static Want wanted_result(const Compiler *compiler) {
    return (Want){.type = compiler->scope->routine->result, .boxes = true};
}

/* The last statement of a function or a lambda returns its value. */
static Ending compile_expression_statement(Compiler *compiler, Node *node, bool last) {
    NodeKind kind = node->left->kind;
    bool returns = last && compiler->scope->routine->result != T_VOID;

    if (!returns && kind != NODE_ASSIGN && kind != NODE_CALL && kind != NODE_CALL_ROUTINE && kind != NODE_NEW)
        refuse_at(compiler->rt, node->left->place, "this is not a statement: its result is not used");
    bool is_whole_lambda = node == compiler->scope->routine->body;
    node->left =
        compile_expression(compiler, node->left, is_whole_lambda ? wanted_result(compiler) : ANYTHING);
    if (!returns || node->left->type == T_VOID)
        return ENDS_NORMALLY;
    node->kind = NODE_RETURN;
    node->left = compile_cast(compiler, node->left, wanted_result(compiler));
    return ENDS_BY_RETURN;
}

static void compile_return(Compiler *compiler, Node *node) {
    if (node->left)
        node->left = compile_value(compiler, node->left, wanted_result(compiler));
    else if (compiler->scope->routine->result != T_VOID && !compiler->scope->lambda)
        refuse_at(compiler->rt, node->place, "this function must return a value");
}

static Ending compile_if(Compiler *compiler, Node *node, bool last) {
    node->condition = compile_as(compiler, node->condition, T_BOOLEAN);

    Ending ending = compile_nested(compiler, node->left, last);
    return weaker(ending, compile_nested(compiler, node->right, last));
}

static void compile_each_head(Compiler *compiler, Node *node) {
    node->left = compile_value(compiler, node->left, ANYTHING);

    Type type = node->left->type;
    if (type_is_array(type))
        check_cast(compiler, node->place, type - ARRAY_OF,
                   (Want){.type = node->declared, .explicit_cast = true, .boxes = true});
    else if (type != T_DEF && !type_extends(type, T_ITERABLE))
        refuse_at(compiler->rt, node->left->place, "cannot loop over a [%s]", type_text(compiler, type));
    node->slot = declare_variable(compiler, node);
}

static Ending compile_loop(Compiler *compiler, Node *node) {
    Scope *scope = compiler->scope;
    Scope before = *scope;
    bool endless = node->kind != NODE_EACH &&
                   (!node->condition || (node->condition->type == T_BOOLEAN && node->condition->value.whole));

    if (node->kind == NODE_EACH)
        compile_each_head(compiler, node);
    else if (node->left)
        compile_statement(compiler, node->left, false);
    if (node->condition)
        node->condition = compile_as(compiler, node->condition, T_BOOLEAN);
    compile_nested(compiler, node->right, false);
    scope->in_loop = true;
    scope->breaks = false;
    compile_nested(compiler, node->body, false);

    Ending ending = endless && !scope->breaks ? ENDS_BY_RETURN : ENDS_NORMALLY;
    scope->variables = before.variables;
    scope->in_loop = before.in_loop;
    scope->breaks = before.breaks;
    return ending;
}

static Ending compile_try(Compiler *compiler, Node *node, bool last) {
    Ending ending = compile_nested(compiler, node->body, last);

    for (uint32_t i = 0; i < node->items.count; i++) {
        Node *clause = node->items.at[i];
        Variable *visible = compiler->scope->variables;
        check_cast(compiler, clause->place, clause->declared == T_DEF ? T_OBJECT : clause->declared,
                   (Want){.type = T_EXCEPTION});
        clause->slot = declare_variable(compiler, clause);
        ending = weaker(ending, compile_nested(compiler, clause->body, last));
        compiler->scope->variables = visible;
    }
    return ending;
}

static Ending compile_by_kind(Compiler *compiler, Node *node, bool last) {
    switch (node->kind) {
    case NODE_DECLARE:
        compile_declare(compiler, node);
        return ENDS_NORMALLY;
    case NODE_EXPRESSION:
        return compile_expression_statement(compiler, node, last);
    case NODE_IF:
        return compile_if(compiler, node, last);
    case NODE_LOOP:
    case NODE_DO:
    case NODE_EACH:
        return compile_loop(compiler, node);
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (!compiler->scope->in_loop)
            refuse_at(compiler->rt, node->place, "break and continue belong inside a loop");
        compiler->scope->breaks |= node->kind == NODE_BREAK;
        return ENDS_BY_JUMP;
    case NODE_RETURN:
        compile_return(compiler, node);
        return ENDS_BY_RETURN;
    case NODE_THROW:
        node->left = compile_as(compiler, node->left, T_EXCEPTION);
        return ENDS_BY_RETURN;
    case NODE_TRY:
        return compile_try(compiler, node, last);
    default:
        return compile_block(compiler, node, last);
    }
}

static Ending compile_statement(Compiler *compiler, Node *node, bool last) {
    descend(compiler->rt, node->place);
    Ending ending = compile_by_kind(compiler, node, last);
    ascend(compiler->rt);
    return ending;
}

void compile_body(Compiler *compiler, Routine *routine) {
    Ending ending = compile_statement(compiler, routine->body, true);

    if (ending != ENDS_BY_RETURN && routine->result != T_VOID && !compiler->scope->lambda)
        refuse_at(compiler->rt, routine->place, "not every path through [%s] returns a value", routine->name);
}
