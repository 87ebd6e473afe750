/* Loads and applies staticMappings and regexMappings. */
#include "rules.h"

#define DEFAULT_RULES                                                                                        \
    "[{\"sourceIndexPattern\":\"(.+)\",\"sourceTypePattern\":\"_doc\",\"targetIndexPattern\":\"$1\"},"       \
    "{\"sourceIndexPattern\":\"(.+)\",\"sourceTypePattern\":\"(.+)\",\"targetIndexPattern\":\"$1_$2\"}]"

RxValue *rules_options_of(RxCtx *ctx, RxValue *entry) {
    static const char *const known[] = {"staticMappings", "regexMappings", "sourceProperties",
                                        "featureFlags"};
    /* Migration Assistant's documentation has both spellings. */
    RxValue *options = rx_get(ctx, entry, RX_TEXT("TypeMappingSanitizationTransformerProvider"));
    if (!options)
        options = rx_get(ctx, entry, RX_TEXT("TypeMappingsSanitizationTransformerProvider"));
    if (rx_kind(ctx, options) != RX_OBJECT || rx_count(ctx, entry) != 1) {
        RxEntry first = {0};
        rx_next(ctx, entry, &first);
        rx_fail(ctx, "an entry of \"config\" is not {\"TypeMappingSanitizationTransformerProvider\": {...}}");
        if (first.key.data && !options)
            rx_hint(ctx, "reindexd cannot run \"%.*s\"; use other transforms for that part",
                    RX_TEXT_ARGS(first.key));
        return NULL;
    }
    for (RxEntry option = {0}; rx_next(ctx, options, &option);) {
        bool is_known = false;
        for (size_t i = 0; i < sizeof known / sizeof *known; i++)
            is_known |= rx_text_equal(option.key, rx_text_of(known[i]));
        if (!is_known) {
            rx_fail(ctx, "\"config\" has an unknown option, \"%.*s\"", RX_TEXT_ARGS(option.key));
            rx_hint(ctx, "the options are staticMappings, regexMappings, sourceProperties and featureFlags");
        }
    }
    return options;
}

static void load_names(RxCtx *ctx, RxValue *given, Rules *rules) {
    bool valid = rx_kind(ctx, given) <= RX_NULL || rx_kind(ctx, given) == RX_OBJECT;
    for (RxEntry index = {0}; rx_next(ctx, given, &index);) {
        valid &= rx_kind(ctx, index.value) == RX_OBJECT;
        for (RxEntry type = {0}; rx_next(ctx, index.value, &type);) {
            valid &= rx_kind(ctx, type.value) == RX_STRING && rx_text(ctx, type.value).size > 0;
            rules->mention_doc |= rx_text_equal(type.key, RX_TEXT("_doc"));
        }
    }
    if (!valid)
        rx_fail(ctx, "\"staticMappings\" must have the form {\"INDEX\": {\"TYPE\": \"NEW_INDEX\"}}");
    rules->by_name = given;
}

/* Reads a group's number or <name> from the start of the text. Returns its length, or 0 if there is none. */
static size_t read_reference(RxCtx *ctx, const RxRegex *regex, RxText text, size_t *ret_group) {
    *ret_group = 0;
    if (text.size == 0 || text.data[0] == '&')
        return text.size > 0;
    const char *closing = text.data[0] == '<' ? memchr(text.data, '>', text.size) : NULL;
    if (closing) {
        size_t size = (size_t)(closing - text.data) - 1;
        *ret_group = rx_regex_group_number(ctx, regex, rx_text_at(text.data + 1, size));
        return *ret_group > 0 ? size + 2 : 0;
    }
    /* As in JavaScript, $12 is group 1 and a 2 unless there are twelve groups. */
    size_t length = 0;
    for (; length < 2 && length < text.size && text.data[length] >= '0' && text.data[length] <= '9';
         length++) {
        size_t group = *ret_group * 10 + (size_t)(text.data[length] - '0');
        if (group > rx_regex_groups(ctx, regex))
            break;
        *ret_group = group;
    }
    return *ret_group > 0 ? length : 0;
}

