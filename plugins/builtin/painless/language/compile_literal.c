/* Gives literals their types and values. */
#include <errno.h>
#include <stdlib.h>

#include "language/compiler.h"
#include "library/library.h"

/* An int that fits becomes the byte, short or char that is wanted. */
static Value read_integer(Runtime *rt, const Node *node, Want want, bool negative) {
    char *end;

    errno = 0;
    uint64_t size = strtoull(node->name, &end, 0);
    bool is_long = *end == 'l' || *end == 'L';
    if (end[is_long] || errno || size > (uint64_t)(is_long ? INT64_MAX : INT32_MAX) + negative)
        refuse_at(rt, node->place, "[%s] is not a valid %s", node->name,
                  is_long ? "long" : "int; a long ends in L");

    Value value = whole_value(is_long ? T_LONG : T_INT, (int64_t)(negative ? -size : size));
    if (!is_long && want.type >= T_BYTE && want.type <= T_CHAR &&
        number_convert(rt, value, want.type).whole == value.whole)
        value.type = want.type;
    return value;
}

static Value read_decimal(const Node *node, bool negative) {
    Value value = strpbrk(node->name, "fF") ? float_value(strtof(node->name, NULL))
                                            : double_value(strtod(node->name, NULL));

    value.real = negative ? -value.real : value.real;
    return value;
}

static Value read_regex(Runtime *rt, const Node *node) {
    const char *close = strrchr(node->name + 1, '/');

    if (!close)
        refuse_at(rt, node->place, "a regex cannot hold a NUL; write \\x00");
    rt->run.at = node;
    Value pattern =
        pattern_new(rt, string_value(node->name + 1, (size_t)(close - node->name) - 1), close + 1);
    rt->run.at = NULL;
    return pattern;
}

Node *compile_literal(Compiler *compiler, Node *node, Want want, bool negative) {
    Runtime *rt = compiler->rt;

    if (node->kind == NODE_INTEGER)
        node->value = read_integer(rt, node, want, negative);
    else if (node->kind == NODE_DECIMAL)
        node->value = read_decimal(node, negative);
    else if (node->kind == NODE_REGEX)
        node->value = read_regex(rt, node);
    node->kind = NODE_CONSTANT;
    node->type = node->value.type;
    if (is_null(node->value))
        node->type = want.type <= T_DOUBLE ? T_OBJECT : want.type;
    return node;
}
