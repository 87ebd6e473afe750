/* The host functions for the document as a whole: its source, metadata and op. */
#include "host/metadata.h"

#include "host/table.h"
#include "host/values.h"

static const struct {
    const char *name;
    uint32_t trait;
    const char *required; /* the trait's name, if a plugin must declare it */
} metadata[] = {
    [RX_META_INDEX] = {"_index", RX_CHANGES_INDEX, "RX_CHANGES_INDEX"},
    [RX_META_TYPE] = {"_type", RX_CHANGES_ID, "RX_CHANGES_ID"},
    [RX_META_ID] = {"_id", RX_CHANGES_ID, "RX_CHANGES_ID"},
    [RX_META_ROUTING] = {"_routing", TRAIT_CHANGES_ROUTE, NULL},
    [RX_META_PARENT] = {"_parent", TRAIT_CHANGES_ROUTE, NULL},
    [RX_META_VERSION] = {"_version", 0, NULL},
};

bool metadata_by_name(Slice name, RxMeta *ret_meta) {
    for (size_t i = 0; i < ELEMENTSOF(metadata); i++)
        if (slice_equal(name, slice_of(metadata[i].name))) {
            *ret_meta = (RxMeta)i;
            return true;
        }
    return false;
}

static bool check_versioned(Context *context) {
    if (context->versioned)
        return true;
    context_fail(context, "_version cannot be set while dest.version_type is internal");
    context->fault.hint = "set dest.version_type to \"external\" or \"external_gte\"";
    return false;
}

void metadata_declare(Context *context, RxMeta meta) {
    context->traits |= metadata[meta].trait;
    if (meta == RX_META_VERSION)
        check_versioned(context);
}

static bool has_document(Context *context) {
    return context->tree.root ||
           context_fail(context, "the plugin tried to change a document outside transform");
}

static RxValue *source(RxCtx *ctx) {
    return context_of(ctx)->tree.root;
}

static bool set_source(RxCtx *ctx, RxValue *object) {
    Context *context = context_of(ctx);
    if (kind_of(object) != RX_OBJECT)
        return context_fail(context, "_source must be an object");
    if (!has_document(context) || !(object = value_to_store(context, object)))
        return false;
    tree_set_root(&context->tree, object);
    return true;
}

static RxValue *get_meta(RxCtx *ctx, RxMeta meta) {
    Context *context = context_of(ctx);
    const Envelope *envelope = &context->envelope;
    if (meta == RX_META_VERSION && envelope->version != VERSION_NONE)
        return rx_new_integer(ctx, envelope->version);
    if ((unsigned)meta < META_NAMES && envelope->names[meta].data)
        return node_of_text(&context->tree, envelope->names[meta]);
    return NULL;
}

static RxText get_original(RxCtx *ctx, RxMeta meta) {
    const Address *from = context_of(ctx)->original;
    if (!from || (unsigned)meta >= META_NAMES)
        return (RxText){0};
    const Slice *names[] = {&from->index, &from->type, &from->id, &from->routing, &from->parent};
    return text_of_slice(*names[meta]);
}

static bool set_version(Context *context, Node *value) {
    int64_t version = VERSION_NONE;
    if (value->kind != RX_NULL) {
        if (!check_versioned(context))
            return false;
        if (!scan_parse_integer(slice_of_text(rx_text(&context->public, value)), &version) || version < 0)
            return context_fail(context, "_version must be a whole number that is not negative");
    }
    context->envelope.version = version;
    return true;
}

static bool set_meta(RxCtx *ctx, RxMeta meta, RxValue *value) {
    Context *context = context_of(ctx);
    if ((unsigned)meta >= ELEMENTSOF(metadata))
        return context_fail(context, "the plugin tried to set metadata that does not exist");
    if (!has_document(context) || !(value = value_to_store(context, value)))
        return false;
    if (meta == RX_META_VERSION)
        return set_version(context, value);

    const char *name = metadata[meta].name;
    if (metadata[meta].required && !(context->traits & metadata[meta].trait)) {
        rx_fail(ctx, "the plugin set %s without declaring %s", name, metadata[meta].required);
        context->fault.fatal = true;
        return false;
    }
    if (kind_is_container(value->kind))
        return context_fail(context, "%s cannot be an object or an array", name);
    if (value->kind == RX_NULL && meta == RX_META_INDEX)
        return context_fail(context, "_index cannot be null");
    context->envelope.names[meta] = slice_of_text(rx_text(ctx, value));
    context->envelope.assigned |= 1U << meta;
    return true;
}

static RxOp get_op(RxCtx *ctx) {
    return context_of(ctx)->envelope.op;
}

static void set_op(RxCtx *ctx, RxOp op) {
    Context *context = context_of(ctx);
    if ((unsigned)op > RX_OP_DELETE)
        context_fail(context, "the plugin set an op that does not exist");
    else
        context->envelope.op = op;
}

void table_add_metadata(RxHost *host) {
    host->source = source;
    host->set_source = set_source;
    host->meta = get_meta;
    host->original = get_original;
    host->set_meta = set_meta;
    host->op = get_op;
    host->set_op = set_op;
}
