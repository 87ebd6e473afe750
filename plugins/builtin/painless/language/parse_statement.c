/* Parses statements, functions and the whole script. */
#include "language/parser.h"

static Node *parse_statement(Parser *parser);

static Node *parse_declarations(Parser *parser) {
    Node *node = parser_node(parser, NODE_DECLARATIONS);
    Type type = parse_type(parser);

    do {
        Node *variable = parser_node(parser, NODE_DECLARE);
        variable->declared = type;
        variable->name = parser_expect_name(parser);
        if (parser_accept(parser, "="))
            variable->right = parse_expression(parser);
        nodes_add(parser->rt, &node->items, variable);
    } while (parser_accept(parser, ","));
    return node;
}

static Node *parse_expression_statement(Parser *parser) {
    Node *node = parser_node(parser, NODE_EXPRESSION);

    node->left = parse_expression(parser);
    return node;
}

static Node *parse_declarations_or_expression(Parser *parser) {
    return parser_at_declaration(parser) ? parse_declarations(parser) : parse_expression_statement(parser);
}

Node *parse_block(Parser *parser) {
    Node *block = parser_node(parser, NODE_BLOCK);

    parser_expect(parser, "{");
    while (!parser_accept(parser, "}")) {
        if (parser->token->kind == TOKEN_END)
            parser_unexpected(parser, "[}]");
        nodes_add(parser->rt, &block->items, parse_statement(parser));
    }
    return block;
}

static Node *parse_body(Parser *parser) {
    return token_is(parser->token, "{") ? parse_block(parser) : parse_statement(parser);
}

static Node *parse_loop_body(Parser *parser) {
    return parser_accept(parser, ";") ? NULL : parse_body(parser);
}

static Node *parse_condition(Parser *parser) {
    parser_expect(parser, "(");
    Node *condition = parse_expression(parser);
    parser_expect(parser, ")");
    return condition;
}

static void parse_if(Parser *parser, Node *node) {
    node->condition = parse_condition(parser);
    node->left = parse_body(parser);
    if (parser_accept(parser, "else"))
        node->right = parse_body(parser);
}

static void parse_while(Parser *parser, Node *node) {
    node->condition = parse_condition(parser);
    node->body = parse_loop_body(parser);
}

static void parse_do(Parser *parser, Node *node) {
    node->body = parse_block(parser);
    parser_expect(parser, "while");
    node->condition = parse_condition(parser);
}

static void parse_for(Parser *parser, Node *node) {
    parser_expect(parser, "(");
    const Token *after = skip_type(parser->token);
    if (after && (token_is(after, "in") || (after->kind == TOKEN_NAME && token_is(after + 1, ":")))) {
        const Node *variable = parse_parameter(parser);
        parser->token++;
        node->kind = NODE_EACH;
        node->declared = variable->declared;
        node->name = variable->name;
        node->left = parse_expression(parser);
    } else {
        if (!token_is(parser->token, ";"))
            node->left = parse_declarations_or_expression(parser);
        parser_expect(parser, ";");
        if (!token_is(parser->token, ";"))
            node->condition = parse_expression(parser);
        parser_expect(parser, ";");
        if (!token_is(parser->token, ")"))
            node->right = parse_expression_statement(parser);
    }
    parser_expect(parser, ")");
    node->body = parse_loop_body(parser);
}

static void parse_try(Parser *parser, Node *node) {
    node->body = parse_block(parser);
    do {
        Node *clause = parser_node(parser, NODE_CATCH);
        parser_expect(parser, "catch");
        parser_expect(parser, "(");
        clause->declared = parse_type(parser);
        clause->name = parser_expect_name(parser);
        parser_expect(parser, ")");
        clause->body = parse_block(parser);
        nodes_add(parser->rt, &node->items, clause);
    } while (token_is(parser->token, "catch"));
}

static bool at_statement_end(const Parser *parser) {
    return parser->token->kind == TOKEN_END || token_is(parser->token, ";") || token_is(parser->token, "}");
}

static void parse_operand(Parser *parser, Node *node) {
    if (node->kind == NODE_THROW || !at_statement_end(parser))
        node->left = parse_expression(parser);
}

static const struct {
    const char *keyword;
    void (*parse_rest)(Parser *parser, Node *node);
    NodeKind kind;
    bool needs_semicolon;
} STATEMENTS[] = {
    {"if", parse_if, NODE_IF, false},
    {"while", parse_while, NODE_LOOP, false},
    {"for", parse_for, NODE_LOOP, false},
    {"try", parse_try, NODE_TRY, false},
    {"do", parse_do, NODE_DO, true},
    {"return", parse_operand, NODE_RETURN, true},
    {"throw", parse_operand, NODE_THROW, true},
    {"break", NULL, NODE_BREAK, true},
    {"continue", NULL, NODE_CONTINUE, true},
};

static Node *parse_statement(Parser *parser) {
    Node *node = NULL;
    bool needs_semicolon = true;

    descend(parser->rt, parser->token->place);
    for (size_t i = 0; i < COUNT_OF(STATEMENTS) && !node; i++) {
        if (!token_is(parser->token, STATEMENTS[i].keyword))
            continue;
        node = parser_node(parser, STATEMENTS[i].kind);
        parser->token++;
        if (STATEMENTS[i].parse_rest)
            STATEMENTS[i].parse_rest(parser, node);
        needs_semicolon = STATEMENTS[i].needs_semicolon;
    }
    if (!node)
        node = parse_declarations_or_expression(parser);
    if (needs_semicolon && !parser_accept(parser, ";") && !at_statement_end(parser))
        parser_unexpected(parser, "[;]");
    ascend(parser->rt);
    return node;
}

static Node *parse_function(Parser *parser) {
    Node *node = parser_node(parser, NODE_LAMBDA);
    Routine *routine = NEW(parser->rt, Routine, .place = node->place);

    routine->result = parse_type(parser);
    routine->name = parser_expect_name(parser);
    parse_parameters(parser, routine);
    routine->body = parse_block(parser);
    node->routine = routine;
    return node;
}

Script *parse(Runtime *rt, const Token *tokens) {
    Parser parser = {rt, tokens};
    Script *script = NEW(rt, Script, .main = {.result = T_VOID, .place = tokens->place});

    while (parser_at_declaration(&parser) && token_is(skip_type(parser.token) + 1, "("))
        nodes_add(rt, &script->functions, parse_function(&parser));
    script->main.body = parser_node(&parser, NODE_BLOCK);
    do
        nodes_add(rt, &script->main.body->items, parse_statement(&parser));
    while (parser.token->kind != TOKEN_END);
    return script;
}
