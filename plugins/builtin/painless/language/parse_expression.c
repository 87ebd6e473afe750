/* Parses expressions, by precedence climbing. */
#include "language/parser.h"

#include <string.h>

#include "runtime/text.h"

typedef struct Infix {
    const char *symbol;
    int precedence;
    NodeKind kind;
    Operation operation;
} Infix;

static const Infix INFIXES[] = {
    {"?:", 1, NODE_ELVIS, OP_NONE},
    {"||", 2, NODE_OR, OP_NONE},
    {"&&", 3, NODE_AND, OP_NONE},
    {"|", 4, NODE_BINARY, OP_OR},
    {"^", 5, NODE_BINARY, OP_XOR},
    {"&", 6, NODE_BINARY, OP_AND},
    {"==", 7, NODE_BINARY, OP_EQUAL},
    {"!=", 7, NODE_BINARY, OP_UNEQUAL},
    {"===", 7, NODE_BINARY, OP_SAME},
    {"!==", 7, NODE_BINARY, OP_NOT_SAME},
    {"instanceof", 8, NODE_INSTANCEOF, OP_NONE},
    {"<", 9, NODE_BINARY, OP_LESS},
    {"<=", 9, NODE_BINARY, OP_AT_MOST},
    {">", 9, NODE_BINARY, OP_GREATER},
    {">=", 9, NODE_BINARY, OP_AT_LEAST},
    {"<<", 10, NODE_BINARY, OP_SHIFT_LEFT},
    {">>", 10, NODE_BINARY, OP_SHIFT_RIGHT},
    {">>>", 10, NODE_BINARY, OP_SHIFT_UNSIGNED},
    {"=~", 11, NODE_MATCH, OP_NONE},
    {"==~", 11, NODE_MATCH, OP_EQUAL},
    {"+", 12, NODE_BINARY, OP_ADD},
    {"-", 12, NODE_BINARY, OP_SUBTRACT},
    {"*", 13, NODE_BINARY, OP_MULTIPLY},
    {"/", 13, NODE_BINARY, OP_DIVIDE},
    {"%", 13, NODE_BINARY, OP_REMAINDER},
};

static Node *parse_unary(Parser *parser);

/* A node for the current token, which it consumes. */
static Node *take_node(Parser *parser, NodeKind kind) {
    Node *node = parser_node(parser, kind);

    node->name = (parser->token++)->text;
    return node;
}

static Node *take_constant(Parser *parser, Value value) {
    Node *node = take_node(parser, NODE_CONSTANT);

    node->value = value;
    node->type = value.type;
    return node;
}

static bool at_lambda(const Token *token) {
    if (token->kind == TOKEN_NAME)
        return token_is(token + 1, "->");
    if (!token_is(token, "("))
        return false;
    do
        token++;
    while (token->kind == TOKEN_NAME || token_is(token, ",") || token_is(token, ".") ||
           token_is(token, "[") || token_is(token, "]"));
    return token_is(token, ")") && token_is(token + 1, "->");
}

static Node *parse_lambda(Parser *parser) {
    Node *node = parser_node(parser, NODE_LAMBDA);
    Routine *routine = NEW(parser->rt, Routine, .place = node->place, .result = T_DEF);

    node->routine = routine;
    if (parser->token->kind == TOKEN_NAME)
        nodes_add(parser->rt, &routine->parameters, parse_parameter(parser));
    else
        parse_parameters(parser, routine);
    parser_expect(parser, "->");
    if (token_is(parser->token, "{")) {
        routine->body = parse_block(parser);
    } else {
        routine->body = parser_node(parser, NODE_EXPRESSION);
        routine->body->left = parse_expression(parser);
    }
    return node;
}

static Node *parse_method_reference(Parser *parser) {
    Node *node = parser_node(parser, NODE_METHOD_REFERENCE);

    if (!parser_accept(parser, "this"))
        node->left = parse_unary(parser);
    parser_expect(parser, "::");
    node->name = parser_accept(parser, "new") ? "new" : parser_expect_name(parser);
    return node;
}

static Node *parse_argument(Parser *parser) {
    if (at_lambda(parser->token))
        return parse_lambda(parser);

    const Token *after = token_is(parser->token, "this") ? parser->token + 1 : skip_type(parser->token);
    return after && token_is(after, "::") ? parse_method_reference(parser) : parse_expression(parser);
}

