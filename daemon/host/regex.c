/* Regular expressions through PCRE2, with limits on the time and the memory of a search. */
#include <pcre2.h>

#include "base/memory.h"
#include "host/table.h"

/* Backtracking steps: a fixed allowance, and more for each byte so that a long text is no failure. */
#define STEPS_ALLOWED 10000000U
#define STEPS_PER_BYTE 16U
#define MEMORY_ALLOWED (64 * MIB)

struct RxRegex {
    pcre2_code *code;
    uint32_t group_count;
    bool machine_code;
};

/* What one thread needs for searching. */
typedef struct Searcher {
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_match_data *match;
    uint32_t pairs;
} Searcher;

static uint32_t compile_options(RxText pattern, uint32_t flags) {
    static const struct {
        RxRegexFlag flag;
        uint32_t option;
    } known[] = {
        {RX_REGEX_IGNORE_CASE, PCRE2_CASELESS}, {RX_REGEX_MULTILINE, PCRE2_MULTILINE},
        {RX_REGEX_DOT_ALL, PCRE2_DOTALL},       {RX_REGEX_COMMENTS, PCRE2_EXTENDED},
        {RX_REGEX_UNICODE_CLASSES, PCRE2_UCP},  {RX_REGEX_AT_START, PCRE2_ANCHORED},
        {RX_REGEX_AT_END, PCRE2_ENDANCHORED},
    };
    /* Documents may hold lone surrogates, which are not valid UTF-8. */
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    for (size_t i = 0; i < ELEMENTSOF(known); i++)
        options |= flags & known[i].flag ? known[i].option : 0;
    if (flags & RX_REGEX_LITERAL)
        return (options & ~(PCRE2_MULTILINE | PCRE2_DOTALL | PCRE2_EXTENDED | PCRE2_UCP)) | PCRE2_LITERAL;
    /* Java writes a code point as \u20ac or \x{20ac}; PCRE2 reads one form or the other. */
    if (!memmem(pattern.data, pattern.size, "\\x{", 3))
        options |= PCRE2_ALT_BSUX;
    return options | PCRE2_NEVER_BACKSLASH_C; /* \C could split a character */
}

static void release_code(void *code) {
    pcre2_code_free(code);
}

static const RxRegex *regex_compile(RxCtx *ctx, RxText pattern, uint32_t flags) {
    if (!pattern.data) {
        rx_fail(ctx, "a regular expression must be a string");
        return NULL;
    }
    int cause = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, compile_options(pattern, flags),
                                     &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(cause, message, sizeof message);
        rx_fail(ctx, "invalid regular expression: %s at offset %zu", message, offset);
        return NULL;
    }
    rx_defer(ctx, release_code, code);
    RxRegex *regex = rx_alloc(ctx, sizeof *regex);
    regex->code = code;
    regex->machine_code = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    return regex;
}

static size_t regex_groups(RxCtx *ctx, const RxRegex *regex) {
    (void)ctx;
    return regex ? regex->group_count : 0;
}

static size_t regex_group_number(RxCtx *ctx, const RxRegex *regex, RxText name) {
    (void)ctx;
    if (!regex || !name.data)
        return 0;
    _cleanup_free_ char *terminated = xstrndup(name.data, name.size);
    int number = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)terminated);
    return (size_t)MAX(number, 0);
}

static void searcher_free(void *pointer) {
    Searcher *searcher = pointer;
    pcre2_match_data_free(searcher->match);
    pcre2_jit_stack_free(searcher->stack);
    pcre2_match_context_free(searcher->context);
    free(searcher);
}

static Searcher *searcher_with_room(RxCtx *ctx, uint32_t pairs) {
    static const char key;
    void **slot = context_thread_slot(ctx, &key, searcher_free);
    Searcher *searcher = *slot;
    if (!searcher) {
        *slot = searcher = xcalloc(1, sizeof *searcher);
        searcher->context = pcre2_match_context_create(NULL);
        if (!searcher->context)
            abort(); /* out of memory */
        searcher->stack = pcre2_jit_stack_create(32 * KIB, MEMORY_ALLOWED, NULL);
        pcre2_jit_stack_assign(searcher->context, NULL, searcher->stack);
        pcre2_set_heap_limit(searcher->context, MEMORY_ALLOWED / KIB);
    }
    if (searcher->pairs < pairs) {
        pcre2_match_data_free(searcher->match);
        searcher->match = pcre2_match_data_create(pairs, NULL);
        searcher->pairs = pairs;
        if (!searcher->match)
            abort();
    }
    return searcher;
}

static bool regex_find(RxCtx *ctx, const RxRegex *regex, RxText subject, size_t start, RxText *ret_groups,
                       size_t count) {
    if (!regex || !subject.data || start > subject.size)
        return false;
    Searcher *searcher = searcher_with_room(ctx, regex->group_count + 1);
    pcre2_set_match_limit(searcher->context, MIN(STEPS_ALLOWED + STEPS_PER_BYTE * subject.size, INT32_MAX));
    int found = (regex->machine_code ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)subject.data, subject.size, start, 0, searcher->match, searcher->context);
    if (found == PCRE2_ERROR_NOMATCH)
        return false;
    if (found < 0) {
        rx_fail(ctx, "a regular expression needed too many steps or too much memory");
        rx_hint(ctx, "avoid a repeat inside a repeat, such as (a+)+");
        return false;
    }
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(searcher->match);
    for (size_t i = 0; i < count; i++, bounds += 2) {
        bool took_part = i < (size_t)found && bounds[0] != PCRE2_UNSET;
        ret_groups[i] = took_part ? rx_text_at(subject.data + bounds[0], bounds[1] - bounds[0]) : (RxText){0};
    }
    return true;
}

void table_add_regex(RxHost *host) {
    host->regex = regex_compile;
    host->regex_groups = regex_groups;
    host->regex_group_number = regex_group_number;
    host->regex_find = regex_find;
}
