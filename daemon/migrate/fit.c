/* Samples are few and only looked at, so jansson reads them. One that it cannot read is passed over. */
#include "migrate/fit.h"

#include <arpa/inet.h>
#include <math.h>

#include "base/compare.h"
#include "base/memory.h"
#include "job/job.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"

typedef struct Fitting {
    const json_t *root;
    bool lenient; /* index.mapping.ignore_malformed */
    json_t *unmapped;
    Error *error; /* NULL for a draft, where a misfit changes the field */
} Fitting;

static const struct {
    const char *type;
    double low, high;
} numbers[] = {
    {"byte", -128, 127},          {"short", -32768, 32767},        {"integer", -2147483648.0, 2147483647},
    {"long", -0x1p63, 0x1p63},    {"unsigned_long", 0, 0x1p64},    {"half_float", -65519, 65519},
    {"float", -0x1p128, 0x1p128}, {"double", -INFINITY, INFINITY}, {"scaled_float", -INFINITY, INFINITY},
};

static bool is_set(const json_t *flag, bool wanted) {
    return wanted ? json_is_true(flag) || text_equal(json_string_value(flag), "true")
                  : json_is_false(flag) || text_equal(json_string_value(flag), "false");
}

static const char *number_fault(const json_t *field, const json_t *value, double low, double high) {
    double number = json_number_value(value);
    const char *text = json_string_value(value);
    if (text && is_set(json_at(field, "coerce"), false))
        return "text";
    if (text && *text) {
        char *end;
        number = strtod(text, &end);
        /* Java also takes blanks around it, and a letter for its type. */
        end += *end && strchr("fFdD", *end);
        if (end == text || end[strspn(end, " \t\r\n")] || !isfinite(number))
            return "text that is no number";
    }
    if (json_is_boolean(value))
        return "a boolean";
    return trunc(number) < low || trunc(number) > high ? "a number out of range" : NULL;
}

/* Both of the default formats start with digits and hold few other characters before a zone's name. */
static bool may_be_default_date(const char *text) {
    const char *rest = text + (*text == '-' || *text == '+');
    size_t digits = strspn(rest, "0123456789");
    if (digits == 0)
        return false;
    rest += digits;
    if (*rest == '.' || *rest == 'e' || *rest == 'E')
        return !strchr(rest + 1, '.');
    if (*rest && digits < 4)
        return false;
    rest += strspn(rest, "0123456789-");
    return !*rest || *rest == 'T';
}

static bool is_address(const char *text) {
    struct in6_addr address;
    return text && (inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1 ||
                    strchr(text, '%'));
}

/* What a single value is, if that keeps it out of the field. */
static const char *value_fault(const json_t *field, const json_t *value) {
    const char *type = mapping_field_type(field), *text = json_string_value(value);
    for (size_t i = 0; i < ELEMENTSOF(numbers); i++)
        if (text_equal(type, numbers[i].type))
            return json_is_object(value) ? "an object"
                                         : number_fault(field, value, numbers[i].low, numbers[i].high);
    if (json_is_object(value))
        return TEXT_IN(type, "text", "keyword", "boolean", "date", "date_nanos", "ip") ? "an object" : NULL;
    if (text_equal(type, "boolean") && !json_is_boolean(value) && !TEXT_IN(text, "true", "false", ""))
        return "neither true nor false";
    if (TEXT_IN(type, "date", "date_nanos") && !json_at(field, "format") && !json_is_number(value) &&
        !(text && may_be_default_date(text)))
        return "no ISO 8601 date";
    if (text_equal(type, "ip") && !is_address(text))
        return "no IP address";
    return NULL;
}

static json_t *propose(const json_t *value) {
    const char *text = json_string_value(value);
    const char *type = json_is_boolean(value) ? "boolean" : "keyword";
    if (json_is_number(value))
        type = json_is_integer(value) ? "long" : "double";
    else if (text && strlen(text) >= strlen("2000-01-01") && text[4] == '-' && text[7] == '-' &&
             may_be_default_date(text))
        type = "date";
    else if (text && strchr(text, ' '))
        type = "text";
    return json_pack("{s:s}", "type", type);
}

/* The wider type wins among samples. */
static void add_unmapped(json_t *unmapped, const char *path, const json_t *value) {
    json_auto_t *proposal = propose(value);
    if (!json_at(unmapped, path) || TEXT_IN(mapping_field_type(proposal), "double", "text"))
        json_object_set(unmapped, path, proposal);
}

