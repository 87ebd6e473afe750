/* Holds the scanner and the editor against jansson on seeded random documents, on both paths. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/match.h"
#include "document/pattern.h"
#include "scanner_checks.h"

#define ROUNDS 1500

static uint64_t seed;

static size_t below(size_t bound) {
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(seed >> 33) % bound;
}

#define PICK(array) ((array)[below(ELEMENTSOF(array))])

static void add_space(Buffer *json) {
    static const char *const spaces[] = {"", "", "", "", " ", "\t", "\r\n  ", "\n"};
    buffer_append(json, slice_of(PICK(spaces)));
}

static void add_string(Buffer *json) {
    static const char *const pieces[] = {"\\\"", "\\\\", "\\/", "\\n", "\\u0000", "\\u00e9", "\\uD83D\\uDE00",
                                         "é",    "€",    "😀",   "{",   "],",      "\x7f"};
    buffer_append_char(json, '"');
    /* Runs of every length put each piece at every place in a vector. */
    for (size_t count = below(4); count > 0; count--) {
        for (size_t run = below(2) ? below(70) : 0; run > 0; run--)
            buffer_append_char(json, 'x');
        buffer_append(json, slice_of(PICK(pieces)));
    }
    buffer_append_char(json, '"');
}

static void add_value(Buffer *json, size_t depth);

static void add_container(Buffer *json, bool object, size_t depth) {
    buffer_append_char(json, object ? '{' : '[');
    size_t count = depth > 3 ? 1 : below(25) == 0 ? 40 + below(30) : below(5);
    for (size_t i = 0; i < count; i++) {
        buffer_append(json, i > 0 ? SLICE(",") : SLICE(""));
        add_space(json);
        if (object) { /* few enough keys that they repeat, in both spellings */
            buffer_printf(json, "\"%s%zu\"", below(8) ? "k" : "\\u006b", below(count * 2));
            add_space(json);
            buffer_append_char(json, ':');
            add_space(json);
        }
        add_value(json, count > 10 ? 0 : depth - 1);
        add_space(json);
    }
    if (count == 0)
        add_space(json);
    buffer_append_char(json, object ? '}' : ']');
}

static void add_value(Buffer *json, size_t depth) {
    static const char *const scalars[] = {
        "0", "-0", "19.99", "1.0", "-1e-7", "2E+3", "9223372036854775807", "true", "false", "null"};
    if (depth > 3 || (depth > 0 && below(2)))
        add_container(json, below(2), depth);
    else if (below(2))
        add_string(json);
    else
        buffer_append(json, slice_of(PICK(scalars)));
}

static Slice random_document(Buffer *json) {
    json->size = 0;
    add_container(json, true, below(8) == 0 ? 16 : 3);
    return buffer_slice(json);
}

static void scanner_agrees_with_jansson(void **state) {
    (void)state;
    static const char damage[] = "\"\\{}[],:0-.eEtu \n\x00\x1f\x80\xc3\xed\xf4\xff";
    _cleanup_(buffer_done) Buffer json = {0};
    size_t refused = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        seed = round;
        assert_true(check_scanner(random_document(&json)));
        assert_int_equal(judge((Slice){json.data, below(json.size)}, below(2)).status, -ENODATA);
        for (int i = 0; i < 3; i++) {
            char byte = PICK(damage);
            json.data[below(json.size)] = byte;
            refused += !check_scanner(buffer_slice(&json));
        }
    }
    assert_in_range(refused, ROUNDS, ROUNDS * 3 - 1);
}

static Node *random_value(Tree *tree, json_t **ret_model) {
    _cleanup_(buffer_done) Buffer json = {0};
    add_value(&json, 1);
    *ret_model = jansson_of(buffer_slice(&json), NULL);
    Node *node = node_of_json(tree, arena_copy(tree->arena, buffer_slice(&json)));
    return node->kind == RX_STRING && below(2) ? node_of_text(tree, node_text(node)) : node;
}

static void edit(Tree *tree, Node *container, json_t *model);

