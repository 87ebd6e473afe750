/* Evaluates operators, literals and lambdas. Each sets run.at, for the place of a failure, once it has its
 * operands. */
#include "runtime/evaluate.h"

#include "library/library.h"

static Value evaluate_routine_call(Runtime *rt, const Node *node) {
    Value *args = rt->run.frame.top;

    if (node->items.count > (size_t)(rt->stack + MAX_SLOTS - args))
        refuse_at(rt, node->place, "functions call one another too deeply");
    rt->run.frame.top += node->items.count;
    for (uint32_t i = 0; i < node->items.count; i++)
        args[i] = evaluate(rt, node->items.at[i]);
    rt->run.at = node;
    Value result = call_routine(rt, node->routine, args, NULL);
    rt->run.frame.top = args;
    return result;
}

static Value run_lambda(Runtime *rt, const Function *function, const Value *args) {
    return call_routine(rt, function->routine, args, function->captured);
}

static Value evaluate_lambda(Runtime *rt, const Node *node) {
    Function *function = function_new(rt, run_lambda, node->routine->parameters.count, node->items.count);

    function->routine = node->routine;
    for (uint32_t i = 0; i < node->items.count; i++)
        function->captured[i] = evaluate(rt, node->items.at[i]);
    if (node->right)
        function->alternative = evaluate(rt, node->right).object;
    return object_value(T_LAMBDA, function);
}

/* Also an array with its items. */
static Value evaluate_list(Runtime *rt, const Node *node) {
    Value list = list_new(rt, node->type);

    for (uint32_t i = 0; i < node->items.count; i++)
        list_add(rt, list, evaluate(rt, node->items.at[i]));
    return list;
}

static Value evaluate_map(Runtime *rt, const Node *node) {
    Value map = map_new(rt, T_HASH_MAP);

    for (uint32_t i = 0; i < node->items.count; i += 2) {
        Value key = evaluate(rt, node->items.at[i]);
        map_put(rt, map.object, key, evaluate(rt, node->items.at[i + 1]));
    }
    return map;
}

static Value nested_array(Runtime *rt, Type type, const Value *sizes) {
    Value array = array_new(rt, type, sizes->whole);

    for (int64_t i = 0; type >= 2 * ARRAY_OF && i < sizes->whole; i++)
        list_set(rt, array, i, nested_array(rt, type - ARRAY_OF, sizes + 1));
    return array;
}

static Value evaluate_sized_array(Runtime *rt, const Node *node) {
    Value *sizes = allocate(rt, node->items.count * sizeof(Value));

    for (uint32_t i = 0; i < node->items.count; i++)
        sizes[i] = evaluate(rt, node->items.at[i]);
    rt->run.at = node;
    return nested_array(rt, node->type, sizes);
}

static Value operand_of(Runtime *rt, const Node *node) {
    Value value = evaluate(rt, node->left);

    rt->run.at = node;
    return value;
}

static Value evaluate_cast(Runtime *rt, const Node *node) {
    Value value = operand_of(rt, node);

    return value.type == node->type ? value : cast_value(rt, value, node->type, node->explicit_cast);
}

static Value evaluate_downcast(Runtime *rt, const Node *node) {
    Value value = operand_of(rt, node);

    if (!is_null(value) && !is_instance(value, node->type))
        throw_error(rt, T_CAST_ERROR, "class %s cannot be cast to class %s",
                    type_name(type_boxed(value.type)), type_name(node->type));
    return value;
}

static Value evaluate_instanceof(Runtime *rt, const Node *node) {
    return boolean_value(is_instance(evaluate(rt, node->left), node->declared));
}

static Value evaluate_not(Runtime *rt, const Node *node) {
    return boolean_value(!evaluate(rt, node->left).whole);
}

static Value evaluate_unary(Runtime *rt, const Node *node) {
    return apply_unary(rt, node->operation, operand_of(rt, node));
}

static Value evaluate_pair(Runtime *rt, const Node *node) {
    Value left = evaluate(rt, node->left);
    Value right = evaluate(rt, node->right);

    rt->run.at = node;
    if (node->kind == NODE_BINARY)
        return apply_binary(rt, node->operation, left, right);
    if (node->kind == NODE_CONCAT)
        return value_concat(rt, left, right);
    if (node->kind == NODE_EQUALS)
        return boolean_value(value_equals(rt, left, right) == (node->operation == OP_EQUAL));
    return boolean_value(
        pattern_test(rt, not_null(rt, right), not_null(rt, left), node->operation == OP_EQUAL));
}

static Value evaluate_and(Runtime *rt, const Node *node) {
    return boolean_value(evaluate(rt, node->left).whole && evaluate(rt, node->right).whole);
}

static Value evaluate_or(Runtime *rt, const Node *node) {
    return boolean_value(evaluate(rt, node->left).whole || evaluate(rt, node->right).whole);
}

static Value evaluate_conditional(Runtime *rt, const Node *node) {
    return evaluate(rt, evaluate(rt, node->condition).whole ? node->left : node->right);
}

static Value evaluate_elvis(Runtime *rt, const Node *node) {
    Value left = evaluate(rt, node->left);

    return is_null(left) ? evaluate(rt, node->right) : left;
}

Evaluator *const EVALUATORS[] = {
    [NODE_FIELD] = evaluate_field,
    [NODE_INDEX] = evaluate_index,
    [NODE_CALL] = evaluate_call,
    [NODE_CALL_ROUTINE] = evaluate_routine_call,
    [NODE_LAMBDA] = evaluate_lambda,
    [NODE_LIST] = evaluate_list,
    [NODE_MAP] = evaluate_map,
    [NODE_ARRAY] = evaluate_list,
    [NODE_SIZED_ARRAY] = evaluate_sized_array,
    [NODE_CAST] = evaluate_cast,
    [NODE_DOWNCAST] = evaluate_downcast,
    [NODE_INSTANCEOF] = evaluate_instanceof,
    [NODE_NOT] = evaluate_not,
    [NODE_UNARY] = evaluate_unary,
    [NODE_BINARY] = evaluate_pair,
    [NODE_EQUALS] = evaluate_pair,
    [NODE_CONCAT] = evaluate_pair,
    [NODE_MATCH] = evaluate_pair,
    [NODE_AND] = evaluate_and,
    [NODE_OR] = evaluate_or,
    [NODE_CONDITIONAL] = evaluate_conditional,
    [NODE_ELVIS] = evaluate_elvis,
    [NODE_ASSIGN] = evaluate_assign,
};
