/* A hit as JSON: an element of a search page, or a line of an elasticdump file. */
#pragma once

#include "base/buffer.h"
#include "document/hit.h"
#include "document/scan.h"

/* What else the object held. */
typedef struct HitExtras {
    int64_t seq_no;  /* -1 if absent */
    int64_t sort[2]; /* the first sort values; -1 for one that is absent or no integer */
} HitExtras;

/* Reads the object that comes next into the hit's `from`, `version`, `source` and `outline`, leaving alone
 * what the object lacks. `_routing` and `_parent` may lie under `fields`; a number there or in `_id` counts
 * as its text, and null as absent. Fails as the scanner does, whose arena must be the batch's.
 * `ret_extras` may be NULL. */
int hit_parse(Scanner *scanner, Hit *hit, HitExtras *ret_extras);

/* Reads one part of an address, as hit_parse does. */
void hit_parse_name(Scanner *scanner, Slice *ret_name);

/* Reads the object that comes next as the hit's `source` and `outline`: for bulk files and bare documents. */
static inline int hit_parse_source(Scanner *scanner, Hit *hit) {
    return scan_outline(scanner, &hit->source, &hit->outline);
}

/* Appends `"_index":…,"_type":…,"_id":…,"_routing":…,"_parent":…,"_version":…,"_source":…`, leaving out
 * what is absent, for a caller that adds members of its own. Returns whether it wrote any.
 * `source` is validated JSON on one line (see emit_one_line). */
bool hit_emit_members(Buffer *buffer, const Address *address, int64_t version, Slice source);

/* Appends those members as one object and a newline. */
void hit_emit_line(Buffer *buffer, const Address *address, int64_t version, Slice source);