static void edit_object(Tree *tree, Node *object, json_t *model) {
    const char *key = arena_printf(tree->arena, "k%zu", below(object->slots * 2 + 1));
    size_t slot = node_find(object, slice_of(key));
    assert_int_equal(slot != SLOT_NONE, json_object_get(model, key) != NULL);
    json_t *value;
    if (slot != SLOT_NONE && kind_is_container(node_kind_at(object, slot)) && below(8))
        edit(tree, node_at(object, slot), json_object_get(model, key));
    else if (below(2)) {
        node_put(object, slice_of(key), random_value(tree, &value));
        json_object_set_new(model, key, value);
    } else {
        for (; slot != SLOT_NONE; slot = node_find_earlier(object, slot))
            node_remove_at(object, slot);
        json_object_del(model, key);
    }
}

static void edit_array(Tree *tree, Node *array, json_t *model) {
    size_t index = below(array->count + 1);
    json_t *value;
    if (index < array->count && kind_is_container(node_kind_at(array, index)) && below(8))
        edit(tree, node_at(array, index), json_array_get(model, index));
    else if (index == array->count || below(3) == 0) {
        node_insert(array, index, random_value(tree, &value));
        json_array_insert_new(model, index, value);
    } else if (below(2)) {
        node_set_at(array, index, random_value(tree, &value));
        json_array_set_new(model, index, value);
    } else {
        node_remove_at(array, index);
        json_array_remove(model, index);
    }
}

static void edit(Tree *tree, Node *container, json_t *model) {
    node_open(container);
    if (below(100) == 0) {
        node_clear(container);
        (json_is_object(model) ? json_object_clear : json_array_clear)(model);
    } else
        (container->kind == RX_OBJECT ? edit_object : edit_array)(tree, container, model);
}

static void editor_agrees_with_jansson(void **state) {
    (void)state;
    _cleanup_(buffer_done) Buffer json = {0};
    _cleanup_(buffer_done) Buffer scratch = {0};
    for (uint64_t round = 0; round < ROUNDS * 2; round++) {
        seed = round / 2;
        scan_use_vectors(round % 2);
        _cleanup_(arena_done) Arena arena = {0};
        Tree tree = {.arena = &arena};
        tree_load(&tree, random_document(&json), NULL);
        json_auto_t *model = jansson_of(buffer_slice(&json), NULL);
        for (size_t edits = below(10) ? below(8) : 200; edits > 0; edits--)
            edit(&tree, tree.root, model);

        Slice result;
        assert_int_equal(splice_json(tree.root, &scratch, &arena, &result), 0);
        json_auto_t *actual = jansson_of(json_on_one_line(result, &arena), NULL);
        if (!json_equal(actual, model))
            fail_msg("round %d: %s became %.*s", (int)round, buffer_string(&json), SLICE_ARGS(result));
    }
}

static Slice random_word(char *room, size_t longest, const char *letters) {
    size_t size = below(longest + 1);
    for (size_t i = 0; i < size; i++)
        room[i] = letters[below(strlen(letters))];
    return (Slice){room, size};
}

static void patterns_agree_with_whole_name_matching(void **state) {
    (void)state;
    seed = 1;
    _cleanup_(arena_done) Arena arena = {0};
    for (int round = 0; round < ROUNDS * 50; round++) {
        char rooms[2][12];
        Slice text = random_word(rooms[0], 7, "aab.*");
        Slice name = random_word(rooms[1], 12, "aaab.");
        bool lies_below = false;
        for (size_t size = 0; size < name.size; size++)
            lies_below |= name.data[size] == '.' && match_wildcard(text, (Slice){name.data, size});

        arena_reset(&arena);
        Pattern pattern = pattern_compile(text, true, &arena);
        RxRelation relation = pattern_advance(&pattern, &(int){PATTERN_START}, name);
        assert_int_equal(relation == RX_SAME, match_wildcard(text, name));
        assert_int_equal(relation >= RX_SAME, match_wildcard(text, name) || lies_below);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanner_agrees_with_jansson),
        cmocka_unit_test(editor_agrees_with_jansson),
        cmocka_unit_test(patterns_agree_with_whole_name_matching),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