/* The nearest object on the path that has a say in `dynamic`, or that takes anything, decides. */
const char *fit_dynamic_at(const json_t *root, const char *path) {
    _cleanup_free_ char *parent = xstrdup(path);
    for (char *dot = parent; dot;) {
        dot = strrchr(parent, '.');
        if (dot)
            *dot = '\0';
        const json_t *object = dot ? mapping_field(root, parent) : root;
        if (is_set(json_at(object, "enabled"), false) ||
            !TEXT_IN(mapping_field_type(object), "object", "nested"))
            return "false";
        json_t *dynamic = json_at(object, "dynamic");
        if (dynamic)
            return json_is_string(dynamic) ? json_string_value(dynamic)
                   : json_is_true(dynamic) ? "true"
                                           : "false";
    }
    return "true";
}

static int fit_value(const Fitting *fitting, const char *path, const json_t *value);

static int fit_members(const Fitting *fitting, const char *path, const json_t *object) {
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        _cleanup_free_ char *inner = xasprintf("%s%s%s", path, *path ? "." : "", key);
        int r = fit_value(fitting, inner, member);
        if (r < 0)
            return r;
    }
    return 0;
}

static int fit_unmapped(const Fitting *fitting, const char *path, const json_t *value) {
    const char *dynamic = fit_dynamic_at(fitting->root, path);
    if (!fitting->error && text_equal(dynamic, "strict"))
        dynamic = "true";
    if (json_at(fitting->root, "runtime", path))
        return 0;
    if (text_equal(dynamic, "strict") && !(json_is_object(value) && json_at(fitting->root, "subobjects")))
        return error_set(fitting->error, -EDOM, "field \"%s\" is not in the mapping, which is strict", path);
    if (!text_equal(dynamic, "true") || json_is_null(value))
        return 0;
    if (json_is_object(value))
        return fit_members(fitting, path, value);
    if (json_array_size(json_at(fitting->root, "dynamic_templates")) == 0)
        add_unmapped(fitting->unmapped, path, value);
    return 0;
}

static int fit_value(const Fitting *fitting, const char *path, const json_t *value) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_array_size(value); i++)
        r = fit_value(fitting, path, json_array_get(value, i));
    if (json_is_array(value))
        return r;
    const json_t *field = mapping_field(fitting->root, path);
    if (!field)
        return fit_unmapped(fitting, path, value);
    if (json_is_null(value) || is_set(json_at(field, "enabled"), false))
        return 0;

    const char *type = mapping_field_type(field), *fault = NULL;
    json_t *lenient = json_at(field, "ignore_malformed");
    if (TEXT_IN(type, "object", "nested") && json_is_object(value))
        return fit_members(fitting, path, value);
    if (TEXT_IN(type, "object", "nested"))
        fault = "a plain value";
    else if (lenient ? !is_set(lenient, true) : !fitting->lenient)
        fault = value_fault(field, value);
    if (fault && !fitting->error) {
        json_t *proposal = json_is_object(value) ? json_pack("{s:s}", "type", "object") : propose(value);
        return json_object_set_new(fitting->unmapped, path, proposal);
    }
    return fault ? error_set(fitting->error, -EDOM, "field \"%s\" is mapped as %s, but its value is %s", path,
                             type, fault)
                 : 0;
}

int fit_check(const json_t *mapping, const json_t *settings, const Hit *hit, json_t *unmapped, Error *error) {
    if (is_set(json_at(mapping, "_routing", "required"), true) && !hit->to.routing.data &&
        !hit->to.parent.data)
        return error_set(error, -EDOM, "the mapping requires a routing, and the document has none");
    json_auto_t *body = json_loadb(hit->body.data, hit->body.size, 0, NULL);
    Fitting fitting = {mapping, is_set(json_at(settings, "index.mapping.ignore_malformed"), true), unmapped,
                       error};
    return fit_members(&fitting, "", body);
}

void fit_propose(const json_t *mapping, const Hit *hit, json_t *changes) {
    json_auto_t *body = json_loadb(hit->body.data, hit->body.size, 0, NULL);
    (void)fit_members(&(Fitting){.root = mapping, .unmapped = changes}, "", body);
}

json_t *fit_mapping(const Survey *survey) {
    json_t *all = json_object();
    json_auto_t *types = mapping_types(survey->mappings);
    const char *type;
    json_t *mapping;
    json_object_foreach (types, type, mapping)
        mapping_overlay(all, mapping);
    return all;
}

void fit_note(Migration *migration, const char *name, const Survey *survey, const Hit *hit) {
    if (survey->kind == KIND_SECRET || settings_run_pipeline(survey->settings, migration->job->dest.pipeline))
        return;
    json_auto_t *mapping = fit_mapping(survey);
    json_auto_t *unmapped = json_object();
    Error misfit;
    if (fit_check(mapping, survey->settings, hit, unmapped, &misfit) < 0)
        migration_note(migration, "the first document for \"%s\" does not fit: %s", name, misfit.message);
    else if (json_object_size(unmapped) > 0 && json_at(mapping, "properties"))
        migration_note(
            migration,
            "the destination's mapping lacks fields such as \"%s\", so the server guesses their types",
            json_object_iter_key(json_object_iter(unmapped)));
}
