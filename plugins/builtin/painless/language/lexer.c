/* Cuts a script into tokens. */
#include "language/lexer.h"

#include <string.h>

typedef struct Lexer {
    Runtime *rt;
    const char *at;
    const char *end;
    Place place;
    Token previous;
} Lexer;

/* Longer symbols come before their prefixes. */
static const char *const SYMBOLS[] = {
    ">>>=", ">>>", "<<=", ">>=", "===", "!==", "==~", "<<", ">>", "<=", ">=", "==", "!=", "=~",
    "&&",   "||",  "++",  "--",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "^=", "|=", "?.", "?:",
    "::",   "->",  "{",   "}",   "[",   "]",   "(",   ")",  ".",  ",",  ";",  "!",  "~",  "*",
    "/",    "%",   "+",   "-",   "<",   ">",   "&",   "^",  "|",  "?",  ":",  "=",
};

static const char *const KEYWORDS[] = {
    "if",  "in",  "else",  "while", "do",   "for",        "continue", "break", "return",
    "new", "try", "catch", "throw", "this", "instanceof", "true",     "false", "null",
};

static const char DIGITS[] = "0123456789";

static char peek(const Lexer *lexer, size_t ahead) {
    return ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : '\0';
}

static bool is_among(char c, const char *set) {
    return c && strchr(set, c);
}

static size_t skip_among(const Lexer *lexer, size_t from, const char *set) {
    while (is_among(peek(lexer, from), set))
        from++;
    return from;
}

static void advance(Lexer *lexer, size_t count) {
    for (; count > 0; count--, lexer->at++) {
        if (*lexer->at == '\n')
            lexer->place = (Place){lexer->place.line + 1, 1};
        else if ((*lexer->at & 0xC0) != 0x80)
            lexer->place.column++;
    }
}

static void skip_blanks(Lexer *lexer) {
    for (;;) {
        advance(lexer, skip_among(lexer, 0, " \t\r\n"));
        if (peek(lexer, 0) != '/' || !is_among(peek(lexer, 1), "/*"))
            return;
        if (peek(lexer, 1) == '/') {
            while (lexer->at < lexer->end && !is_among(*lexer->at, "\r\n"))
                advance(lexer, 1);
            continue;
        }
        const char *close = memmem(lexer->at + 2, (size_t)(lexer->end - lexer->at) - 2, "*/", 2);
        if (!close)
            refuse_at(lexer->rt, lexer->place, "the comment is never closed");
        advance(lexer, (size_t)(close + 2 - lexer->at));
    }
}

static bool follows(const Lexer *lexer, const char *symbol) {
    return lexer->previous.kind == TOKEN_SYMBOL && strcmp(lexer->previous.text, symbol) == 0;
}

static bool follows_dot(const Lexer *lexer) {
    return follows(lexer, ".") || follows(lexer, "?.");
}

static bool follows_operand(const Lexer *lexer) {
    TokenKind kind = lexer->previous.kind;

    return kind == TOKEN_NAME || kind == TOKEN_INTEGER || kind == TOKEN_DECIMAL || follows(lexer, ")") ||
           follows(lexer, "]");
}

static Token take(Lexer *lexer, TokenKind kind, size_t length) {
    Token token = {kind, lexer->place, copy_bytes(lexer->rt, lexer->at, length), length};

    advance(lexer, length);
    return token;
}

static Token lex_name(Lexer *lexer) {
    size_t length = 1;

    while (is_letter(peek(lexer, length)) || is_digit(peek(lexer, length)) || peek(lexer, length) == '_')
        length++;
    Token token = take(lexer, TOKEN_NAME, length);
    for (size_t i = 0; i < COUNT_OF(KEYWORDS) && !follows_dot(lexer); i++)
        if (strcmp(token.text, KEYWORDS[i]) == 0)
            token.kind = TOKEN_SYMBOL;
    return token;
}

