/* join_field: builds a join field, and the routing that keeps each family on one shard. */
#include "families.h"

typedef struct Settings {
    const RxPath *field;
    Families families;

    /* For documents that are related by their fields. */
    RxValue *name;
    RxText parent_name;
    const RxPath *parent_field;
    RxText routing_name;
    const RxPath *routing_field;
} Settings;

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    Settings *settings = rx_alloc(ctx, sizeof *settings);
    RxText field = rx_get_text(ctx, parameters, "field");
    settings->field = rx_path(ctx, field, RX_PATH_WRITE);
    rx_require_mapping(ctx, field, RX_TEXT("join"));
    rx_path(ctx, RX_TEXT("_routing"), RX_PATH_WRITE); /* declares that it changes */
    settings->name = rx_get(ctx, parameters, RX_TEXT("name"));
    settings->parent_name = rx_get_text(ctx, parameters, "parent_field");
    settings->routing_name = rx_get_text(ctx, parameters, "routing_field");
    if (settings->parent_name.data)
        settings->parent_field = rx_path(ctx, settings->parent_name, 0);
    if (settings->routing_name.data)
        settings->routing_field = rx_path(ctx, settings->routing_name, 0);

    int ways = (settings->name != NULL) + (rx_get(ctx, parameters, RX_TEXT("relations")) != NULL) +
               (rx_get(ctx, parameters, RX_TEXT("parent_type")) != NULL);
    if (ways > 1) {
        rx_fail(ctx, "give only one of \"relations\", \"parent_type\" and \"name\"");
    } else if (rx_text(ctx, settings->name).size == 0 &&
               (settings->name || settings->parent_field || settings->routing_field)) {
        rx_fail(ctx, "\"name\" must give the documents' side of the relation");
    } else if (!settings->name) {
        rx_declare(ctx, RX_CHANGES_ID);
        families_load(ctx, parameters, &settings->families);
    }
    return settings;
}

static RxResult write_join(RxCtx *ctx, const Settings *settings, RxValue *join) {
    if (rx_assign(ctx, settings->field, NULL, join, false))
        return RX_CHANGED;
    return rx_hint(ctx, "remove or rename that field first");
}

static RxValue *new_join(RxCtx *ctx, RxValue *name, RxValue *parent) {
    RxValue *join = rx_new_object(ctx);
    rx_put(ctx, join, RX_TEXT("name"), name);
    if (parent)
        rx_put(ctx, join, RX_TEXT("parent"), parent);
    return join;
}

/* Always sets it, so that dest.routing cannot part a family. */
static void route(RxCtx *ctx, RxValue *routing) {
    rx_set_meta(ctx, RX_META_ROUTING, routing ? routing : rx_new_null(ctx));
}

static RxValue *read_key(RxCtx *ctx, const RxPath *path, RxText name) {
    const RxMatch *matches = NULL;
    RxValue *value = rx_find(ctx, path, &matches) == 1 ? matches[0].value : NULL;
    RxKind kind = rx_kind(ctx, value);
    if (kind == RX_STRING && rx_text(ctx, value).size > 0)
        return value;
    if (kind == RX_NUMBER) /* 7.0 means the document 7 */
        return rx_new_string(ctx, rx_plain_number(ctx, rx_text(ctx, value)));
    rx_fail(ctx, "the family cannot be found, because \"%.*s\" is missing, empty or not one id",
            RX_TEXT_ARGS(name));
    return NULL;
}

static RxResult join_by_fields(RxCtx *ctx, const Settings *settings) {
    RxValue *parent =
        settings->parent_field ? read_key(ctx, settings->parent_field, settings->parent_name) : NULL;
    RxValue *routing =
        settings->routing_field ? read_key(ctx, settings->routing_field, settings->routing_name) : parent;
    if (rx_failed(ctx))
        return RX_FAILED;
    route(ctx, routing);
    return write_join(ctx, settings, parent ? new_join(ctx, settings->name, parent) : settings->name);
}

