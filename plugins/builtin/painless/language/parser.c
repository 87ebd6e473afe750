/* The parser's tools: tokens, types and parameters. */
#include "language/parser.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_DIMENSIONS = 32,
    MAX_TYPE_NAME = 96
};

bool token_is(const Token *token, const char *symbol) {
    return token->kind == TOKEN_SYMBOL && strcmp(token->text, symbol) == 0;
}

bool parser_accept(Parser *parser, const char *symbol) {
    if (!token_is(parser->token, symbol))
        return false;
    parser->token++;
    return true;
}

void parser_unexpected(const Parser *parser, const char *wanted) {
    const Token *token = parser->token;

    if (token->kind == TOKEN_END)
        refuse_at(parser->rt, token->place, "expected %s, but the script ends", wanted);
    if (token->kind == TOKEN_STRING || token->kind == TOKEN_REGEX)
        refuse_at(parser->rt, token->place, "expected %s, but found a literal", wanted);
    refuse_at(parser->rt, token->place, "expected %s, but found [%s]", wanted, token->text);
}

void parser_expect(Parser *parser, const char *symbol) {
    char wanted[16];

    if (parser_accept(parser, symbol))
        return;
    (void)snprintf(wanted, sizeof(wanted), "[%s]", symbol);
    parser_unexpected(parser, wanted);
}

const char *parser_expect_name(Parser *parser) {
    if (parser->token->kind != TOKEN_NAME)
        parser_unexpected(parser, "a name");
    return (parser->token++)->text;
}

Node *parser_node(const Parser *parser, NodeKind kind) {
    return NEW(parser->rt, Node, .kind = kind, .place = parser->token->place);
}

static bool at_dotted_name(const Token *token) {
    return token_is(token, ".") && token[1].kind == TOKEN_NAME;
}

static bool at_dimension(const Token *token) {
    return token_is(token, "[") && token_is(token + 1, "]");
}

const Token *skip_type(const Token *token) {
    if (token->kind != TOKEN_NAME)
        return NULL;
    token++;
    while (at_dotted_name(token))
        token += 2;
    while (at_dimension(token))
        token += 2;
    return token;
}

bool parser_at_declaration(const Parser *parser) {
    const Token *after = skip_type(parser->token);

    return after && after->kind == TOKEN_NAME;
}

/* Leaves the whole dotted name in `name`, for a message. */
static Type accept_class(Parser *parser, char name[MAX_TYPE_NAME]) {
    Type found = T_NULL;
    size_t length = 0;

    name[0] = '\0';
    for (const Token *token = parser->token; token->kind == TOKEN_NAME; token += 2) {
        length += (size_t)snprintf(name + length, MAX_TYPE_NAME - length, length ? ".%s" : "%s", token->text);
        if (length >= MAX_TYPE_NAME)
            break;
        Type type = type_find(name, length);
        if (type != T_NULL) {
            found = type;
            parser->token = token + 1;
        }
        if (!at_dotted_name(token + 1))
            break;
    }
    return found;
}

Type parser_accept_class(Parser *parser) {
    char name[MAX_TYPE_NAME];

    return accept_class(parser, name);
}

Type parse_type(Parser *parser) {
    char name[MAX_TYPE_NAME];
    Place place = parser->token->place;

    if (parser->token->kind != TOKEN_NAME)
        parser_unexpected(parser, "a type");
    Type type = accept_class(parser, name);
    if (type == T_NULL || at_dotted_name(parser->token))
        refuse_at(parser->rt, place, "the type [%s] is unknown or not supported", name);
    for (; at_dimension(parser->token); parser->token += 2) {
        if (type == T_VOID || type / ARRAY_OF == MAX_DIMENSIONS)
            refuse_at(parser->rt, place, "there is no such array type");
        type += ARRAY_OF;
    }
    return type;
}

Node *parse_parameter(Parser *parser) {
    Node *parameter = parser_node(parser, NODE_DECLARE);

    parameter->declared = parser_at_declaration(parser) ? parse_type(parser) : T_DEF;
    parameter->name = parser_expect_name(parser);
    return parameter;
}

void parse_parameters(Parser *parser, Routine *routine) {
    parser_expect(parser, "(");
    if (parser_accept(parser, ")"))
        return;
    do
        nodes_add(parser->rt, &routine->parameters, parse_parameter(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}