static Token lex_number(Lexer *lexer) {
    size_t length = skip_among(lexer, 0, DIGITS);
    size_t whole = length;

    if (follows_dot(lexer))
        return take(lexer, TOKEN_NAME, length);
    if (peek(lexer, 0) == '0' && is_among(peek(lexer, 1), "xX")) {
        length = whole = skip_among(lexer, 2, "0123456789abcdefABCDEF");
    } else {
        if (peek(lexer, length) == '.' && is_digit(peek(lexer, length + 1)))
            length = skip_among(lexer, length + 1, DIGITS);
        size_t exponent = length + 1 + is_among(peek(lexer, length + 1), "+-");
        if (is_among(peek(lexer, length), "eE") && is_digit(peek(lexer, exponent)))
            length = skip_among(lexer, exponent, DIGITS);
        length += is_among(peek(lexer, length), "fFdD");
    }
    if (length > whole)
        return take(lexer, TOKEN_DECIMAL, length);
    return take(lexer, TOKEN_INTEGER, length + is_among(peek(lexer, length), "lL"));
}

/* The offset of the delimiter that closes a string or a regex. */
static size_t find_close(const Lexer *lexer, const char *what) {
    size_t left = (size_t)(lexer->end - lexer->at);

    for (size_t i = 1; i < left && (*lexer->at != '/' || lexer->at[i] != '\n'); i++) {
        if (lexer->at[i] == *lexer->at)
            return i;
        i += lexer->at[i] == '\\';
    }
    refuse_at(lexer->rt, lexer->place, "the %s is never closed", what);
}

static Token lex_string(Lexer *lexer) {
    size_t close = find_close(lexer, "string");
    char *text = allocate(lexer->rt, close);
    Token token = {TOKEN_STRING, lexer->place, text, 0};

    for (size_t i = 1; i < close; i++) {
        if (lexer->at[i] == '\\') {
            i++;
            if (lexer->at[i] != '\\' && lexer->at[i] != *lexer->at) {
                advance(lexer, i - 1);
                refuse_at(lexer->rt, lexer->place, "a backslash can escape only itself and the quote");
            }
        }
        text[token.length++] = lexer->at[i];
    }
    text[token.length] = '\0';
    advance(lexer, close + 1);
    return token;
}

static Token next_token(Lexer *lexer) {
    skip_blanks(lexer);
    if (lexer->at == lexer->end)
        return take(lexer, TOKEN_END, 0);

    char c = *lexer->at;
    if (is_letter(c) || c == '_')
        return lex_name(lexer);
    if (is_digit(c))
        return lex_number(lexer);
    if (c == '"' || c == '\'')
        return lex_string(lexer);
    if (c == '/' && !follows_operand(lexer))
        return take(lexer, TOKEN_REGEX, skip_among(lexer, find_close(lexer, "regex") + 1, "cilmsUux"));
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        size_t length = c == SYMBOLS[i][0] ? strlen(SYMBOLS[i]) : SIZE_MAX;
        if (length <= (size_t)(lexer->end - lexer->at) && memcmp(lexer->at, SYMBOLS[i], length) == 0)
            return take(lexer, TOKEN_SYMBOL, length);
    }
    if (c > ' ' && c < 0x7F)
        refuse_at(lexer->rt, lexer->place, "unexpected character [%c]", c);
    refuse_at(lexer->rt, lexer->place, "unexpected character, such as a curly quote or a no-break space");
}

const Token *lex(Runtime *rt, const char *source, size_t length) {
    Lexer lexer = {.rt = rt, .at = source, .end = source + length, .place = {1, 1}};
    Token *tokens = NULL;
    uint32_t count = 0;
    uint32_t capacity = 0;

    do {
        lexer.previous = next_token(&lexer);
        tokens = reserve(rt, tokens, &capacity, count + 1, sizeof(Token));
        tokens[count++] = lexer.previous;
    } while (lexer.previous.kind != TOKEN_END);
    return tokens;
}
