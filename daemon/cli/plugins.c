/* `reindexctl plugins`. A worker loads them, since no other process may. */
#include "cli/commands.h"
#include "cli/foreground.h"
#include "cli/show.h"
#include "cli/terminal.h"

static void add_parameter(Table *table, const json_t *parameter) {
    _cleanup_(buffer_done) Buffer types = {0}, help = {0};
    show_join(&types, json_at(parameter, "types"));
    buffer_printf(&help, "%s", text_at(parameter, "help"));
    if (json_at(parameter, "choices")) {
        buffer_printf(&help, ". One of: ");
        show_join(&help, json_at(parameter, "choices"));
    }
    if (json_at(parameter, "default")) {
        buffer_printf(&help, ". Default: ");
        buffer_append_json(&help, json_at(parameter, "default"));
    }
    if (json_is_true(json_at(parameter, "required")))
        buffer_printf(&help, ". Required");
    table_add(table, STYLE_PLAIN, "%s", text_at(parameter, "name"));
    table_add(table, STYLE_DIM, "%s", buffer_string(&types));
    table_add(table, STYLE_PLAIN, "%s", buffer_string(&help));
}

static void show_plugin(const json_t *plugin) {
    terminal_print(STYLE_BOLD, "%s", text_at(plugin, "name"));
    if (json_at(plugin, "error")) {
        terminal_print(STYLE_RED, " is refused: %s\n", text_at(plugin, "error"));
        if (json_at(plugin, "hint"))
            terminal_print(STYLE_PLAIN, "  %s\n", text_at(plugin, "hint"));
        return;
    }
    terminal_print(STYLE_PLAIN, " %s - %s\n", text_at(plugin, "version"), text_at(plugin, "summary"));
    terminal_print(STYLE_DIM, "  %s\n", text_at(plugin, "file"));

    _cleanup_(table_done) Table table = {.alignment = "lll", .indent = 2};
    size_t i;
    json_t *parameter;
    json_array_foreach (json_at(plugin, "parameters"), i, parameter)
        add_parameter(&table, parameter);
    table_print(&table);
}

int command_plugins(const Options *options, Error *error) {
    json_auto_t *result = NULL;
    int r = foreground_ask(options, TASK_PLUGINS, &(JobText){.name = ""}, &result, error);
    if (r < 0 || (r = report_get_error(result, error)) < 0)
        return r;

    json_auto_t *chosen = json_array();
    size_t i;
    json_t *plugin;
    json_array_foreach (json_at(result, "details"), i, plugin)
        if (!options->subject || strcmp(options->subject, text_at(plugin, "name")) == 0)
            json_array_append(chosen, plugin);
    if (options->subject && json_array_size(chosen) == 0) {
        error_format(error, -EINVAL, "there is no plugin \"%s\"", options->subject);
        return error_hint(error, "\"reindexctl plugins\" lists them all.");
    }

    if (options->json)
        terminal_print_json(chosen);
    else
        json_array_foreach (chosen, i, plugin) {
            if (i > 0)
                putchar('\n');
            show_plugin(plugin);
        }
    return EXIT_COMPLETED;
}
