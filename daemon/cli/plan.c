/* `reindexctl plan`: shows what a worker found out about a job. */
#include "cli/commands.h"
#include "cli/diff.h"
#include "cli/foreground.h"
#include "cli/show.h"
#include "cli/terminal.h"

#define NAMES_SHOWN 10

static void add_side(Table *table, const char *label, const json_t *side) {
    if (!side)
        return;
    _cleanup_(buffer_done) Buffer text = {0};
    const json_t *indices = json_at(side, "indices");
    if (json_array_size(indices) > NAMES_SHOWN)
        buffer_printf(&text, "%zu indices", json_array_size(indices));
    else
        show_join(&text, indices);
    if (json_at(side, "file"))
        buffer_printf(&text, "file %s", text_at(side, "file"));
    else
        buffer_printf(&text, "%s%s (%s)", text.size > 0 ? " at " : "", text_at(side, "cluster"),
                      text_at(side, "version"));
    table_add(table, STYLE_PLAIN, "%s:", label);
    table_add(table, STYLE_PLAIN, "%s", buffer_string(&text));
}

static void add_target(Table *table, const json_t *target) {
    const char *name = text_at(target, "name");
    const char *create = text_at(target, "create");
    table_add(table, STYLE_PLAIN, "Target:");
    if (json_is_true(json_at(target, "exists")))
        table_add(table, STYLE_PLAIN, "%s, an existing %s", name, text_at(target, "kind"));
    else if (strcmp(create, "template") == 0)
        table_add(table, STYLE_PLAIN, "%s, to be created from the template %s", name,
                  text_at(target, "template"));
    else if (strcmp(create, "dynamic") == 0)
        table_add(table, STYLE_PLAIN, "%s, to be created with dynamic mappings", name);
    else if (create[0])
        table_add(table, STYLE_PLAIN, "%s, to be created with the %s's mappings", name, create);
    else
        table_add(table, STYLE_YELLOW, "%s, which does not exist", name);

    _cleanup_(buffer_done) Buffer fields = {0};
    show_join(&fields, json_at(target, "unmapped"));
    if (fields.size > 0) {
        table_add(table, STYLE_PLAIN, "Unmapped:");
        table_add(table, STYLE_YELLOW, "%s", buffer_string(&fields));
    }
}

static void show_overview(const json_t *plan) {
    _cleanup_(table_done) Table table = {.alignment = "rl", .indent = 2};
    add_side(&table, "Source", json_at(plan, "source"));
    if (json_at(plan, "documents") || json_at(plan, "bytes")) {
        _cleanup_(buffer_done) Buffer size = {0};
        if (json_at(plan, "documents"))
            buffer_printf(&size, "%s documents", human_count(count_at(plan, "documents")));
        if (json_at(plan, "bytes"))
            buffer_printf(&size, "%s%s", size.size > 0 ? ", " : "", human_bytes(count_at(plan, "bytes")));
        table_add(&table, STYLE_PLAIN, "Size:");
        table_add(&table, STYLE_PLAIN, "%s", buffer_string(&size));
    }
    add_side(&table, "Destination", json_at(plan, "dest"));
    if (json_at(plan, "free_bytes")) {
        table_add(&table, STYLE_PLAIN, "Free:");
        table_add(&table, STYLE_PLAIN, "%s", human_bytes(count_at(plan, "free_bytes")));
    }

    const json_t *targets = json_at(plan, "targets");
    for (size_t i = 0; i < MIN(json_array_size(targets), NAMES_SHOWN); i++)
        add_target(&table, json_array_get(targets, i));
    if (json_array_size(targets) > NAMES_SHOWN) {
        table_add(&table, STYLE_PLAIN, "%s", "");
        table_add(&table, STYLE_DIM, "and %zu more, which --json lists",
                  json_array_size(targets) - NAMES_SHOWN);
    }
    if (json_at(plan, "cutover")) {
        _cleanup_(buffer_done) Buffer aliases = {0};
        show_join(&aliases, json_at(plan, "cutover", "aliases"));
        table_add(&table, STYLE_PLAIN, "Cutover:");
        table_add(&table, STYLE_PLAIN, "%s, %s writes to the source", buffer_string(&aliases),
                  json_is_true(json_at(plan, "cutover", "block_source")) ? "blocking" : "without blocking");
    }
    table_print(&table);
}

