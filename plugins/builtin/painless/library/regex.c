/* Pattern and Matcher, over the host's regular expressions. */
#include "library/library.h"
#include "library/regex_syntax.h"

/* A guess at what the host keeps for one, outside its own count. */
enum {
    BYTES_PER_REGEX = 4096
};

typedef enum Reach {
    ANYWHERE,
    AT_START,
    WHOLE,
    REACH_COUNT
} Reach;

typedef struct Pattern {
    Value source;
    const RxRegex *compiled[REACH_COUNT];
    size_t group_count;
} Pattern;

typedef struct Matcher {
    const Pattern *pattern;
    Value text;
    RxText *groups;
    bool matched;
    uint32_t next; /* the byte at which find() goes on */
} Matcher;

Value pattern_new(Runtime *rt, Value source, const char *flags) {
    static const uint32_t anchors[] = {0, RX_REGEX_AT_START, RX_REGEX_AT_START | RX_REGEX_AT_END};
    Pattern *pattern = NEW(rt, Pattern, .source = source);
    RxText translated = string_to_host(regex_translate(rt, source, flags));

    for (size_t i = 0; i < REACH_COUNT; i++) {
        charge_memory(rt, BYTES_PER_REGEX + translated.size * 4);
        pattern->compiled[i] = rx_regex(rt->host, translated, anchors[i]);
        check_host(rt);
    }
    pattern->group_count = rx_regex_groups(rt->host, pattern->compiled[ANYWHERE]);
    return object_value(T_PATTERN, pattern);
}

static Matcher *matcher_new(Runtime *rt, Value pattern, Value text) {
    const Pattern *compiled = pattern.object;

    return NEW(rt, Matcher, .pattern = compiled, .text = value_to_string(rt, text),
               .groups = allocate(rt, (compiled->group_count + 1) * sizeof(RxText)));
}

static uint32_t group_start(const Matcher *matcher, size_t group) {
    return (uint32_t)(matcher->groups[group].data - matcher->text.text);
}

static uint32_t group_end(const Matcher *matcher, size_t group) {
    return group_start(matcher, group) + (uint32_t)matcher->groups[group].size;
}

static bool search(Runtime *rt, Matcher *matcher, Reach reach) {
    const Pattern *pattern = matcher->pattern;
    uint32_t from = reach == ANYWHERE ? matcher->next : 0;

    matcher->matched = rx_regex_find(rt->host, pattern->compiled[reach], string_to_host(matcher->text), from,
                                     matcher->groups, pattern->group_count + 1);
    if (!matcher->matched) {
        check_host(rt);
        spend(rt, 10 + matcher->text.length / BYTES_PER_STEP);
        return false;
    }
    matcher->next = group_end(matcher, 0);
    spend(rt, 10 + (matcher->next - from) / BYTES_PER_STEP);
    if (matcher->groups[0].size == 0 && matcher->next < matcher->text.length)
        next_code_point(matcher->text, &matcher->next);
    else if (matcher->groups[0].size == 0)
        matcher->next++;
    return true;
}

bool pattern_test(Runtime *rt, Value pattern, Value text, bool whole) {
    return search(rt, matcher_new(rt, pattern, text), whole ? WHOLE : ANYWHERE);
}

static size_t checked_group(Runtime *rt, const Matcher *matcher, int64_t group) {
    if (!matcher->matched)
        throw_error(rt, T_STATE_ERROR, "No match found");
    if (group < 0 || (size_t)group > matcher->pattern->group_count)
        throw_error(rt, T_INDEX_ERROR, "No group %ld", (long)group);
    return (size_t)group;
}

static Value group_text(Runtime *rt, const Matcher *matcher, int64_t number) {
    RxText group = matcher->groups[checked_group(rt, matcher, number)];

    return group.data ? string_value(group.data, group.size) : NULL_VALUE;
}

static int64_t group_named(Runtime *rt, const Matcher *matcher, Value name) {
    size_t number =
        rx_regex_group_number(rt->host, matcher->pattern->compiled[ANYWHERE], string_to_host(name));

    checked_group(rt, matcher, 0);
    if (number == 0)
        throw_error(rt, T_ARGUMENT_ERROR, "No group with name <%.*s>", TEXT_ARGS(name));
    return (int64_t)number;
}

