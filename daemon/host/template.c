/* Templates such as sales-{{country|lower}}-{{sold|date:yyyy.MM}}. */
#include <xxhash.h>

#include "host/spellings.h"
#include "host/table.h"

/* Literal text, then perhaps a field. The field's filters apply in the order of the members here. */
typedef struct Part {
    RxText literal;
    RxText name;
    const RxPath *path;
    const RxDateFormat *date;
    const RxZone *zone;
    bool changes_case;
    RxCase to;
    bool may_merge; /* texts that differ only in case are meant to become one */
} Part;

struct RxTemplate {
    Part *parts;
    size_t count;
    const RxDateFormat *stored_dates;
    Spellings *spellings; /* NULL if nothing is checked */
};

/* Returns what stands before `mark` and moves past it; all of it, leaving `rest` absent, if there is none. */
static RxText take_until(RxText *rest, const char *mark) {
    RxText before = *rest;
    const char *found = rest->data ? memmem(rest->data, rest->size, mark, strlen(mark)) : NULL;
    *rest = (RxText){0};
    if (found) {
        size_t used = (size_t)(found - before.data) + strlen(mark);
        *rest = rx_text_at(before.data + used, before.size - used);
        before.size = (size_t)(found - before.data);
    }
    return before;
}

static void add_filter(RxCtx *ctx, Part *part, RxText filter) {
    RxText name = rx_trim(ctx, take_until(&filter, ":"));
    RxText argument = rx_trim(ctx, filter);
    bool lower = rx_text_equal(name, RX_TEXT("lower"));
    bool merge = rx_text_equal(argument, RX_TEXT("merge"));
    if ((lower || rx_text_equal(name, RX_TEXT("upper"))) && (merge || !argument.data)) {
        part->changes_case = true;
        part->to = lower ? RX_LOWER : RX_UPPER;
        part->may_merge = merge;
    } else if (rx_text_equal(name, RX_TEXT("date")) && argument.data) {
        part->date = rx_date_format(ctx, argument, (RxText){0});
        rx_date_print(ctx, part->date, (RxTime){0}, NULL); /* fails now if it cannot be written */
    } else if (rx_text_equal(name, RX_TEXT("zone")) && argument.data) {
        part->zone = rx_zone(ctx, argument);
    } else {
        rx_fail(ctx, "a template has a wrong filter, \"%.*s\"", RX_TEXT_ARGS(name));
        rx_hint(ctx, "the filters are lower, upper, lower:merge, upper:merge, date:PATTERN and zone:NAME");
    }
}

/* `rest` starts after the opening braces. */
static void add_field(RxCtx *ctx, Part *part, RxText *rest) {
    /* Mustache, which ingest pipelines use, also has three braces. */
    bool triple = rest->size > 0 && rest->data[0] == '{';
    *rest = rx_text_at(rest->data + triple, rest->size - triple);
    RxText inside = take_until(rest, triple ? "}}}" : "}}");
    part->name = rx_trim(ctx, take_until(&inside, "|"));
    if (!rest->data || part->name.size == 0) {
        rx_fail(ctx,
                rest->data ? "a template has no field between {{ and }}" : "a template has {{ without }}");
        return;
    }
    part->path = rx_path(ctx, part->name, 0);
    while (inside.data)
        add_filter(ctx, part, take_until(&inside, "|"));
    if (part->zone && !part->date)
        rx_fail(ctx, "a template's zone filter needs a date filter beside it");
    if (part->date && !part->zone)
        part->zone = rx_zone(ctx, RX_TEXT("UTC"));
}

static const RxTemplate *compile(RxCtx *ctx, RxText text, uint32_t flags) {
    if (!text.data)
        return NULL;
    size_t most = 0;
    for (RxText rest = text; rest.data; most++)
        take_until(&rest, "{{");
    RxTemplate *template = rx_alloc(ctx, sizeof *template);
    template->parts = rx_alloc(ctx, most * sizeof *template->parts);

    for (RxText rest = rx_join(ctx, &text, 1, (RxText){0}); rest.size > 0;) {
        Part *part = &template->parts[template->count++];
        part->literal = take_until(&rest, "{{");
        if (rest.data)
            add_field(ctx, part, &rest);
        if (part->date && !template->stored_dates)
            template->stored_dates = rx_date_format(ctx, RX_TEXT("ISO8601||evident_millis"), (RxText){0});
        if ((flags & RX_TEMPLATE_DISTINCT) && part->changes_case && !part->may_merge)
            template->spellings = spellings_of(ctx);
    }
    return rx_failed(ctx) ? NULL : template;
}

static RxText field_text(RxCtx *ctx, const RxTemplate *template, const Part *part) {
    const RxMatch *matches = NULL;
    size_t count = rx_find(ctx, part->path, &matches);
    RxText text = count == 1 ? rx_text(ctx, matches[0].value) : (RxText){0};
    /* A document always has a type. The blank that dest.index is first tried on, which has no id, has none.
     */
    if (count == 0 && rx_text_equal(part->name, RX_TEXT("_type")))
        text = rx_original(ctx, RX_META_ID).data ? rx_type(ctx) : rx_original(ctx, RX_META_TYPE);
    if (!text.data) {
        rx_fail(ctx, "the template needs \"%.*s\", which %s", RX_TEXT_ARGS(part->name),
                count == 0 ? "is missing or null" : "is not one single value");
        return text;
    }
    if (!part->date)
        return text;
    RxTime time;
    if (rx_date_parse(ctx, template->stored_dates, text, NULL, &time))
        return rx_date_print(ctx, part->date, time, part->zone);
    rx_fail(ctx,
            "the template needs \"%.*s\" to be an ISO 8601 date, or epoch milliseconds of over ten digits",
            RX_TEXT_ARGS(part->name));
    rx_hint(ctx, "put a date transform before it");
    return (RxText){0};
}

static RxText render(RxCtx *ctx, const RxTemplate *template) {
    if (!template)
        return (RxText){0};
    RxText *pieces = rx_alloc(ctx, 2 * template->count * sizeof *pieces);
    size_t count = 0;
    uint64_t spelling = 0;
    for (const Part *part = template->parts; part < template->parts + template->count; part++) {
        if (part->literal.size > 0)
            pieces[count++] = part->literal;
        if (!part->path)
            continue;
        RxText text = field_text(ctx, template, part);
        if (!text.data)
            return text;
        pieces[count++] = part->changes_case ? rx_change_case(ctx, text, part->to) : text;
        if (template->spellings) {
            RxText spelled = part->may_merge ? pieces[count - 1] : text;
            spelling = XXH3_64bits_withSeed(spelled.data, spelled.size, spelling);
        }
    }
    RxText result = count == 1 ? pieces[0] : rx_join(ctx, pieces, count, (RxText){0});
    if (!template->spellings || !result.data || spellings_agree(template->spellings, result, spelling))
        return result;
    rx_fail(ctx, "two different values, such as Acme and acme, give the same index name");
    rx_detail(ctx, "the name is \"%.*s\"", RX_TEXT_ARGS(result));
    rx_hint(ctx, "if they belong together, write {{FIELD|lower:merge}}");
    return (RxText){0};
}

void table_add_templates(RxHost *host) {
    host->compile_template = compile;
    host->render = render;
}