static void print_address(const json_t *address) {
    const char *index = text_at(address, "index");
    const char *id = text_at(address, "id");
    terminal_print(STYLE_BOLD, "%s%s%s", index, index[0] && id[0] ? "/" : "",
                   index[0] || id[0] ? id : "(no id)");
    if (text_at(address, "routing")[0])
        terminal_print(STYLE_PLAIN, " (routing %s)", text_at(address, "routing"));
}

static Slice slice_at(const json_t *object, const char *key) {
    return (Slice){json_string_value(json_at(object, key)), json_string_length(json_at(object, key))};
}

static void show_sample(const json_t *sample) {
    const char *outcome = text_at(sample, "outcome");
    const json_t *from = json_at(sample, "from");
    const json_t *to = json_at(sample, "to");
    putchar('\n');
    if (from || !to)
        print_address(from);
    if (to && !json_equal(from, to)) {
        terminal_print(STYLE_PLAIN, "%s-> ", from ? " " : "");
        print_address(to);
    }
    if (strcmp(outcome, "write") != 0)
        terminal_print(STYLE_YELLOW, ": %s",
                       strcmp(outcome, "unfit") == 0 ? "does not fit the mapping" : outcome);
    putchar('\n');
    if (text_at(sample, "reason")[0])
        terminal_print(STYLE_YELLOW, "  %s\n", text_at(sample, "reason"));
    if (json_at(sample, "after"))
        diff_print(slice_at(sample, "before"), slice_at(sample, "after"));
}

static void show_transforms(const json_t *transforms) {
    _cleanup_(table_done) Table table = {.alignment = "lrrr", .indent = 2};
    table_add_headings(&table, (const char *const[]){"TRANSFORM", "CHANGED", "MISSED", "FAILED"});
    size_t i;
    json_t *step;
    json_array_foreach (transforms, i, step) {
        table_add(&table, STYLE_PLAIN, "%s", text_at(step, "name"));
        table_add(&table, STYLE_PLAIN, "%s", human_count(count_at(step, "changed")));
        table_add(&table, STYLE_PLAIN, "%s", human_count(count_at(step, "missed")));
        table_add(&table, count_at(step, "failed") > 0 ? STYLE_RED : STYLE_PLAIN, "%s",
                  human_count(count_at(step, "failed")));
    }
    table_print(&table);
}

static void show_plan(const json_t *plan) {
    show_overview(plan);
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(plan, "samples"), i, entry)
        show_sample(entry);
    if (json_array_size(json_at(plan, "transforms")) > 0) {
        terminal_print(STYLE_PLAIN, "\nIn a sample of %s documents:\n",
                       human_count(count_at(plan, "sampled")));
        show_transforms(json_at(plan, "transforms"));
    }
    json_array_foreach (json_at(plan, "targets"), i, entry)
        if (json_at(entry, "proposed_mappings")) {
            terminal_print(STYLE_BOLD, "\nProposed dest.create.mappings for %s:\n", text_at(entry, "name"));
            terminal_print_json(json_at(entry, "proposed_mappings"));
        }
    json_array_foreach (json_at(plan, "notes"), i, entry)
        terminal_print(STYLE_YELLOW, i == 0 ? "\nNote: %s\n" : "Note: %s\n", text_or_empty(entry));
}

int command_plan(const Options *options, Error *error) {
    _cleanup_(job_text_done) JobText job = {0};
    json_auto_t *result = NULL;
    int r = job_text_read(options->subject, &job, error);
    if (r < 0 || (r = foreground_ask(options, TASK_PLAN, &job, &result, error)) < 0)
        return r;

    json_auto_t *plan = json_at(result, "details") ? json_incref(json_at(result, "details")) : json_object();
    r = report_get_error(result, error);
    ExitCode code = r < 0 ? report_exit_code_for(error) : EXIT_COMPLETED;
    report_set_outcome(plan, code, r < 0 ? error : NULL);
    if (options->json)
        terminal_print_json(plan);
    else
        show_plan(plan);
    if (r < 0)
        terminal_print_error(error);
    else if (!options->json)
        terminal_print(STYLE_GREEN, "\nThe checks passed. Nothing was changed.\n");
    return (int)code;
}
