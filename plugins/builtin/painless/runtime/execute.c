/* Executes statements, and calls functions and lambdas. */
#include "runtime/evaluate.h"
#include "runtime/function.h"
#include "runtime/iterator.h"

typedef enum Flow {
    FLOW_ON,
    FLOW_CONTINUE,
    FLOW_BREAK,
    FLOW_RETURN, /* with run.returned */
} Flow;

static Flow execute(Runtime *rt, const Node *node);

/* Runs a loop's body. Returns whether the loop goes on, and otherwise sets how it ends. */
static bool turn(Runtime *rt, const Node *loop, Flow *ret_flow) {
    Flow flow = loop->body ? execute(rt, loop->body) : FLOW_ON;

    rt->run.at = loop;
    spend(rt, 1);
    *ret_flow = flow == FLOW_RETURN ? FLOW_RETURN : FLOW_ON;
    return flow < FLOW_BREAK;
}

static Flow execute_loop(Runtime *rt, const Node *node) {
    Flow flow = node->left ? execute(rt, node->left) : FLOW_ON;

    for (bool test = node->kind != NODE_DO; !test || !node->condition || evaluate(rt, node->condition).whole;
         test = true) {
        if (++rt->run.frame.turns >= MAX_LOOP_TURNS)
            refuse_at(rt, node->place, "loops ran %d times in one call, which is the limit", MAX_LOOP_TURNS);
        if (!turn(rt, node, &flow))
            break;
        if (node->right)
            execute(rt, node->right);
    }
    return flow;
}

static Flow execute_each(Runtime *rt, const Node *node) {
    Value items = evaluate(rt, node->left);
    Flow flow = FLOW_ON;

    rt->run.at = node;
    FOR_EACH (rt, item, items) {
        rt->run.frame.slots[node->slot] =
            node->declared == T_DEF ? item : cast_value(rt, item, node->declared, true);
        if (!turn(rt, node, &flow))
            break;
    }
    return flow;
}

typedef struct Guarded {
    const Node *body;
    Flow flow;
} Guarded;

static void execute_guarded(Runtime *rt, void *argument) {
    Guarded *guarded = argument;

    guarded->flow = execute(rt, guarded->body);
}

static Flow execute_try(Runtime *rt, const Node *node) {
    Guarded guarded = {node->body, FLOW_ON};

    if (attempt(rt, execute_guarded, &guarded))
        return guarded.flow;
    for (uint32_t i = 0; i < node->items.count; i++) {
        const Node *clause = node->items.at[i];
        if (is_instance(rt->failure.exception, clause->declared)) {
            rt->run.frame.slots[clause->slot] = rt->failure.exception;
            return execute(rt, clause->body);
        }
    }
    rethrow(rt);
}

static Flow execute_block(Runtime *rt, const Node *node) {
    spend(rt, node->items.count);
    for (uint32_t i = 0; i < node->items.count; i++) {
        Flow flow = execute(rt, node->items.at[i]);
        if (flow != FLOW_ON)
            return flow;
    }
    return FLOW_ON;
}

static _Noreturn void execute_throw(Runtime *rt, const Node *node) {
    Value exception = evaluate(rt, node->left);

    rt->run.at = node;
    throw_value(rt, not_null(rt, exception));
}

static Flow execute(Runtime *rt, const Node *node) {
    switch (node->kind) {
    case NODE_EXPRESSION:
        evaluate(rt, node->left);
        return FLOW_ON;
    case NODE_DECLARE:
        rt->run.frame.slots[node->slot] = node->right ? evaluate(rt, node->right) : node->value;
        return FLOW_ON;
    case NODE_IF:
        node = evaluate(rt, node->condition).whole ? node->left : node->right;
        return node ? execute(rt, node) : FLOW_ON;
    case NODE_LOOP:
    case NODE_DO:
        return execute_loop(rt, node);
    case NODE_EACH:
        return execute_each(rt, node);
    case NODE_BREAK:
        return FLOW_BREAK;
    case NODE_CONTINUE:
        return FLOW_CONTINUE;
    case NODE_RETURN:
        rt->run.returned = node->left ? evaluate(rt, node->left) : NULL_VALUE;
        return FLOW_RETURN;
    case NODE_THROW:
        execute_throw(rt, node);
    case NODE_TRY:
        return execute_try(rt, node);
    default:
        return execute_block(rt, node);
    }
}

Value call_routine(Runtime *rt, const Routine *routine, const Value *args, const Value *captured) {
    Frame outer = rt->run.frame;
    const Node *caller = rt->run.at;
    Value *slots = outer.top;

    if (outer.height + routine->height > MAX_CALL_HEIGHT ||
        routine->slots > (size_t)(rt->stack + MAX_SLOTS - slots))
        refuse(rt, "functions call one another too deeply");
    spend(rt, 1);
    for (uint32_t i = 0; i < routine->parameters.count; i++)
        slots[i] = coerce(rt, args[i], routine->parameters.at[i]->declared);
    for (uint32_t i = 0; captured && i < routine->captures.count; i++)
        slots[routine->captures.at[i]->slot] = captured[i];

    rt->run.frame = (Frame){slots, slots + routine->slots, outer.height + routine->height, outer.nesting, 0};
    Flow flow = execute(rt, routine->body);
    rt->run.frame = outer;
    rt->run.at = caller;
    return flow == FLOW_RETURN ? rt->run.returned : NULL_VALUE;
}

Function *function_new(Runtime *rt, Value (*run)(Runtime *, const Function *, const Value *), unsigned arity,
                       size_t captures) {
    Function *function = allocate(rt, sizeof(Function) + captures * sizeof(Value));

    *function = (Function){.run = run, .arity = arity};
    return function;
}

Value call_function(Runtime *rt, Value function, const Value *args, unsigned count) {
    const Function *chosen = not_null(rt, function).object;

    while (chosen && chosen->arity != count)
        chosen = chosen->alternative;
    if (!chosen)
        throw_error(rt, T_ARGUMENT_ERROR, "the lambda must take %u parameters", count);
    descend(rt, HERE);
    Value result = chosen->run(rt, chosen, args);
    ascend(rt);
    return result;
}
