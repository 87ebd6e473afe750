/* Rewrites a Java regular expression. The two syntaxes look alike, but differ in what ends a line, in which
 * letters have a case and in the names of classes, so each flag is applied here and none is left to the host.
 */
#include "library/regex_syntax.h"

#include <stdlib.h>

enum {
    IGNORE_CASE = 1,
    MULTILINE = 2,
    DOT_ALL = 4,
    COMMENTS = 8,
    UNICODE_CASE = 16,
    UNICODE_CLASSES = 32
};
enum {
    NOT_A_CHARACTER = -1
};

/* In the order of the bits. */
static const char FLAG_LETTERS[] = "imsxuU";

#define OTHER_BREAKS "\\x{85}\\x{2028}\\x{2029}"
#define AT_LAST_BREAK "(?=(?:\\r\\n|[\\r" OTHER_BREAKS "]|(?<!\\r)\\n)?\\z)"
#define AT_ANY_BREAK "(?=[\\r" OTHER_BREAKS "]|(?<!\\r)\\n|\\z)"
#define AFTER_ANY_BREAK "(?:(?:\\A|(?<=[\\n" OTHER_BREAKS "])|(?<=\\r)(?!\\n))(?!\\z))"
#define WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}"

typedef struct Translator {
    Runtime *rt;
    Value java;
    uint32_t at;
    unsigned flags;
    bool quoting; /* between \Q and \E */
    Builder out;
} Translator;

static _Noreturn void refuse_syntax(const Translator *self, const char *what) {
    refuse(self->rt, "%s in a regex is not supported", what);
}

static void emit(Translator *self, const char *text) {
    builder_add_text(self->rt, &self->out, text);
}

static char peek(const Translator *self, uint32_t ahead) {
    return self->at + ahead < self->java.length ? self->java.text[self->at + ahead] : '\0';
}

static bool accept(Translator *self, const char *text) {
    for (uint32_t i = 0; text[i]; i++)
        if (peek(self, i) != text[i])
            return false;
    self->at += (uint32_t)strlen(text);
    return true;
}

/* Takes the run of these characters, up to a length. */
static const char *take_among(Translator *self, const char *set, uint32_t most) {
    uint32_t length = 0;

    while (length < most && peek(self, length) && strchr(set, peek(self, length)))
        length++;
    self->at += length;
    return copy_bytes(self->rt, self->java.text + self->at - length, length);
}

static const char *take_until(Translator *self, char close) {
    const char *start = self->java.text + self->at;
    const char *end = memchr(start, close, self->java.length - self->at);

    if (!end)
        refuse(self->rt, "the regex lacks a [%c]", close);
    self->at += (uint32_t)(end - start) + 1;
    return copy_bytes(self->rt, start, (size_t)(end - start));
}

/* Skips what stands for nothing. Returns whether anything is left. */
static bool skip_blanks(Translator *self) {
    for (;;) {
        bool comments = (self->flags & COMMENTS) && !self->quoting;
        if (accept(self, self->quoting ? "\\E" : "\\Q"))
            self->quoting = !self->quoting;
        else if (comments && peek(self, 0) == '#')
            self->at = self->java.length;
        else if (!comments || !*take_among(self, " \t\v\f\r", UINT32_MAX))
            return self->at < self->java.length;
    }
}

static int32_t take_number(Translator *self, int radix, uint32_t fewest, uint32_t most) {
    const char *digits = take_among(self, radix == 8 ? "01234567" : "0123456789abcdefABCDEF", most);

    if (strlen(digits) < fewest)
        refuse(self->rt, "an escape in the regex lacks digits");
    return (int32_t)strtol(digits, NULL, radix);
}

/* Takes one literal character, or else stays where it is. */
static int32_t take_character(Translator *self) {
    static const char names[] = "tnrfae";

    if (self->quoting || peek(self, 0) != '\\')
        return (int32_t)next_code_point(self->java, &self->at);

    char c = peek(self, 1);
    if (accept(self, "\\x{")) {
        int32_t code_point = take_number(self, 16, 1, 6);
        take_until(self, '}');
        return code_point;
    }
    if (accept(self, "\\x"))
        return take_number(self, 16, 2, 2);
    if (accept(self, "\\0"))
        return take_number(self, 8, 1, peek(self, 0) <= '3' ? 3 : 2);
    if (accept(self, "\\u")) {
        uint32_t unit = (uint32_t)take_number(self, 16, 4, 4);
        if (U16_IS_LEAD(unit) && accept(self, "\\u"))
            unit = U16_GET_SUPPLEMENTARY(unit, (uint32_t)take_number(self, 16, 4, 4));
        return (int32_t)unit;
    }
    if (!c || is_digit(c) || (is_letter(c) && !strchr(names, c)))
        return NOT_A_CHARACTER;
    self->at++;
    uint32_t escaped = next_code_point(self->java, &self->at);
    return is_letter(c) ? "\t\n\r\f\a\033"[strchr(names, c) - names] : (int32_t)escaped;
}

