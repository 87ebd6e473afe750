/* What the transforms that do away with mapping types agree on. */
#include "host/table.h"

static RxText document_type(RxCtx *ctx) {
    RxText type = rx_text(ctx, rx_meta(ctx, RX_META_TYPE));
    if (!type.data)
        type = rx_original(ctx, RX_META_TYPE);
    return type.data ? type : RX_TEXT("_doc");
}

static RxText prefix_id(RxCtx *ctx) {
    RxText id = rx_text(ctx, rx_meta(ctx, RX_META_ID));
    RxText original = rx_original(ctx, RX_META_ID);
    RxText parts[] = {document_type(ctx), original};
    /* The look of an id proves nothing: user_1 and 1 may both be ids of type user. */
    if (!rx_text_equal(id, original) && rx_text_equal(id, rx_join(ctx, parts, 2, RX_TEXT("_"))))
        return id;
    parts[1] = id;
    id = rx_join(ctx, parts, 2, RX_TEXT("_"));
    if (id.data)
        rx_set_meta(ctx, RX_META_ID, rx_new_string(ctx, id));
    return id;
}

void table_add_types(RxHost *host) {
    host->type = document_type;
    host->prefix_id = prefix_id;
}