/* Reads what follows a $ in a replacement: a {name}, or as many digits as still number a group. */
static int64_t read_reference(Runtime *rt, const Matcher *matcher, Value template, uint32_t *at) {
    const char *rest = template.text + *at;
    const char *close =
        *at < template.length && *rest == '{' ? memchr(rest, '}', template.length - *at) : NULL;

    if (close) {
        *at += (uint32_t)(close - rest) + 1;
        return group_named(rt, matcher, string_value(rest + 1, (size_t)(close - rest) - 1));
    }
    if (*at == template.length || !is_digit(*rest))
        throw_error(rt, T_ARGUMENT_ERROR, "Illegal group reference%s",
                    *at == template.length ? ": group index is missing" : "");

    size_t number = (size_t)(template.text[(*at)++] - '0');
    while (*at < template.length && is_digit(template.text[*at]) &&
           number * 10 + (size_t)(template.text[*at] - '0') <= matcher->pattern->group_count)
        number = number * 10 + (size_t)(template.text[(*at)++] - '0');
    return (int64_t)number;
}

static void expand(Runtime *rt, const Matcher *matcher, Value template, Builder *out) {
    spend(rt, template.length);
    for (uint32_t at = 0; at < template.length;) {
        uint32_t c = next_code_point(template, &at);
        if (c == '$') {
            Value group = group_text(rt, matcher, read_reference(rt, matcher, template, &at));
            builder_add(rt, out, is_null(group) ? string_of("") : group);
            continue;
        }
        if (c == '\\' && at == template.length)
            throw_error(rt, T_ARGUMENT_ERROR, "character to be escaped is missing");
        builder_add_code_point(rt, out, c == '\\' ? next_code_point(template, &at) : c);
    }
}

/* `replacement` is a template, or a function whose result is taken as it is. */
static Value replace(Runtime *rt, Matcher *matcher, Value replacement, bool all) {
    Builder out = {0};
    uint32_t copied = 0;

    matcher->next = 0;
    for (bool more = true; more && search(rt, matcher, ANYWHERE); more = all) {
        if (group_start(matcher, 0) < copied)
            refuse(rt, "moving the matcher inside a replacement function is not supported");
        builder_add(rt, &out, string_bytes(matcher->text, copied, group_start(matcher, 0)));
        copied = group_end(matcher, 0);
        if (replacement.type == T_STRING)
            expand(rt, matcher, replacement, &out);
        else
            builder_add(
                rt, &out,
                not_null(rt, coerce(rt, call1(rt, replacement, object_value(T_MATCHER, matcher)), T_STRING)));
    }
    builder_add(rt, &out, string_bytes(matcher->text, copied, matcher->text.length));
    return builder_string(&out);
}

static Value replace_in_matcher(const Call *call) {
    return replace(call->rt, call->self.object, call->args[0], call->variant);
}

static Value replace_in_text(const Call *call) {
    return replace(call->rt, matcher_new(call->rt, call->args[0], call->self), call->args[1], call->variant);
}

static Value split(const Call *call) {
    Runtime *rt = call->rt;
    Matcher *matcher = matcher_new(rt, call->self, call->args[0]);
    int64_t limit = whole_or(call, 1, 0);
    Value parts = list_new(rt, T_STRING + ARRAY_OF);
    List *list = parts.object;
    uint32_t from = 0;

    while ((limit <= 0 || list->count + 1 < limit) && search(rt, matcher, ANYWHERE)) {
        if (group_end(matcher, 0) == 0)
            continue;
        list_add(rt, parts, string_bytes(matcher->text, from, group_start(matcher, 0)));
        from = group_end(matcher, 0);
    }
    list_add(rt, parts, string_bytes(matcher->text, from, matcher->text.length));
    while (limit == 0 && from > 0 && list->count > 0 && list->items[list->count - 1].length == 0)
        list->count--;
    return call->result == T_STREAM ? stream_over(rt, T_STREAM, parts) : parts;
}

