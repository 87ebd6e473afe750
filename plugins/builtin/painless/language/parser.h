/* Turns tokens into a tree. Expressions and statements have a file each, and share what follows parse(). */
#pragma once

#include "language/lexer.h"
#include "language/tree.h"

Script *parse(Runtime *rt, const Token *tokens);

typedef struct Parser {
    Runtime *rt;
    const Token *token;
} Parser;

bool token_is(const Token *token, const char *symbol);
bool parser_accept(Parser *parser, const char *symbol);
void parser_expect(Parser *parser, const char *symbol);
const char *parser_expect_name(Parser *parser);
_Noreturn void parser_unexpected(const Parser *parser, const char *wanted);

/* A node at the current token. */
Node *parser_node(const Parser *parser, NodeKind kind);

/* The token after what has the shape of a type here, or NULL. */
const Token *skip_type(const Token *token);
bool parser_at_declaration(const Parser *parser);
Type parse_type(Parser *parser);

/* Takes the longest run of dotted names here that is a known type. Gives T_NULL if there is none. */
Type parser_accept_class(Parser *parser);

/* From the opening parenthesis on. A parameter without a type is a def. */
void parse_parameters(Parser *parser, Routine *routine);
Node *parse_parameter(Parser *parser);
Node *parse_block(Parser *parser);
Node *parse_expression(Parser *parser);
