/* Cuts a script into tokens. */
#pragma once

#include "runtime/runtime.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_SYMBOL, /* an operator, punctuation or a keyword */
    TOKEN_INTEGER,
    TOKEN_DECIMAL,
    TOKEN_STRING,
    TOKEN_REGEX,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Place place;
    const char *text; /* a string without its quotes and escapes; a regex with its slashes and flags */
    size_t length;
} Token;

/* The result ends with a TOKEN_END. */
const Token *lex(Runtime *rt, const char *source, size_t length);
