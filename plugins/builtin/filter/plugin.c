/* filter: skips or deletes the documents that meet a condition. */
#include <reindexd/plugin.h>

typedef enum Test {
    TEST_EXISTS,
    TEST_EQUALS,
    TEST_IN,
    TEST_MATCHES,
    TEST_NOT,
    TEST_ALL,
    TEST_ANY,
    TEST_COUNT,
} Test;

static const struct {
    const char *key;
    uint32_t kinds;
    const char *takes;
} tests[TEST_COUNT] = {
    {"exists", RX_BOOLEAN, "true or false"},
    {"equals", RX_STRING | RX_NUMBER | RX_BOOLEAN, "a string, a number or a boolean"},
    {"in", RX_ARRAY, "a list of strings, numbers or booleans"},
    {"matches", RX_STRING, "a regular expression"},
    {"not", RX_OBJECT, "a condition"},
    {"all", RX_ARRAY, "a list of conditions"},
    {"any", RX_ARRAY, "a list of conditions"},
};

typedef struct Condition {
    Test test;
    bool negated;
    const RxPath *field;
    RxValue *texts; /* an object used as a set */
    const RxRegex *regex;
    struct Condition *parts;
    size_t count;
} Condition;

typedef struct Settings {
    Condition when;
    RxOp op;
} Settings;

static void refuse_argument(RxCtx *ctx, Test test) {
    rx_fail(ctx, "\"%s\" takes %s", tests[test].key, tests[test].takes);
}

/* As in a term query, 5 equals "5"; it also equals 5.0. */
static void add_text(RxCtx *ctx, Condition *condition, RxValue *value) {
    RxText text = rx_text(ctx, value);
    if (!text.data) {
        refuse_argument(ctx, condition->test);
        return;
    }
    rx_put(ctx, condition->texts, text, value);
    text = rx_plain_number(ctx, text);
    if (text.data && rx_kind(ctx, value) == RX_NUMBER)
        rx_put(ctx, condition->texts, text, value);
}

/* Finds the condition's one test, and returns its argument. */
static RxValue *find_test(RxCtx *ctx, RxValue *given, Condition *condition) {
    RxValue *field = rx_get(ctx, given, RX_TEXT("field"));
    for (Test test = 0; test < TEST_COUNT; test++) {
        RxValue *argument = rx_get(ctx, given, rx_text_of(tests[test].key));
        bool needs_field = test < TEST_NOT;
        if (!argument || rx_count(ctx, given) != 1U + needs_field ||
            (needs_field && rx_kind(ctx, field) != RX_STRING))
            continue;
        if (!(rx_kind(ctx, argument) & tests[test].kinds)) {
            refuse_argument(ctx, test);
            return NULL;
        }
        condition->test = test;
        if (needs_field)
            condition->field = rx_path(ctx, rx_text(ctx, field), test == TEST_EXISTS ? RX_PATH_BELOW : 0);
        return argument;
    }
    rx_fail(ctx, "a condition is \"field\" with one of \"exists\", \"equals\", \"in\" and \"matches\", "
                 "or else one of \"not\", \"all\" and \"any\"");
    return NULL;
}

static void compile(RxCtx *ctx, RxValue *given, Condition *condition) {
    RxValue *argument = find_test(ctx, given, condition);
    if (!argument)
        return;
    switch (condition->test) {
    case TEST_EXISTS:
        condition->negated ^= !rx_is_true(ctx, argument);
        break;
    case TEST_EQUALS:
    case TEST_IN:
        condition->texts = rx_new_object(ctx);
        if (condition->test == TEST_EQUALS)
            add_text(ctx, condition, argument);
        for (RxEntry entry = {0}; rx_next(ctx, argument, &entry);)
            add_text(ctx, condition, entry.value);
        break;
    case TEST_MATCHES:
        condition->regex = rx_regex(ctx, rx_text(ctx, argument), 0);
        break;
    case TEST_NOT:
        condition->negated ^= true;
        compile(ctx, argument, condition);
        break;
    default:
        condition->parts = rx_alloc(ctx, rx_count(ctx, argument) * sizeof(Condition));
        for (RxEntry entry = {0}; rx_next(ctx, argument, &entry);)
            compile(ctx, entry.value, &condition->parts[condition->count++]);
        if (condition->count == 0)
            refuse_argument(ctx, condition->test);
    }
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    compile(ctx, rx_get(ctx, parameters, RX_TEXT("when")), &settings->when);
    bool deletes = rx_text_equal(rx_get_text(ctx, parameters, "op"), RX_TEXT("delete"));
    settings->op = deletes ? RX_OP_DELETE : RX_OP_NOOP;
    return settings;
}

/* An array passes if any of its elements does. */
static bool passes(RxCtx *ctx, const Condition *condition, RxValue *value) {
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_ARRAY) {
        for (RxEntry element = {0}; rx_next(ctx, value, &element);)
            if (passes(ctx, condition, element.value))
                return true;
        return false;
    }
    if (condition->test == TEST_EXISTS)
        return kind != RX_NULL;
    RxText text = rx_text(ctx, value);
    if (condition->regex)
        return rx_regex_find(ctx, condition->regex, text, 0, NULL, 0);
    return rx_get(ctx, condition->texts, text) ||
           (kind == RX_NUMBER && rx_get(ctx, condition->texts, rx_plain_number(ctx, text)));
}

static bool holds(RxCtx *ctx, const Condition *condition) {
    bool result = condition->test == TEST_ALL;
    if (condition->field) {
        const RxMatch *matches = NULL;
        size_t count = rx_find(ctx, condition->field, &matches);
        for (size_t i = 0; i < count && !result; i++)
            result = passes(ctx, condition, matches[i].value);
    }
    for (size_t i = 0; i < condition->count && result == (condition->test == TEST_ALL); i++)
        result = holds(ctx, &condition->parts[i]);
    return result != condition->negated;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    if (!holds(ctx, &settings->when))
        return RX_MISSED;
    rx_set_op(ctx, settings->op);
    return RX_CHANGED;
}

static const RxParameter parameters[] = {
    {"when", RX_OBJECT, RX_REQUIRED,
     .help = "A field with exists, equals, in or matches; or not, all or any"},
    {"op", RX_STRING, .default_json = "\"noop\"", .choices = "noop|delete",
     .help = "Skip such a document, or delete it at the destination"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Skips or deletes the documents that meet a condition",
                .parameters = parameters, .traits = RX_KEEPS_SOURCE, .prepare = prepare,
                .transform = transform)
