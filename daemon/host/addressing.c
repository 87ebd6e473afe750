#include "host/addressing.h"

void addressing_init(Addressing *addressing, const JobDest *dest, Context *lasting) {
    *addressing = (Addressing){
        .dest = dest,
        .keeps_index = !dest->index || strcmp(dest->index, "{{_index}}") == 0,
        .type = slice_of(dest->type),
        .routing = dest->routing == ROUTING_SET ? slice_of(dest->routing_value) : (Slice){0},
    };
    if (dest->index && strstr(dest->index, "{{"))
        addressing->template = rx_template(&lasting->public, rx_text_of(dest->index), RX_TEMPLATE_DISTINCT);
    else
        addressing->index = slice_of(dest->index);
}

static bool is_assigned(const Envelope *envelope, RxMeta meta) {
    return envelope->assigned & 1U << meta;
}

static Slice resolve_index(const Addressing *addressing, Context *document) {
    Slice own = document->envelope.names[RX_META_INDEX];
    if (is_assigned(&document->envelope, RX_META_INDEX) || (addressing->keeps_index && own.data))
        return own;
    return addressing->template ? slice_of_text(rx_render(&document->public, addressing->template))
                                : addressing->index;
}

static Slice resolve_routing(const Addressing *addressing, const Envelope *envelope) {
    Slice own = envelope->names[RX_META_ROUTING];
    if (is_assigned(envelope, RX_META_ROUTING))
        return own;
    if (addressing->dest->routing != ROUTING_KEEP)
        return addressing->routing;
    return own.data ? own : envelope->names[RX_META_PARENT];
}

bool addressing_resolve(const Addressing *addressing, Context *document, Address *ret_address) {
    const Envelope *envelope = &document->envelope;
    bool own_type =
        (is_assigned(envelope, RX_META_TYPE) && envelope->names[RX_META_TYPE].data) || !addressing->type.data;
    *ret_address = (Address){
        .index = resolve_index(addressing, document),
        .type = own_type ? envelope->names[RX_META_TYPE] : addressing->type,
        .id = envelope->names[RX_META_ID],
        .routing = resolve_routing(addressing, envelope),
        .parent = envelope->names[RX_META_PARENT],
    };
    return !document->fault.reason;
}

Slice addressing_default_index(const Addressing *addressing, Slice source_index, Arena *arena) {
    /* A template that can be filled in from an empty document depends on nothing else. */
    Context document;
    context_init(&document, false);
    Hit empty = {.from.index = source_index};
    context_load(&document, &empty);
    Slice index = arena_copy(arena, resolve_index(addressing, &document));
    context_done(&document);
    return index;
}