static void parse_items(Parser *parser, Node *node, Node *(*parse_item)(Parser *), const char *close) {
    if (parser_accept(parser, close))
        return;
    do
        nodes_add(parser->rt, &node->items, parse_item(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, close);
}

static Node *parse_list_or_map(Parser *parser) {
    Node *node = take_node(parser, NODE_LIST);

    if (parser_accept(parser, ":")) {
        node->kind = NODE_MAP;
    } else if (!token_is(parser->token, "]")) {
        do {
            nodes_add(parser->rt, &node->items, parse_expression(parser));
            if (node->items.count == 1 && token_is(parser->token, ":"))
                node->kind = NODE_MAP;
            if (node->kind == NODE_MAP) {
                parser_expect(parser, ":");
                nodes_add(parser->rt, &node->items, parse_expression(parser));
            }
        } while (parser_accept(parser, ","));
    }
    parser_expect(parser, "]");
    return node;
}

static Node *parse_new(Parser *parser) {
    Node *node = take_node(parser, NODE_NEW);

    node->type = parse_type(parser);
    if (type_is_array(node->type)) {
        node->kind = NODE_ARRAY;
        parser_expect(parser, "{");
        parse_items(parser, node, parse_expression, "}");
    } else if (token_is(parser->token, "[") && node->type != T_VOID) {
        node->kind = NODE_SIZED_ARRAY;
        while (node->items.count < 8 && parser_accept(parser, "[")) {
            nodes_add(parser->rt, &node->items, parse_expression(parser));
            parser_expect(parser, "]");
            node->type += ARRAY_OF;
        }
    } else {
        parser_expect(parser, "(");
        parse_items(parser, node, parse_argument, ")");
    }
    return node;
}

static Node *parse_name(Parser *parser) {
    if (token_is(parser->token + 1, "(")) {
        Node *call = take_node(parser, NODE_CALL_ROUTINE);
        parser->token++;
        parse_items(parser, call, parse_argument, ")");
        return call;
    }

    Node *node = parser_node(parser, NODE_CLASS);
    node->type = parser_accept_class(parser);
    if (node->type == T_NULL) {
        node->kind = NODE_NAME;
        node->name = parser_expect_name(parser);
    }
    return node;
}

static Node *parse_primary(Parser *parser) {
    const Token *token = parser->token;

    switch (token->kind) {
    case TOKEN_INTEGER:
        return take_node(parser, NODE_INTEGER);
    case TOKEN_DECIMAL:
        return take_node(parser, NODE_DECIMAL);
    case TOKEN_REGEX:
        return take_node(parser, NODE_REGEX);
    case TOKEN_STRING:
        return take_constant(parser, string_value(token->text, token->length));
    case TOKEN_NAME:
        return parse_name(parser);
    default:
        break;
    }
    if (token_is(token, "true") || token_is(token, "false"))
        return take_constant(parser, boolean_value(token_is(token, "true")));
    if (token_is(token, "null"))
        return take_constant(parser, NULL_VALUE);
    if (token_is(token, "["))
        return parse_list_or_map(parser);
    if (token_is(token, "new"))
        return parse_new(parser);
    if (!parser_accept(parser, "("))
        parser_unexpected(parser, "a value");
    Node *inner = parse_expression(parser);
    parser_expect(parser, ")");
    return inner;
}

static Node *parse_member(Parser *parser, Node *receiver) {
    bool null_safe = token_is(parser->token++, "?.");
    Node *node = parser_node(parser, NODE_FIELD);

    node->left = receiver;
    node->null_safe = null_safe;
    node->name = parser_expect_name(parser);
    if (parser_accept(parser, "(")) {
        node->kind = NODE_CALL;
        parse_items(parser, node, parse_argument, ")");
    }
    return node;
}

static bool at_step(const Parser *parser) {
    return token_is(parser->token, "++") || token_is(parser->token, "--");
}

/* ++ and -- are compound assignments of one. */
static Node *take_step(Parser *parser) {
    Node *one = parser_node(parser, NODE_INTEGER);
    Node *node = take_node(parser, NODE_ASSIGN);

    one->name = "1";
    node->right = one;
    node->operation = node->name[0] == '+' ? OP_ADD : OP_SUBTRACT;
    return node;
}

static Node *parse_chain(Parser *parser) {
    Node *node = parse_primary(parser);

    for (;;) {
        if (token_is(parser->token, ".") || token_is(parser->token, "?.")) {
            node = parse_member(parser, node);
        } else if (token_is(parser->token, "[")) {
            Node *index = take_node(parser, NODE_INDEX);
            index->name = "[]";
            index->left = node;
            index->right = parse_expression(parser);
            parser_expect(parser, "]");
            node = index;
        } else {
            return node;
        }
    }
}

/* `(a) - b` subtracts unless a is a primitive type or def. */
static bool at_cast(const Token *token) {
    const Token *close = token_is(token, "(") ? skip_type(token + 1) : NULL;

    if (!close || !token_is(close, ")") || close[1].kind == TOKEN_END)
        return false;
    return type_find(token[1].text, token[1].length) != T_NULL || close[1].kind != TOKEN_SYMBOL ||
           token_is(close + 1, "(") || token_is(close + 1, "new");
}

static Node *parse_prefixed(Parser *parser) {
    const Token *token = parser->token;
    Node *node = NULL;

    if (token_is(token, "!")) {
        node = take_node(parser, NODE_NOT);
    } else if (token_is(token, "-") || token_is(token, "+") || token_is(token, "~")) {
        node = take_node(parser, NODE_UNARY);
        node->operation = token_is(token, "-") ? OP_SUBTRACT : token_is(token, "+") ? OP_ADD : OP_XOR;
    } else if (at_step(parser)) {
        node = take_step(parser);
    } else if (at_cast(token)) {
        node = take_node(parser, NODE_CAST);
        node->type = parse_type(parser);
        parser_expect(parser, ")");
    }
    return node;
}

static Node *parse_unary(Parser *parser) {
    descend(parser->rt, parser->token->place);
    Node *node = parse_prefixed(parser);
    if (node) {
        node->left = parse_unary(parser);
    } else {
        node = parse_chain(parser);
        if (at_step(parser)) {
            Node *step = take_step(parser);
            step->left = node;
            step->postfix = true;
            node = step;
        }
    }
    ascend(parser->rt);
    return node;
}

static const Infix *find_infix(const Token *token, size_t length) {
    for (size_t i = 0; token->kind == TOKEN_SYMBOL && i < COUNT_OF(INFIXES); i++)
        if (strncmp(INFIXES[i].symbol, token->text, length) == 0 && !INFIXES[i].symbol[length])
            return &INFIXES[i];
    return NULL;
}

static Node *parse_infix(Parser *parser, int lowest) {
    descend(parser->rt, parser->token->place);
    Node *left = parse_unary(parser);
    for (;;) {
        const Infix *infix = find_infix(parser->token, parser->token->length);
        if (!infix || infix->precedence < lowest)
            break;
        Node *node = take_node(parser, infix->kind);
        node->operation = infix->operation;
        node->left = left;
        if (infix->kind == NODE_INSTANCEOF)
            node->declared = parse_type(parser);
        else
            node->right = parse_infix(parser, infix->precedence + (infix->kind != NODE_ELVIS));
        left = node;
    }
    ascend(parser->rt);
    return left;
}

Node *parse_expression(Parser *parser) {
    descend(parser->rt, parser->token->place);
    Node *first = parse_infix(parser, 0);
    Node *node = first;
    const Token *token = parser->token;

    if (token_is(token, "?")) {
        node = take_node(parser, NODE_CONDITIONAL);
        node->condition = first;
        node->left = parse_expression(parser);
        parser_expect(parser, ":");
        node->right = parse_expression(parser);
    } else if (token->kind == TOKEN_SYMBOL && token->text[token->length - 1] == '=') {
        /* The comparisons are already taken, so this is = or an operator followed by it. */
        const Infix *infix = find_infix(token, token->length - 1);
        node = take_node(parser, NODE_ASSIGN);
        node->operation = infix ? infix->operation : OP_NONE;
        node->left = first;
        node->right = parse_expression(parser);
    }
    ascend(parser->rt);
    return node;
}
