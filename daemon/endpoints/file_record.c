#include "endpoints/file_record.h"

#include <inttypes.h>

#include "base/plain_text.h"
#include "document/hit_json.h"

typedef enum Action {
    ACTION_NONE,
    ACTION_WRITE,
    ACTION_UPDATE,
    ACTION_DELETE,
} Action;

/* Steps over `{"ACTION":` if an object follows. */
static Action scan_action(Scanner *scanner) {
    static const struct {
        const char *name;
        Action action;
    } actions[] = {{"\"index\"", ACTION_WRITE},
                   {"\"create\"", ACTION_WRITE},
                   {"\"update\"", ACTION_UPDATE},
                   {"\"delete\"", ACTION_DELETE}};

    Scanner ahead = *scanner;
    if (scan_peek(&ahead) != '{')
        return ACTION_NONE;
    scan_object(&ahead);
    Slice rest = text_trimmed((Slice){ahead.at, (size_t)(ahead.end - ahead.at)});
    for (size_t i = 0; i < ELEMENTSOF(actions); i++) {
        Slice name = slice_of(actions[i].name);
        if (rest.size <= name.size || rest.data[1] != name.data[1] ||
            memcmp(rest.data, name.data, name.size) != 0)
            continue;
        if (scan_member(&ahead, &name) <= 0 || scan_peek(&ahead) != '{')
            return ACTION_NONE;
        *scanner = ahead;
        return actions[i].action;
    }
    return ACTION_NONE;
}

bool file_line_wants_body(Slice text) {
    Scanner scanner = scanner_of(text, NULL);
    Action action = scan_action(&scanner);
    return action == ACTION_WRITE || action == ACTION_UPDATE;
}

/* How to write is for the job's `dest` to say. */
static bool is_write_option(Slice key) {
    static const char *const options[] = {
        "version_type",
        "pipeline",
        "retry_on_conflict",
        "if_seq_no",
        "if_primary_term",
        "require_alias",
        "source",
        "dynamic_templates",
        "ttl",
        "timestamp",
        "require_data_stream",
        "list_executed_pipelines",
    };
    for (size_t i = 0; i < ELEMENTSOF(options); i++)
        if (slice_equal(key, slice_of(options[i])))
            return true;
    return false;
}

/* Reads the rest of the line after scan_action(). */
static int scan_metadata(Scanner *scanner, Hit *hit) {
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0) {
        Slice bare = key.size > 0 && key.data[0] == '_' ? (Slice){key.data + 1, key.size - 1} : key;
        if (slice_equal(key, SLICE("_id")))
            hit_parse_name(scanner, &hit->from.id);
        else if (slice_equal(key, SLICE("_index")))
            hit_parse_name(scanner, &hit->from.index);
        else if (slice_equal(key, SLICE("_type")))
            hit_parse_name(scanner, &hit->from.type);
        else if (slice_equal(bare, SLICE("routing")))
            hit_parse_name(scanner, &hit->from.routing);
        else if (slice_equal(bare, SLICE("parent")))
            hit_parse_name(scanner, &hit->from.parent);
        else if (slice_equal(bare, SLICE("version")))
            scan_integer(scanner, &hit->version);
        else if (is_write_option(bare))
            scan_value(scanner, NULL);
        else
            scan_fail(scanner, "the bulk action has an unknown key");
    }
    if (scan_member(scanner, &key) > 0)
        scan_fail(scanner, "a bulk action has only one key");
    return scan_end(scanner);
}

static bool is_action(Slice text, Arena *arena) {
    Scanner scanner = scanner_of(text, arena);
    return scan_action(&scanner) != ACTION_NONE && scan_metadata(&scanner, &(Hit){0}) >= 0;
}

LineKind file_line_kind(Slice text, Arena *arena) {
    Scanner scanner = scanner_of(text, arena);
    Hit hit = {0};
    hit_parse_source(&scanner, &hit);
    if (scan_end(&scanner) < 0)
        return LINE_INVALID;
    if (is_action(text, arena))
        return LINE_ADDRESSED;

    /* No server stores a document with a `_source` of its own, so that key marks a hit. */
    scanner = scanner_of(text, arena);
    Slice key;
    scan_object(&scanner);
    while (scan_member(&scanner, &key) > 0 && scan_value(&scanner, NULL) >= 0)
        if (slice_equal(key, SLICE("_source")))
            return LINE_ADDRESSED;
    return LINE_BARE;
}

