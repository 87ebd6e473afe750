#include "job/relaxed.h"

#include <ctype.h>

#include "base/json.h"
#include "base/plain_text.h"
#include "document/emit.h"
#include "document/scan.h"

#define TRIPLE_QUOTE SLICE("\"\"\"")
#define NO_BREAK_SPACE SLICE("\u00a0") /* what web pages indent with */
#define LONGEST_QUOTED 100

typedef struct Input {
    const char *subject;
    const char *start;
    const char *at;
    const char *end;
    Buffer *json;
    Error *error;
} Input;

unsigned relaxed_line(const char *start, const char *at) {
    unsigned line = 1;
    for (const char *byte = start; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

const char *relaxed_quote(Slice text, Arena *arena) {
    _cleanup_(buffer_done) Buffer quoted = {0};
    emit_string(&quoted, (Slice){text.data, MIN(text.size, LONGEST_QUOTED)});
    return arena_printf(arena, "%s%s", buffer_string(&quoted), text.size > LONGEST_QUOTED ? "..." : "");
}

static Slice rest_of(const Input *input) {
    return (Slice){input->at, (size_t)(input->end - input->at)};
}

static bool looking_at(const Input *input, Slice prefix) {
    return rest_of(input).size >= prefix.size && memcmp(input->at, prefix.data, prefix.size) == 0;
}

static const char *find(const Input *input, size_t skip, Slice needle) {
    return memmem(input->at + skip, rest_of(input).size - skip, needle.data, needle.size);
}

static int never_closed(const Input *input, const char *what) {
    return error_set(input->error, -ENODATA, "%s, line %u: the %s that starts here is never closed",
                     input->subject, relaxed_line(input->start, input->at), what);
}

static void blank_until(Input *input, const char *end) {
    for (; input->at < end; input->at++)
        buffer_append_char(input->json, *input->at == '\n' ? '\n' : ' ');
}

/* Returns whether there was a comment or white space. */
static int skip_gap(Input *input) {
    if (looking_at(input, SLICE("/*"))) {
        const char *close = find(input, 2, SLICE("*/"));
        if (!close)
            return never_closed(input, "comment");
        blank_until(input, close + 2);
    } else if (looking_at(input, SLICE("//")) || looking_at(input, SLICE("#")) ||
               slice_equal(rest_of(input), SLICE("/"))) {
        const char *close = find(input, 0, SLICE("\n"));
        blank_until(input, close ? close : input->end);
    } else if (looking_at(input, NO_BREAK_SPACE)) {
        buffer_append_char(input->json, ' ');
        input->at += NO_BREAK_SPACE.size;
    } else if (input->at < input->end && isspace((unsigned char)*input->at)) {
        blank_until(input, input->at + 1);
    } else {
        return 0;
    }
    return 1;
}

static int copy_triple_quoted(Input *input) {
    const char *close = find(input, TRIPLE_QUOTE.size, TRIPLE_QUOTE);
    if (!close)
        return never_closed(input, "\"\"\" string");
    /* In """say "hi"""" the first of the four quotes is content. */
    while (close + TRIPLE_QUOTE.size < input->end && close[TRIPLE_QUOTE.size] == '"')
        close++;

    _cleanup_(buffer_done) Buffer content = {0};
    const char *first_break = NULL;
    for (const char *byte = input->at + TRIPLE_QUOTE.size; byte < close; byte++) {
        if (*byte == '\n' && !first_break)
            first_break = byte;
        if (byte[0] != '\r' || byte[1] != '\n')
            buffer_append_char(&content, *byte);
    }
    /* emit_string would hide a wrong encoding behind U+FFFD. */
    json_auto_t *valid = json_stringn(buffer_slice(&content).data, content.size);
    if (!valid)
        return error_set(input->error, -EINVAL, "%s, line %u: the \"\"\" string is not UTF-8", input->subject,
                         relaxed_line(input->start, input->at));
    emit_string(input->json, buffer_slice(&content));

    const char *end = close + TRIPLE_QUOTE.size;
    input->at = first_break ? first_break : end;
    blank_until(input, end);
    return 0;
}

/* What is wrong with the string is left to the scanner. */
static void copy_string(Input *input) {
    const char *byte = input->at + 1;
    while (byte < input->end && *byte != '"' && *byte != '\n')
        byte += *byte == '\\' && byte + 1 < input->end ? 2 : 1;
    byte += byte < input->end;
    buffer_append(input->json, (Slice){input->at, (size_t)(byte - input->at)});
    input->at = byte;
}

static void take_request(Input *input, Relaxed *relaxed) {
    const char *end = input->at;
    while (end < input->end && *end != '\n' && *end != '{')
        end++;
    relaxed->request = (Slice){input->at, (size_t)(end - input->at)};
    relaxed->request_line = relaxed_line(input->start, input->at);
    blank_until(input, end);
}

static int refuse_command(const Input *input) {
    error_format(input->error, -EINVAL, "%s, line %u: this is a curl command, not a job", input->subject,
                 relaxed_line(input->start, input->at));
    return error_hint(input->error, "Keep only the JSON that follows -d, and give the cluster with --url.");
}

static int convert(Input *input, Relaxed *relaxed) {
    int r = 0;
    for (bool first = true; input->at < input->end && r >= 0;) {
        r = skip_gap(input);
        if (r != 0)
            continue;
        if (first && (looking_at(input, SLICE("curl ")) || looking_at(input, SLICE("$ curl "))))
            r = refuse_command(input);
        else if (first && isalpha((unsigned char)*input->at))
            take_request(input, relaxed);
        else if (looking_at(input, TRIPLE_QUOTE))
            r = copy_triple_quoted(input);
        else if (*input->at == '"')
            copy_string(input);
        else
            buffer_append_char(input->json, *input->at++);
        first = false;
    }
    return MIN(r, 0);
}

static int describe_fault(const Input *input, const Scanner *scanner, const char *cause) {
    return error_set(input->error, scanner->status == -ENODATA ? -ENODATA : -EINVAL,
                     "%s, line %u, column %zu: %s", input->subject, relaxed_line(scanner->start, scanner->at),
                     text_column(scanner->start, scanner->at), cause);
}

static bool follows_comma(const Scanner *scanner) {
    const char *byte = scanner->at;
    while (byte > scanner->start && isspace((unsigned char)byte[-1]))
        byte--;
    return byte > scanner->start && byte[-1] == ',';
}

/* The faults that editing and pasting bring. NULL for any other. */
static const char *pasting_fault(const Scanner *scanner) {
    Input rest = {.at = scanner->at, .end = scanner->end};
    if (looking_at(&rest, SLICE("\u201c")) || looking_at(&rest, SLICE("\u201d")))
        return "this is a typographic quotation mark; write a straight one";
    bool closes = looking_at(&rest, SLICE("}")) || looking_at(&rest, SLICE("]"));
    return closes && follows_comma(scanner) ? "nothing follows the last comma" : NULL;
}

static int check_syntax(const Input *input) {
    Scanner scanner = scanner_of(buffer_slice(input->json), NULL);
    char first = scan_peek(&scanner);
    if (scanner.at == scanner.end)
        return error_set(input->error, -ENODATA, "%s holds no JSON object", input->subject);
    if (first != '{')
        return describe_fault(input, &scanner, "expected a JSON object");

    if (scan_value(&scanner, NULL) < 0)
        return describe_fault(input, &scanner, pasting_fault(&scanner) ?: scanner.cause);
    if (scan_end(&scanner) < 0) {
        describe_fault(input, &scanner, "more text follows the closing brace");
        return error_hint(input->error, "A file holds one object. Remove the rest, or give it its own file.");
    }
    return 0;
}

/* Of two equal keys one would silently be ignored. The depth is bounded, as the text has been validated. */
static int check_repeats(const Input *input, Scanner *scanner) {
    int r = 0;
    char kind = scan_peek(scanner);
    if (kind == '[') {
        scan_array(scanner);
        while (r == 0 && scan_element(scanner) > 0)
            r = check_repeats(input, scanner);
        return r;
    }
    if (kind != '{')
        return scan_value(scanner, NULL);

    json_auto_t *seen = json_object();
    Slice key;
    scan_object(scanner);
    while (r == 0 && scan_member(scanner, &key) > 0) {
        const json_t *earlier = json_object_getn(seen, key.data, key.size);
        if (earlier)
            return error_set(input->error, -EINVAL, "%s, line %u: key %s was already given on line %u",
                             input->subject, relaxed_line(scanner->start, scanner->at),
                             relaxed_quote(key, scanner->arena),
                             relaxed_line(scanner->start, scanner->start + json_integer_value(earlier)));
        json_object_setn_new_nocheck(seen, key.data, key.size,
                                     json_integer((json_int_t)scan_offset(scanner)));
        r = check_repeats(input, scanner);
    }
    return r;
}

int relaxed_read(Slice text, const char *subject, Relaxed *ret_relaxed, Error *error) {
    *ret_relaxed = (Relaxed){0};
    if (text_is_utf16(text)) {
        error_format(error, -EINVAL, "%s is UTF-16", subject);
        return error_hint(error, "Save it as UTF-8.");
    }
    text = text.data ? text_without_bom(text) : SLICE("");
    Input input = {subject, text.data, text.data, text.data + text.size, &ret_relaxed->json, error};

    int r = convert(&input, ret_relaxed);
    if (r == 0)
        r = check_syntax(&input);
    if (r < 0)
        return r;

    _cleanup_(arena_done) Arena arena = {0};
    Scanner scanner = scanner_of(buffer_slice(input.json), &arena);
    return check_repeats(&input, &scanner);
}

void relaxed_done(Relaxed *relaxed) {
    buffer_done(&relaxed->json);
}
