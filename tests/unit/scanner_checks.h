/* What must hold of the scanner for any bytes at all. The property test and the fuzzer share it. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "document/emit.h"
#include "document/hit_json.h"
#include "document/splice.h"

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

typedef struct Verdict {
    int status;
    size_t offset;
} Verdict;

/* Scans a copy of exactly that size, so that a sanitizer sees any read past the end. */
static inline Verdict judge(Slice text, bool vectors) {
    _cleanup_free_ char *copy = xmalloc(MAX(text.size, 1));
    scan_use_vectors(vectors);
    Scanner scanner = scanner_of((Slice){memcpy(copy, text.data, text.size), text.size}, NULL);
    scan_value(&scanner, NULL);
    scan_end(&scanner);
    return (Verdict){scanner.status, scan_offset(&scanner)};
}

static inline json_t *jansson_of(Slice text, json_error_t *error) {
    return json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, error);
}

/* Whether jansson's complaint is about valid JSON that it cannot hold. */
static inline bool is_beyond_jansson(const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    return code == json_error_numeric_overflow || code == json_error_null_byte_in_key ||
           strstr(error->text, "invalid Unicode");
}

static inline void walk_by_steps(Scanner *scanner, unsigned depth) {
    Slice text;
    char first = depth < 20 ? scan_peek(scanner) : 0;
    if (first == '{')
        for (scan_object(scanner); scan_member(scanner, &text) > 0;)
            walk_by_steps(scanner, depth + 1);
    else if (first == '[')
        for (scan_array(scanner); scan_element(scanner) > 0;)
            walk_by_steps(scanner, depth + 1);
    else if (first == '"')
        scan_string(scanner, &text);
    else
        scan_value(scanner, NULL);
}

static inline void check_string_round_trip(Slice text, Arena *arena) {
    _cleanup_(buffer_done) Buffer encoded = {0};
    emit_string(&encoded, text);
    REQUIRE(judge(buffer_slice(&encoded), true).status == 0);
    REQUIRE(slice_equal(scan_decode(buffer_slice(&encoded), arena), text));
}

/* Opens the whole tree, comparing it with jansson's reading if there is one. */
static inline void check_node(Tree *tree, Node *node, const json_t *expected) {
    if (node->kind == RX_STRING) {
        Slice text = node_text(node);
        check_string_round_trip(text, tree->arena);
        REQUIRE(!expected ||
                slice_equal(text, (Slice){json_string_value(expected), json_string_length(expected)}));
    }
    if (!kind_is_container(node->kind))
        return;

    node_open(node);
    size_t distinct = 0;
    for (size_t slot = 0; slot < node->slots; slot++) {
        Slice key = member_key(&node->members[slot]);
        const json_t *inner = NULL;
        if (node->kind == RX_ARRAY || node_find(node, key) == slot) {
            inner = node->kind == RX_ARRAY ? json_array_get(expected, slot)
                                           : json_object_getn(expected, key.data, key.size);
            REQUIRE(inner || !expected);
            distinct++;
        }
        check_node(tree, node_at(node, slot), inner);
    }
    REQUIRE(!expected || distinct == json_array_size(expected) + json_object_size(expected));
}

static inline void check_valid(Slice text, const json_t *expected, Arena *arena) {
    Scanner scanner = scanner_of(text, arena);
    Slice raw;
    scan_value(&scanner, &raw);
    REQUIRE(scanner.line_breaks == (json_on_one_line(raw, arena).size < raw.size));

    Tree tree = {.arena = arena};
    Node *node = node_of_json(&tree, raw);
    check_node(&tree, node, expected);
    _cleanup_(buffer_done) Buffer scratch = {0};
    Slice spliced;
    REQUIRE(splice_json(node, &scratch, arena, &spliced) == 0);
    REQUIRE(spliced.data == raw.data && spliced.size == raw.size);

    Slice half = {raw.data, raw.size / 2};
    REQUIRE(node->kind == RX_NUMBER || judge(half, true).status == -ENODATA);
}

static inline void check_hit(Slice text, Arena *arena) {
    Scanner scanner = scanner_of(text, arena);
    Hit hit = {.version = VERSION_NONE};
    if (hit_parse(&scanner, &hit, NULL) < 0)
        return;
    _cleanup_(buffer_done) Buffer line = {0};
    hit_emit_line(&line, &hit.from, hit.version, json_on_one_line(hit.source, arena));
    REQUIRE(memchr(line.data, '\n', line.size) == line.data + line.size - 1);

    Hit again = {.version = VERSION_NONE};
    scanner = scanner_of(buffer_slice(&line), arena);
    REQUIRE(hit_parse(&scanner, &again, NULL) == 0);
    REQUIRE(slice_equal(hit.from.id, again.from.id) && slice_equal(hit.from.routing, again.from.routing));
    REQUIRE(hit.version == again.version);
}

/* Returns whether the text is JSON. */
static inline bool check_scanner(Slice text) {
    Verdict portable = judge(text, false);
    Verdict verdict = judge(text, true);
    REQUIRE(verdict.status == portable.status && verdict.offset == portable.offset);

    _cleanup_(arena_done) Arena arena = {0};
    json_error_t error;
    json_auto_t *expected = jansson_of(text, &error);
    /* Jansson nests a little deeper than we do, and overlooks a NUL after a number or word. */
    if (text.size < LIMIT_NESTING && !memchr(text.data, '\0', text.size))
        REQUIRE((verdict.status == 0) == (expected != NULL) || (!expected && is_beyond_jansson(&error)));
    if (text.size < LIMIT_NESTING) {
        Scanner scanner = scanner_of(text, &arena);
        walk_by_steps(&scanner, 0);
        REQUIRE(scan_end(&scanner) == verdict.status && scan_offset(&scanner) == verdict.offset);
    }
    if (verdict.status == 0)
        check_valid(text, expected, &arena);
    check_hit(text, &arena);
    return verdict.status == 0;
}