/* A record being read. `line` and `scanner` are where a fault is reported. */
typedef struct Parser {
    const Record *record;
    const Job *job;
    Batch *batch;
    Hit *hit;
    const Line *line;
    Scanner scanner;
} Parser;

static void turn_to(Parser *parser, const Line *line) {
    parser->line = line;
    parser->scanner = scanner_of(line_text(line, &parser->batch->input), &parser->batch->arena);
}

/* For a fault of the whole line. */
static void fail_line(Parser *parser, const char *cause) {
    if (parser->scanner.status < 0)
        return;
    parser->scanner.at = parser->scanner.start;
    scan_fail(&parser->scanner, cause);
}

static void parse_update(Parser *parser) {
    Scanner *scanner = &parser->scanner;
    if (parser->job->dest.op_type != OP_TYPE_UPDATE)
        fail_line(parser, "an update is part of a document, so it needs \"dest.op_type\": \"update\"");
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0)
        if (slice_equal(key, SLICE("doc")))
            hit_parse_source(scanner, parser->hit);
        else if (slice_equal(key, SLICE("doc_as_upsert")) || slice_equal(key, SLICE("detect_noop")))
            scan_value(scanner, NULL);
        else
            scan_fail(scanner, "only updates with a \"doc\" and no script or upsert can be read");
    if (!parser->hit->source.data)
        fail_line(parser, "the update has no \"doc\"");
}

static void parse_bulk(Parser *parser, Action action) {
    if (scan_metadata(&parser->scanner, parser->hit) < 0)
        return;
    if (action != ACTION_WRITE && !parser->hit->from.id.data) {
        fail_line(parser, "the bulk action needs an _id");
    } else if (action == ACTION_DELETE) {
        parser->hit->operation = OPERATION_DELETE;
    } else if (parser->record->body.number == 0) {
        fail_line(parser, "no document follows the bulk action");
    } else {
        turn_to(parser, &parser->record->body);
        if (action == ACTION_UPDATE)
            parse_update(parser);
        else
            hit_parse_source(&parser->scanner, parser->hit);
    }
}

static void parse_addressed(Parser *parser) {
    Action action = scan_action(&parser->scanner);
    if (action != ACTION_NONE) {
        parse_bulk(parser, action);
        return;
    }
    hit_parse(&parser->scanner, parser->hit, NULL);
    if (!parser->hit->source.data)
        fail_line(parser, "expected a hit with a _source or a bulk action, like the file's other lines");
}

static void parse_bare(Parser *parser) {
    if (is_action(line_text(parser->line, &parser->batch->input), &parser->batch->arena))
        fail_line(parser, "found a bulk action in a file of bare documents");
    hit_parse_source(&parser->scanner, parser->hit);
}

static void reject(const Parser *parser) {
    Hit *hit = parser->hit;
    Arena *arena = &parser->batch->arena;
    hit->source = line_text(parser->line, &parser->batch->input);
    hit->outline = NULL;
    const char *reason =
        arena_printf(arena, "line %" PRId64 ", column %zu: %s", parser->line->number,
                     text_column(hit->source.data, parser->scanner.at), parser->scanner.cause);
    hit_fail(hit, arena, OUTCOME_REJECTED,
             &(Failure){.stage = "read", .type = "parse_exception", .reason = reason});
}

Hit *file_record_parse(const Record *record, bool addressed, const Job *job, Batch *batch) {
    Hit *hit = batch_add(batch);
    hit->position = record->head.number;
    Parser parser = {.record = record, .job = job, .batch = batch, .hit = hit};
    turn_to(&parser, &record->head);
    if (addressed)
        parse_addressed(&parser);
    else
        parse_bare(&parser);
    scan_end(&parser.scanner);

    /* Without a version the write would replace a newer document. A transform may yet supply one. */
    if (job->dest.version_type == VERSION_TYPE_INTERNAL)
        hit->version = VERSION_NONE;
    else if (hit->version < 0 && job->step_count == 0)
        fail_line(&parser, "\"dest.version_type\" is external, but the document has no version");

    if (parser.scanner.status < 0)
        reject(&parser);
    return hit;
}