/* Fills in $1, $<name>, $& and $$. */
static RxText expand(RxCtx *ctx, const Rule *rule, const RxText *groups) {
    RxText target = rule->target;
    RxText *pieces = rx_alloc(ctx, target.size * sizeof *pieces);
    size_t count = 0;
    for (size_t at = 0; at < target.size;) {
        pieces[count++] = rx_text_at(target.data + at, 1);
        if (target.data[at++] != '$')
            continue;
        RxText rest = rx_text_at(target.data + at, target.size - at);
        size_t group = 0;
        size_t length = read_reference(ctx, rule->regex, rest, &group);
        if (length > 0)
            pieces[count - 1] = groups[group].data ? groups[group] : RX_TEXT("");
        else if (rest.size > 0 && rest.data[0] == '$')
            length = 1;
        else
            rx_fail(ctx, "\"%.*s\" refers to a group that its patterns do not have", RX_TEXT_ARGS(target));
        at += length;
    }
    return rx_join(ctx, pieces, count, (RxText){0});
}

static RxText *new_groups(RxCtx *ctx, const Rule *rule) {
    return rx_alloc(ctx, (rx_regex_groups(ctx, rule->regex) + 1) * sizeof(RxText));
}

static void load_rule(RxCtx *ctx, RxValue *given, Rules *rules) {
    RxText index = rx_get_text(ctx, given, "sourceIndexPattern");
    RxText type = rx_get_text(ctx, given, "sourceTypePattern");
    RxText target = rx_get_text(ctx, given, "targetIndexPattern");
    if (!index.data || !type.data || target.size == 0 || rx_count(ctx, given) != 3) {
        rx_fail(ctx, "each of \"regexMappings\" needs exactly sourceIndexPattern, sourceTypePattern and "
                     "targetIndexPattern");
        return;
    }
    RxText parts[] = {RX_TEXT("(?:"), index, RX_TEXT(")/(?:"), type, RX_TEXT(")")};
    Rule *rule = &rules->by_pattern[rules->count++];
    *rule = (Rule){rx_regex(ctx, rx_join(ctx, parts, 5, (RxText){0}), RX_REGEX_AT_START | RX_REGEX_AT_END),
                   target};
    if (rule->regex)
        expand(ctx, rule, new_groups(ctx, rule)); /* brings out a wrong reference now */
    rules->mention_doc |= memmem(type.data, type.size, "_doc", 4) != NULL;
}

void rules_load(RxCtx *ctx, RxValue *options, Rules *rules) {
    load_names(ctx, rx_get(ctx, options, RX_TEXT("staticMappings")), rules);
    RxValue *patterns = rx_get(ctx, options, RX_TEXT("regexMappings"));
    if (rx_kind(ctx, patterns) <= RX_NULL)
        patterns = rx_new_json(ctx, RX_TEXT(DEFAULT_RULES));
    if (rx_kind(ctx, patterns) != RX_ARRAY)
        rx_fail(ctx, "\"regexMappings\" must be a list");
    rules->by_pattern = rx_alloc(ctx, rx_count(ctx, patterns) * sizeof(Rule));
    for (RxEntry entry = {0}; !rx_failed(ctx) && rx_next(ctx, patterns, &entry);)
        load_rule(ctx, entry.value, rules);

    RxValue *version = rx_get(ctx, rx_get(ctx, options, RX_TEXT("sourceProperties")), RX_TEXT("version"));
    int64_t major = 0;
    if (rx_integer(ctx, rx_get(ctx, version, RX_TEXT("major")), &major) && major > 0 && major < 100)
        rules->source_version = (int)major;
}

RxText rules_apply(RxCtx *ctx, const Rules *rules, RxText index, RxText type) {
    RxValue *types = rx_get(ctx, rules->by_name, index);
    if (types)
        return rx_text(ctx, rx_get(ctx, types, type));
    RxText subject = rx_join(ctx, (RxText[]){index, type}, 2, RX_TEXT("/"));
    for (const Rule *rule = rules->by_pattern; rule < rules->by_pattern + rules->count; rule++) {
        RxText *groups = new_groups(ctx, rule);
        if (rx_regex_find(ctx, rule->regex, subject, 0, groups, rx_regex_groups(ctx, rule->regex) + 1))
            return expand(ctx, rule, groups);
    }
    return (RxText){0};
}
