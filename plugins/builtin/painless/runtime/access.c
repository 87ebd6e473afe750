/* Evaluates what depends on the class of a receiver: fields, indices, assignments and method calls. */
#include "library/library.h"
#include "runtime/evaluate.h"
#include "runtime/number_text.h"

static const Method *method_for(const Node *node, Value receiver) {
    return node->methods ? node->methods[type_is_array(receiver.type) ? T_OBJECT : receiver.type]
                         : node->method;
}

/* For the classes of JSON values, what the tables lack is lacking in Painless too. Of others that is unknown,
 * so a script must not be able to catch it and go on. */
static _Noreturn void throw_missing(Runtime *rt, const Node *node, Value receiver) {
    Type type = type_boxed(not_null(rt, receiver).type);

    if (receiver.type > T_DOUBLE && type != T_STRING && type != T_ARRAY_LIST && type != T_HASH_MAP)
        refuse(rt, "[%s] is unknown or not supported on a %s", node->name, type_name(type));
    if (node->kind == NODE_CALL)
        throw_error(rt, T_ARGUMENT_ERROR, "dynamic method [%s.%s, %s/%u] not found", type_package(type),
                    type_name(type), node->name, node->items.count);
    if (node->kind == NODE_INDEX)
        throw_error(rt, T_ARGUMENT_ERROR, "Attempting to address a non-array-like type [%s.%s] as an array.",
                    type_package(type), type_name(type));
    throw_error(rt, T_ARGUMENT_ERROR, "dynamic getter [%s.%s, %s] not found", type_package(type),
                type_name(type), node->name);
}

/* A negative index counts from the end. */
static int64_t index_into(Runtime *rt, const Node *node, Value receiver, Value key) {
    if (node->kind == NODE_FIELD) {
        if (!type_is_list(receiver.type) || !is_digit(node->name[0]))
            throw_missing(rt, node, receiver);
        return parse_whole(rt, T_INT, key, 10).whole;
    }
    if (!type_is_list(receiver.type) && !type_is_array(receiver.type))
        throw_missing(rt, node, receiver);

    int64_t index = coerce(rt, key, T_INT).whole;
    return index < 0 ? index + list_of(rt, receiver)->count : index;
}

static Value load(Runtime *rt, const Node *node, Value receiver, Value key) {
    const Method *getter = method_for(node, receiver);

    rt->run.at = node;
    if (getter)
        return invoke(rt, getter, not_null(rt, receiver), NULL);
    if (type_is_map(receiver.type))
        return map_get(rt, receiver.object, key);
    if (type_is_array(receiver.type) && node->kind == NODE_FIELD && string_is(key, "length"))
        return int_value(list_of(rt, receiver)->count);
    return list_get(rt, receiver, index_into(rt, node, receiver, key));
}

static void store(Runtime *rt, const Node *node, Value receiver, Value key, Value value) {
    rt->run.at = node;
    if (type_is_map(receiver.type)) {
        map_put(rt, receiver.object, key, value);
        return;
    }

    int64_t index = index_into(rt, node, receiver, key);
    if (type_is_array(receiver.type))
        value = coerce(rt, value, receiver.type - ARRAY_OF);
    list_set(rt, receiver, index, value);
}

Value evaluate_field(Runtime *rt, const Node *node) {
    Value receiver = evaluate(rt, node->left);

    return node->null_safe && is_null(receiver) ? receiver : load(rt, node, receiver, node->value);
}

Value evaluate_index(Runtime *rt, const Node *node) {
    Value receiver = evaluate(rt, node->left);

    return load(rt, node, receiver, evaluate(rt, node->right));
}

/* The result is cast back to the target's type: for a def, to the type of the value that it held. */
static Value combine(Runtime *rt, const Node *node, Value old) {
    Value right = evaluate(rt, node->right);

    rt->run.at = node;
    if (node->declared == T_STRING)
        return value_concat(rt, coerce(rt, old, T_STRING), right);

    Value result = apply_binary(rt, node->operation, old, right);
    Type type = node->type == T_DEF ? old.type : node->type;
    return type == result.type || type == T_NULL ? result : cast_value(rt, result, type, true);
}

Value evaluate_assign(Runtime *rt, const Node *node) {
    const Node *target = node->left;
    bool is_variable = target->kind == NODE_VARIABLE;
    Value receiver = is_variable ? NULL_VALUE : evaluate(rt, target->left);
    Value key = target->kind == NODE_INDEX ? evaluate(rt, target->right) : target->value;
    Value old = NULL_VALUE;

    if (node->operation)
        old = is_variable ? evaluate(rt, target) : load(rt, target, receiver, key);

    Value value = node->operation ? combine(rt, node, old) : evaluate(rt, node->right);
    if (is_variable)
        rt->run.frame.slots[target->slot] = value;
    else
        store(rt, target, receiver, key, value);
    return node->postfix ? old : value;
}

Value evaluate_call(Runtime *rt, const Node *node) {
    Value receiver = node->left ? evaluate(rt, node->left) : NULL_VALUE;
    Value args[MAX_ARGUMENTS];

    if (node->null_safe && is_null(receiver))
        return receiver;
    for (uint32_t i = 0; i < node->items.count; i++)
        args[i] = evaluate(rt, node->items.at[i]);
    rt->run.at = node;

    const Method *method = method_for(node, receiver);
    if (!method || (node->left && is_null(receiver)))
        throw_missing(rt, node, receiver);
    return invoke(rt, method, receiver, args);
}
