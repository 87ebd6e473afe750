/* Values, containers and paths, through the same calls that a plugin makes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/limits.h"
#include "host/context.h"

static Context document;
static Context lasting;
static RxCtx *const ctx = &document.public;

static int set_up(void **state) {
    (void)state;
    context_init(&document, false);
    context_init(&lasting, true);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    context_done(&document);
    context_done(&lasting);
    return 0;
}

/* The tests spell JSON with single quotes. */
static const char *json(const char *text) {
    char *copy = arena_printf(&lasting.arena, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static RxValue *load(const char *source) {
    context_load(&document, &(Hit){.source = slice_of(json(source)), .from.id = SLICE("1")});
    return rx_source(ctx);
}

static const char *string_of(RxText text) {
    return text.data ? arena_copy(&lasting.arena, slice_of_text(text)).data : "(absent)";
}

static RxValue *get(RxValue *object, const char *key) {
    return rx_get(ctx, object, rx_text_of(key));
}

#define assert_json(value, expected) assert_string_equal(string_of(rx_json(ctx, value)), json(expected))
#define assert_failure(words) assert_non_null(strstr(string_of(rx_text_of(rx_recover(ctx))), words))

static void edits_leave_the_rest_as_it_came(void **state) {
    (void)state;
    RxValue *source = load("{'x': 0, 'a' : 1.0, 'k\\u0041':[ 1e2 , '\\ud800' ], 'z': 99926275868403174266 }");
    assert_string_equal(string_of(rx_text(ctx, get(source, "z"))), "99926275868403174266");
    rx_remove(ctx, source, RX_TEXT("x"));
    rx_put(ctx, source, RX_TEXT("a"), rx_new_double(ctx, 19.99));
    rx_insert(ctx, get(source, "kA"), 0, rx_new_double(ctx, 3));
    rx_put(ctx, source, RX_TEXT("\""), rx_new_string(ctx, rx_text(ctx, rx_at(ctx, get(source, "kA"), 2))));
    assert_json(
        source,
        "{'a' : 19.99, 'k\\u0041':[3.0,1e2 , '\\ud800' ], 'z': 99926275868403174266,'\\'':'\\ud800' }");
}

static void repeated_keys_act_as_one(void **state) {
    (void)state;
    RxValue *source = load("{'a':1,'b':2,'a':3,'b':4}");
    assert_json(get(source, "a"), "3");
    rx_put(ctx, source, RX_TEXT("a"), rx_new_null(ctx));
    assert_json(rx_remove(ctx, source, RX_TEXT("b")), "4");
    assert_json(source, "{'a':null}");
}

static void entries_can_be_removed_during_a_walk(void **state) {
    (void)state;
    RxValue *source = load("{'list':[1,2,4,5,6],'map':{'a':2,'b':4,'c':5}}");
    for (RxEntry outer = {0}; rx_next(ctx, source, &outer);)
        for (RxEntry entry = {0}; rx_next(ctx, outer.value, &entry);) {
            int64_t number;
            if (rx_integer(ctx, entry.value, &number) && number % 2 == 0)
                assert_true(rx_remove_entry(ctx, outer.value, &entry));
        }
    assert_json(source, "{'list':[1,5],'map':{'c':5}}");
}

static void a_stored_container_is_shared_and_a_copy_is_not(void **state) {
    (void)state;
    RxValue *source = load("{'a':[1]}");
    rx_put(ctx, source, RX_TEXT("same"), get(source, "a"));
    rx_put(ctx, source, RX_TEXT("copy"), rx_copy(ctx, get(source, "a")));
    rx_append(ctx, get(source, "same"), rx_new_integer(ctx, 2));
    assert_json(source, "{'a':[1,2],'same':[1,2],'copy':[1]}");

    rx_append(ctx, get(source, "a"), source);
    rx_append(ctx, get(source, "a"), source);
    assert_null(rx_json(ctx, source).data);
    assert_failure("contains itself");
    const RxMatch *matches;
    rx_find(ctx, rx_path(ctx, RX_TEXT("*x"), RX_PATH_WILDCARDS), &matches);
    assert_failure("contains itself");
}

static void lasting_values_are_read_only_and_stored_as_copies(void **state) {
    (void)state;
    RxValue *constant = rx_new_json(&lasting.public, rx_text_of(json("{'list':\n[1]}")));
    tree_freeze(&lasting.tree);

    RxValue *source = load("{}");
    assert_false(rx_clear(ctx, get(constant, "list")));
    assert_failure("read-only");
    rx_put(ctx, source, RX_TEXT("c"), constant);
    rx_append(ctx, get(get(source, "c"), "list"), rx_new_integer(ctx, 2));
    assert_json(source, "{'c':{'list':[1,2]}}");
    assert_json(constant, "{'list':[1]}");
}

static void a_lasting_container_outlives_the_document_that_fills_it(void **state) {
    (void)state;
    RxCtx *prepare = &lasting.public;
    RxValue *collected = rx_new_json(prepare, rx_text_of(json("{'list':['\\n']}")));
    RxValue *source = load("{'a':'\\t'}");
    RxValue *list = get(collected, "list");
    rx_append(prepare, list, rx_new_string(ctx, rx_text(ctx, get(source, "a"))));

    load("{'a':1,'b':2,'c':3}");
    rx_alloc(ctx, 4 * KIB);
    assert_json(collected, "{'list':['\\n','\\t']}");
}

static void only_a_plugins_own_bad_text_cannot_be_recovered_from(void **state) {
    (void)state;
    load("{}");
    assert_null(rx_parse_json(ctx, RX_TEXT("{")));
    assert_failure("not JSON");
    assert_false(rx_failed(ctx));
    assert_null(rx_new_json(ctx, RX_TEXT("1 2")));
    assert_failure("invalid JSON");
    assert_true(rx_failed(ctx));
}

static const char *find(const char *name, uint32_t flags) {
    const RxMatch *matches;
    size_t count = rx_find(ctx, rx_path(ctx, rx_text_of(name), flags), &matches);
    const char *found = "";
    for (size_t i = 0; i < count; i++)
        found = arena_printf(&lasting.arena, "%s%s%s=%s", found, i > 0 ? " " : "",
                             string_of(rx_match_name(ctx, &matches[i])),
                             string_of(rx_json(ctx, matches[i].value)));
    return found;
}

static void paths_find_every_spelling(void **state) {
    (void)state;
    load("{'a':[{'b':1},7,[{'b':2}],{'b':null}],'a.b':3,'\\u0061.b':4,'a.b.c':5,'ab':6,'_id':8}");
    assert_string_equal(find("a.b", 0), "a.b=1 a.b=2 a.b=3 a.b=4");
    assert_string_equal(find("a.b", RX_PATH_NULLS | RX_PATH_BELOW),
                        "a.b=1 a.b=2 a.b=null a.b=3 a.b=4 a.b.c=5");
    assert_string_equal(find("*b", RX_PATH_WILDCARDS), "a.b=1 a.b=2 a.b=3 a.b=4 ab=6");
    assert_string_equal(find("*b", 0), "");
    assert_string_equal(find("_id", 0), "_id=\"1\"");
    assert_string_equal(find("_source._id", 0), "_id=8");
}

static RxValue *move(const char *source, const char *from, const char *to) {
    load(source);
    const RxMatch *matches;
    size_t count = rx_find(ctx, rx_path(ctx, rx_text_of(from), 0), &matches);
    for (size_t i = 0; i < count; i++) {
        rx_remove_match(ctx, &matches[i]);
        rx_assign(ctx, rx_path(ctx, rx_text_of(to), 0), &matches[i], matches[i].value, false);
    }
    return rx_source(ctx);
}

static void assignment_follows_the_document(void **state) {
    (void)state;
    assert_json(move("{'v':1}", "v", "a.b.c"), "{'a':{'b':{'c':1}}}");
    assert_json(move("{'v':1,'a.b':{}}", "v", "a.b.c"), "{'a.b':{'c':1}}");
    assert_json(move("{'v':1,'a':{},'a.b':null}", "v", "a.b"), "{'a':{},'a.b':1}");
    assert_json(move("{'v':1,'a':[{},{}]}", "v", "a.b"), "{'a':[{'b':1},{'b':1}]}");
    assert_json(move("{'a':[{'x':{'v':1}},{},{'x.v':2}]}", "a.x.v", "a.w"),
                "{'a':[{'x':{},'w':1},{},{'w':2}]}");
    assert_json(move("{'a':[{'v':1}]}", "a.v", "ab.v"), "{'a':[{}],'ab':{'v':1}}");
    assert_json(move("{'a':{'v':1}}", "a", "a.b"), "{'a':{'b':{'v':1}}}");
    assert_false(rx_failed(ctx));
}

static void assignment_loses_nothing(void **state) {
    (void)state;
    move("{'v':1,'a':{},'a.b':2}", "v", "a.b");
    assert_failure("field \"a.b\" already exists");
    move("{'a':[{'v':1},{'v':2}]}", "a.v", "w");
    assert_failure("field \"w\" already exists");
    move("{'v':1,'a':5}", "v", "a.b");
    assert_failure("not an object");
    move("{'v':1,'a':[]}", "v", "a.b");
    assert_failure("not an object");
}

static void wide_objects_find_every_key(void **state) {
    (void)state;
    RxValue *source = load("{}");
    for (int i = 0; i < 10000; i++)
        rx_put(ctx, source, rx_text_of(arena_printf(&lasting.arena, "key%d", i)), rx_new_integer(ctx, i));
    source = rx_copy(ctx, source);
    for (int i = 0; i < 10000; i++) {
        const char *key = arena_printf(&lasting.arena, "key%d", i);
        assert_json(i == 42 ? get(source, key) : rx_remove(ctx, source, rx_text_of(key)),
                    key + strlen("key"));
    }
    assert_json(source, "{'key42':42}");
}

static void the_deepest_document_can_be_edited(void **state) {
    (void)state;
    _cleanup_(buffer_done) Buffer text = {0};
    for (int i = 0; i < LIMIT_NESTING - 1; i++)
        buffer_append(&text, SLICE("{'a':"));
    size_t innermost = text.size;
    buffer_append(&text, SLICE("{'z':1}"));
    for (int i = 0; i < LIMIT_NESTING - 1; i++)
        buffer_append_char(&text, '}');

    RxValue *source = load(buffer_string(&text));
    const RxMatch *matches;
    assert_int_equal(rx_find(ctx, rx_path(ctx, RX_TEXT("*.z"), RX_PATH_WILDCARDS), &matches), 1);
    rx_replace_match(ctx, matches, rx_new_integer(ctx, 2));
    text.data[innermost + strlen("{'z':")] = '2';
    assert_json(source, text.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_leave_the_rest_as_it_came),
        cmocka_unit_test(repeated_keys_act_as_one),
        cmocka_unit_test(entries_can_be_removed_during_a_walk),
        cmocka_unit_test(a_stored_container_is_shared_and_a_copy_is_not),
        cmocka_unit_test(lasting_values_are_read_only_and_stored_as_copies),
        cmocka_unit_test(a_lasting_container_outlives_the_document_that_fills_it),
        cmocka_unit_test(only_a_plugins_own_bad_text_cannot_be_recovered_from),
        cmocka_unit_test(paths_find_every_spelling),
        cmocka_unit_test(assignment_follows_the_document),
        cmocka_unit_test(assignment_loses_nothing),
        cmocka_unit_test(wide_objects_find_every_key),
        cmocka_unit_test(the_deepest_document_can_be_edited),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