/* Emits the inside of a class. Without the u flag, only ASCII letters have another case. */
static void emit_range(Translator *self, int32_t low, int32_t high) {
    builder_printf(self->rt, &self->out, "\\x{%x}-\\x{%x}", low, high);
    for (int32_t a = 'A'; (self->flags & IGNORE_CASE) && a <= 'a'; a += 'a' - 'A') {
        int32_t from = low > a ? low : a;
        int32_t to = high < a + 25 ? high : a + 25;
        if (from <= to)
            builder_printf(self->rt, &self->out, "%c-%c", from ^ 0x20, to ^ 0x20);
    }
}

static void emit_property(Translator *self, bool negated) {
    static const char posix[] =
        " Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space ";
    const char *name = accept(self, "{") ? take_until(self, '}') : take_among(self, "LMNPSZC", 1);
    const char *known = strstr(posix, name);
    size_t length = strlen(name);
    bool cased = strstr(" Lower Upper Lu Ll Lt IsLu IsLl IsLowercase IsUppercase ", name) && length > 1;

    if (cased && (self->flags & IGNORE_CASE))
        refuse_syntax(self, "a class of one letter case under the i flag");
    if (known && length > 2 && known[-1] == ' ' && known[length] == ' ' && !(self->flags & UNICODE_CLASSES)) {
        emit(self, negated ? "[:^" : "[:");
        for (size_t i = 0; i < length; i++)
            builder_repeat(self->rt, &self->out, (char)(name[i] | 0x20), 1);
        emit(self, ":]");
    } else if (strcmp(name, "InCombiningDiacriticalMarks") == 0 && !negated) {
        emit_range(self, 0x300, 0x36F);
    } else if (length > 0 && (length <= 2 || strncmp(name, "Is", 2) == 0)) {
        name += length > 2 ? 2 : 0;
        bool script =
            strlen(name) > 2 && !strstr("Alphabetic Lowercase Uppercase White_Space Ideographic", name);
        builder_printf(self->rt, &self->out, "\\%c{%s%s}", negated ? 'P' : 'p', script ? "sc:" : "", name);
    } else {
        refuse(self->rt, "the class \\p{%s} in a regex is not supported", name);
    }
}

/* Emits the inside of a class for an escape such as \d. */
static void emit_set(Translator *self) {
    char letter = peek(self, 1);

    self->at += letter ? 2 : 1;
    if (letter == 'p' || letter == 'P')
        emit_property(self, letter == 'P');
    else if (!letter || !strchr("dDsSwWhHvV", letter))
        refuse(self->rt, "the escape \\%c in a regex is not supported", letter ? letter : ' ');
    else if (!(self->flags & UNICODE_CLASSES) || strchr("hHvV", letter))
        builder_printf(self->rt, &self->out, "\\%c", letter);
    else if (letter == 'W')
        refuse_syntax(self, "\\W under the U flag");
    else if (letter == 'w')
        emit(self, WORD);
    else
        builder_printf(self->rt, &self->out, "\\%c{%s}", letter >= 'a' ? 'p' : 'P',
                       (letter | 0x20) == 'd' ? "Nd" : "White_Space");
}

static void open_class(Translator *self) {
    bool folds = (self->flags & IGNORE_CASE) && (self->flags & (UNICODE_CASE | UNICODE_CLASSES));

    emit(self, folds ? "(?i:[" : "(?:[");
}

static void translate_class(Translator *self) {
    open_class(self);
    if (accept(self, "^"))
        emit(self, "^");
    for (bool first = true; skip_blanks(self); first = false) {
        if (!self->quoting && !first && accept(self, "]")) {
            emit(self, "])");
            return;
        }
        if (!self->quoting && (accept(self, "[") || accept(self, "&&")))
            refuse_syntax(self, "a class inside a class");
        int32_t low = take_character(self);
        if (low == NOT_A_CHARACTER) {
            emit_set(self);
            continue;
        }
        bool is_range = !self->quoting && peek(self, 0) == '-' && peek(self, 1) && peek(self, 1) != ']';
        self->at += is_range;
        int32_t high = is_range ? take_character(self) : low;
        if (high < low)
            refuse(self->rt, "a range in the regex runs backwards");
        emit_range(self, low, high);
    }
    refuse(self->rt, "the regex lacks a []]");
}