static Value new_matcher(const Call *call) {
    return object_value(T_MATCHER, matcher_new(call->rt, call->self, call->args[0]));
}

static Value pattern_to_string(Runtime *rt, Value pattern) {
    (void)rt;
    return ((Pattern *)pattern.object)->source;
}

static Value pattern_source(const Call *call) {
    return pattern_to_string(call->rt, call->self);
}

static Value find(const Call *call) {
    Matcher *matcher = call->self.object;

    if (call->count) {
        if (call->args[0].whole < 0 || call->args[0].whole > string_length(call->rt, matcher->text))
            throw_error(call->rt, T_INDEX_ERROR, "Illegal start index");
        matcher->next = string_offset(call->rt, matcher->text, (int32_t)call->args[0].whole);
    }
    return boolean_value(search(call->rt, matcher, (Reach)call->variant));
}

static Value group(const Call *call) {
    return group_text(call->rt, call->self.object, whole_or(call, 0, 0));
}

static Value named_group(const Call *call) {
    return group_text(call->rt, call->self.object, group_named(call->rt, call->self.object, call->args[0]));
}

static Value group_count(const Call *call) {
    return int_value((int64_t)((Matcher *)call->self.object)->pattern->group_count);
}

/* The variant says whether the end is wanted. */
static Value bound(const Call *call) {
    const Matcher *matcher = call->self.object;
    size_t number = checked_group(call->rt, matcher, whole_or(call, 0, 0));

    if (!matcher->groups[number].data)
        return int_value(-1);
    return int_value(
        string_index(call->rt, matcher->text, (call->variant ? group_end : group_start)(matcher, number)));
}

static Value reset(const Call *call) {
    Matcher *matcher = call->self.object;

    matcher->matched = false;
    matcher->next = 0;
    return call->self;
}

static Value quote_replacement(const Call *call) {
    Builder quoted = {0};

    for (uint32_t at = 0; at < call->args[0].length;) {
        uint32_t c = next_code_point(call->args[0], &at);
        builder_repeat(call->rt, &quoted, '\\', c == '\\' || c == '$');
        builder_add_code_point(call->rt, &quoted, c);
    }
    return builder_string(&quoted);
}

static const Member PATTERN[] = {
    {"Matcher matcher(CharSequence)", new_matcher, 0}, {"String pattern()", pattern_source, 0},
    {"String[] split(CharSequence)", split, 0},        {"String[] split(CharSequence, int)", split, 0},
    {"Stream splitAsStream(CharSequence)", split, 0},  {0},
};

static const Member MATCHER[] = {
    {"static String quoteReplacement(String)", quote_replacement, 0},
    {"int end()", bound, true},
    {"int end(int)", bound, true},
    {"boolean find()", find, ANYWHERE},
    {"boolean find(int)", find, ANYWHERE},
    {"String group()", group, 0},
    {"String group(int)", group, 0},
    {"int groupCount()", group_count, 0},
    {"boolean lookingAt()", find, AT_START},
    {"boolean matches()", find, WHOLE},
    {"String namedGroup(String)", named_group, 0},
    {"String replaceAll(String)", replace_in_matcher, true},
    {"String replaceFirst(String)", replace_in_matcher, false},
    {"Matcher reset()", reset, 0},
    {"int start()", bound, false},
    {"int start(int)", bound, false},
    {0},
};

static const Member CHAR_SEQUENCE[] = {
    {"String replaceAll(Pattern, Function)", replace_in_text, true},
    {"String replaceFirst(Pattern, Function)", replace_in_text, false},
    {0},
};

static const Behaviour BEHAVIOUR = {.immutable = true, .to_string = pattern_to_string};

const Class REGEX_CLASSES[] = {
    {T_PATTERN, T_PATTERN, PATTERN, &BEHAVIOUR},
    {T_MATCHER, T_MATCHER, MATCHER, NULL},
    {T_CHAR_SEQUENCE, T_CHAR_SEQUENCE, CHAR_SEQUENCE, NULL},
    {0},
};
