/* Writes bulk items in the words that each version takes. */
#include "endpoints/bulk_item.h"

#include "document/emit.h"

#define MAX_ID_SIZE 512

const char *bulk_item_fault(const Hit *hit) {
    if (hit->to.id.size == 0)
        return "the id is empty";
    if (hit->to.id.size > MAX_ID_SIZE)
        return "the id is longer than 512 bytes";
    if (hit->version < VERSION_NONE)
        return "the version is negative";
    return NULL;
}

Slice bulk_item_type(const BulkItem *item, const Features *can) {
    if (!can->typed)
        return (Slice){0};
    Slice own = item->hit->to.type;
    if (can->many_types && own.size > 0 && own.data[0] != '_')
        return own;
    return slice_of(item->target->type ? item->target->type : can->default_type);
}

static void add_text(Buffer *request, Slice opening, Slice text) {
    if (text.size == 0)
        return;
    buffer_append(request, opening);
    emit_string(request, text);
}

static void add_integer(Buffer *request, Slice opening, int64_t integer) {
    buffer_append(request, opening);
    emit_integer(request, integer);
}

static Slice action_opening(const BulkItem *item, const JobDest *dest) {
    if (item->hit->operation == OPERATION_DELETE)
        return SLICE("{\"delete\":{\"_index\":");
    if (dest->op_type == OP_TYPE_UPDATE)
        return SLICE("{\"update\":{\"_index\":");
    if (dest->op_type == OP_TYPE_CREATE && !item->replaces)
        return SLICE("{\"create\":{\"_index\":");
    return SLICE("{\"index\":{\"_index\":");
}

static void encode_action(const BulkItem *item, const Job *job, const Features *can, Buffer *request) {
    const JobDest *dest = &job->dest;
    const Hit *hit = item->hit;
    add_text(request, action_opening(item, dest),
             item->index.data ? item->index : slice_of(item->target->name));
    if (item->index.data && job->require_alias && can->require_alias)
        buffer_append(request, SLICE(",\"require_alias\":false"));
    add_text(request, SLICE(",\"_type\":"), bulk_item_type(item, can));
    add_text(request, SLICE(",\"_id\":"), hit->to.id);
    add_text(request, SLICE(",\"routing\":"),
             item->alias_routing.data ? item->alias_routing : bulk_item_routing(item));
    if (can->many_types)
        add_text(request, SLICE(",\"parent\":"), hit->to.parent);
    if (item->target->skips_pipeline && !dest->pipeline && hit->operation == OPERATION_WRITE)
        buffer_append(request, SLICE(",\"pipeline\":\"_none\""));

    if (bulk_item_is_versioned(item, dest)) {
        /* A delete carries the version of the very copy that it is to remove. */
        bool or_equal = dest->version_type == VERSION_TYPE_EXTERNAL_GTE ||
                        hit->operation == OPERATION_DELETE || item->replaces;
        add_integer(request, SLICE(",\"version\":"), hit->version);
        add_text(request, SLICE(",\"version_type\":"), or_equal ? SLICE("external_gte") : SLICE("external"));
    } else if (item->index.data && item->target->data_stream) {
        add_integer(request, SLICE(",\"if_seq_no\":"), item->if_seq_no);
        add_integer(request, SLICE(",\"if_primary_term\":"), item->if_primary_term);
    }
    buffer_append(request, SLICE("}}\n"));
}

void bulk_item_encode(const BulkItem *item, const Job *job, const Features *can, Buffer *request) {
    const JobDest *dest = &job->dest;
    encode_action(item, job, can, request);
    if (item->hit->operation == OPERATION_DELETE)
        return;
    if (dest->op_type == OP_TYPE_UPDATE) {
        buffer_append(request, SLICE("{\"doc\":"));
        buffer_append(request, item->hit->body);
        buffer_append(request, dest->upsert ? SLICE(",\"doc_as_upsert\":true}") : SLICE("}"));
    } else {
        buffer_append(request, item->hit->body);
    }
    buffer_append_char(request, '\n');
}