static RxValue *prefixed(RxCtx *ctx, const Kin *kin, RxText id) {
    return rx_new_string(ctx, rx_join(ctx, (RxText[]){kin->type, id}, 2, RX_TEXT("_")));
}

/* All of a family shared one routing value: its root's id, or a custom one. The root's id gains a prefix, so
 * that value must too. A custom value can stay, except that a grandchild cannot tell it from the root's id:
 * in families with grandchildren, every value gains the prefix. `root_id` is absent for a grandchild. */
static RxValue *family_routing(RxCtx *ctx, const Kin *root, RxText root_id) {
    RxValue *given = rx_meta(ctx, RX_META_ROUTING);
    RxText shared = given ? rx_text(ctx, given) : root_id;
    if (!shared.data) {
        rx_fail(ctx, "a grandchild has no _routing, so the shard of its family is unknown");
        return NULL;
    }
    return root->has_grandchildren || rx_text_equal(shared, root_id) ? prefixed(ctx, root, shared) : given;
}

static RxResult join_by_types(RxCtx *ctx, const Settings *settings) {
    RxText type = rx_type(ctx);
    RxText parent_id = rx_text(ctx, rx_meta(ctx, RX_META_PARENT));
    const Kin *kin = families_find(ctx, &settings->families, type);
    const Kin *parent = kin ? kin->parent : parent_id.data ? settings->families.adopter : NULL;
    if (!rx_original(ctx, RX_META_TYPE).data && !rx_meta(ctx, RX_META_TYPE))
        return rx_fail(ctx, "the document has no _type to tell its place in a family");
    if (parent && !parent_id.data)
        return rx_fail(ctx, "a document of a child type has no _parent");
    if (!parent && parent_id.data)
        return rx_fail(ctx, "the document has a _parent, but its type is no child in the relations");

    RxText id = rx_prefix_id(ctx);
    if (!id.data && kin)
        return rx_fail(ctx, "the document has no _id for its family to refer to");
    rx_set_meta(ctx, RX_META_TYPE, rx_new_null(ctx));
    if (parent) {
        route(ctx, family_routing(ctx, parent->root, parent->parent ? (RxText){0} : parent_id));
        rx_set_meta(ctx, RX_META_PARENT, rx_new_null(ctx));
    } else if (kin) {
        bool routed = rx_meta(ctx, RX_META_ROUTING) != NULL;
        RxText bare_id = rx_text_at(id.data + type.size + 1, id.size - type.size - 1);
        route(ctx, routed ? family_routing(ctx, kin, bare_id) : NULL);
    } else {
        return RX_CHANGED;
    }
    if (rx_failed(ctx))
        return RX_FAILED;
    RxValue *name = kin ? kin->name : rx_new_string(ctx, type);
    return write_join(ctx, settings, new_join(ctx, name, parent ? prefixed(ctx, parent, parent_id) : NULL));
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    (void)scratch;
    const Settings *settings = shared;
    return settings->name ? join_by_fields(ctx, settings) : join_by_types(ctx, settings);
}

static const RxParameter parameters[] = {
    {"field", RX_STRING, .default_json = "\"join\"", .help = "The join field"},
    {"relations", RX_OBJECT,
     .help = "Old types as {PARENT: CHILD or a list}; by default from the source's mappings"},
    {"parent_type", RX_STRING, .help = "The type that every _parent refers to, for a single family"},
    {"name", RX_STRING, .help = "The relation name of all documents, if they are related by fields"},
    {"parent_field", RX_STRING, .help = "With name: the field that holds the parent's id"},
    {"routing_field", RX_STRING,
     .help = "With name: the field to route by, or _routing; by default the parent's id"},
    {0},
};

REINDEXD_PLUGIN(.version = "1.0", .summary = "Builds a join field and routes each family to one shard",
                .parameters = parameters, .prepare = prepare, .transform = transform)
