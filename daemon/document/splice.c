#include "document/splice.h"

#include "base/limits.h"
#include "document/emit.h"

typedef struct Splicer {
    Buffer *buffer;
    Slice run; /* original text not yet copied, which the next piece may well continue */
} Splicer;

static Buffer *flush(Splicer *splicer) {
    buffer_append(splicer->buffer, splicer->run);
    splicer->run.size = 0;
    return splicer->buffer;
}

static inline void keep(Splicer *splicer, const char *from, size_t size) {
    if (from != splicer->run.data + splicer->run.size) {
        flush(splicer);
        splicer->run.data = from;
    }
    splicer->run.size += size;
}

/* Writes all that goes before the member's value: the bracket or comma, and the key. */
static inline void splice_lead(Splicer *splicer, const Node *container, const Member *member, bool first) {
    const char *raw = container->raw.data;
    bool added = member->value_end == 0;
    if (!added && first == (member->lead == 0)) {
        keep(splicer, raw + member->lead, member->value - member->lead);
        return;
    }

    buffer_append_char(flush(splicer), first ? raw[0] : (char)',');
    if (!added) {
        uint32_t from = member->lead;
        while (json_is_space(raw[from]))
            from++;
        for (from++; json_is_space(raw[from]);) /* past the comma or bracket that it had */
            from++;
        keep(splicer, raw + from, member->value - from);
    } else if (container->kind == RX_OBJECT) {
        emit_string(splicer->buffer, member_key(member));
        buffer_append_char(splicer->buffer, ':');
    }
}

static int splice_node(Splicer *splicer, const Node *node, unsigned depth);

static int splice_members(Splicer *splicer, const Node *container, unsigned depth) {
    if (depth > LIMIT_NESTING)
        return -ELOOP;
    const char *raw = container->raw.data;
    bool first = true;
    for (size_t slot = 0; slot < container->slots; slot++) {
        const Member *member = &container->members[slot];
        if (member->removed)
            continue;
        splice_lead(splicer, container, member, first);
        first = false;
        if (!member->node) {
            keep(splicer, raw + member->value, member->value_end - member->value);
            continue;
        }
        int r = splice_node(splicer, member->node, depth);
        if (r < 0)
            return r;
    }
    if (first)
        keep(splicer, raw, 1);
    keep(splicer, raw + container->tail, container->raw.size - container->tail);
    return 0;
}

static int splice_node(Splicer *splicer, const Node *node, unsigned depth) {
    int r = 0;
    if (kind_is_container(node->kind) && node->opened)
        r = splice_members(splicer, node, depth + 1);
    else if (node->raw.data)
        keep(splicer, node->raw.data, node->raw.size);
    else
        emit_string(flush(splicer), node->text);
    return splicer->buffer->size + splicer->run.size > LIMIT_DOCUMENT_SIZE ? -EFBIG : r;
}

int splice_json(const Node *node, Buffer *scratch, Arena *arena, Slice *ret_json) {
    Splicer splicer = {.buffer = scratch, .run = SLICE("")};
    scratch->size = 0;
    int r = splice_node(&splicer, node, 0);
    if (r < 0)
        return r;
    *ret_json = scratch->size == 0 ? splicer.run : arena_copy(arena, buffer_slice(flush(&splicer)));
    return 0;
}

const char *splice_failure(int code) {
    return code == -EFBIG
               ? "the result is larger than the limit for a document"
               : "the result contains itself, or is nested more than " TEXT_OF(LIMIT_NESTING) " levels deep";
}