/* An escape that matches a place or an earlier group. */
static bool translate_assertion(Translator *self) {
    char letter = peek(self, 1);

    if (self->quoting || peek(self, 0) != '\\' || !letter || !strchr("123456789kbBAGzZRX", letter))
        return false;
    self->at += 2;
    if (letter == 'Z') {
        emit(self, AT_LAST_BREAK);
    } else if (letter == 'k' || is_digit(letter)) {
        emit(self, self->flags & IGNORE_CASE ? "(?i:" : "(?:");
        if (letter == 'k')
            builder_printf(self->rt, &self->out, "\\k%s>)", take_until(self, '>'));
        else
            builder_printf(self->rt, &self->out, "\\g{%c%s})", letter, take_among(self, "0123456789", 1));
    } else if ((letter | 0x20) == 'b' && (self->flags & UNICODE_CLASSES)) {
        emit(self, letter == 'b' ? "(?(?<=[" WORD "])(?![" WORD "])|(?=[" WORD "]))"
                                 : "(?(?<=[" WORD "])(?=[" WORD "])|(?![" WORD "]))");
    } else {
        builder_printf(self->rt, &self->out, "\\%c", letter);
    }
    return true;
}

static void translate_atom(Translator *self) {
    int32_t character = take_character(self);

    if (character != NOT_A_CHARACTER && !(self->flags & IGNORE_CASE)) {
        builder_printf(self->rt, &self->out, "\\x{%x}", character);
        return;
    }
    open_class(self);
    if (character == NOT_A_CHARACTER)
        emit_set(self);
    else
        emit_range(self, character, character);
    emit(self, "])");
}

static unsigned flag_bits(const Translator *self, const char *letters) {
    unsigned bits = 0;

    for (; *letters; letters++) {
        if (!strchr(FLAG_LETTERS, *letters))
            refuse(self->rt, "the regex flag %c is not supported", *letters);
        bits |= 1U << (strchr(FLAG_LETTERS, *letters) - FLAG_LETTERS);
    }
    return bits;
}

static void translate_sequence(Translator *self);

static void translate_group(Translator *self) {
    static const char *const openings[] = {"?=", "?!", "?<=", "?<!", "?>"};
    unsigned outer = self->flags;
    const char *opening = peek(self, 0) == '?' ? NULL : "";

    for (size_t i = 0; !opening && i < COUNT_OF(openings); i++)
        opening = accept(self, openings[i]) ? openings[i] : NULL;
    if (opening) {
        if (peek(self, 0) == '*')
            refuse(self->rt, "a [*] in the regex repeats nothing");
        builder_printf(self->rt, &self->out, "(%s", opening);
    } else if (accept(self, "?<")) {
        builder_printf(self->rt, &self->out, "(?<%s>", take_until(self, '>'));
    } else {
        self->at++;
        self->flags |= flag_bits(self, take_among(self, "imsxuUdc", 8));
        if (accept(self, "-"))
            self->flags &= ~flag_bits(self, take_among(self, "imsxuUdc", 8));
        if (accept(self, ")"))
            return;
        if (!accept(self, ":"))
            refuse_syntax(self, "this kind of group");
        emit(self, "(?:");
    }
    descend(self->rt, HERE);
    translate_sequence(self);
    ascend(self->rt);
    if (!accept(self, ")"))
        refuse(self->rt, "the regex lacks a [)]");
    emit(self, ")");
    self->flags = outer;
}

static void translate_symbol(Translator *self, char symbol) {
    bool multiline = self->flags & MULTILINE;

    if (symbol == '(') {
        translate_group(self);
    } else if (symbol == '[') {
        translate_class(self);
    } else if (symbol == '.') {
        emit(self, self->flags & DOT_ALL ? "(?s:.)" : "[^\\n\\r" OTHER_BREAKS "]");
    } else if (symbol == '^') {
        emit(self, multiline ? AFTER_ANY_BREAK : "\\A");
    } else if (symbol == '$') {
        emit(self, multiline ? AT_ANY_BREAK : AT_LAST_BREAK);
    } else if (symbol == '{') {
        const char *counts = take_among(self, "0123456789,", 24);
        if (!is_digit(*counts) || !accept(self, "}"))
            refuse(self->rt, "a [{] in the regex starts no count; write \\{");
        builder_printf(self->rt, &self->out, "{%s}", counts);
    } else {
        builder_repeat(self->rt, &self->out, symbol, 1);
    }
}

static void translate_sequence(Translator *self) {
    while (skip_blanks(self) && (self->quoting || peek(self, 0) != ')')) {
        char symbol = peek(self, 0);
        if (!self->quoting && symbol && strchr("([.^${*+?|", symbol)) {
            self->at++;
            translate_symbol(self, symbol);
        } else if (!translate_assertion(self)) {
            translate_atom(self);
        }
    }
}

Value regex_translate(Runtime *rt, Value java, const char *flags) {
    Translator self = {.rt = rt, .java = java};

    if (strchr(flags, 'l')) {
        self.flags = strchr(flags, 'i') ? IGNORE_CASE : 0;
        self.flags |= strpbrk(flags, "uU") ? UNICODE_CASE : 0;
        for (self.quoting = true; self.at < java.length;)
            translate_atom(&self);
        return builder_string(&self.out);
    }
    self.flags = flag_bits(&self, flags);
    translate_sequence(&self);
    if (self.at < java.length)
        refuse(rt, "the regex has a [)] that closes nothing");
    return builder_string(&self.out);
}
