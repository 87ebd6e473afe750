/* The table of host functions that plugins call. Each subject fills in its own entries. */
#pragma once

#include <reindexd/plugin.h>

const RxHost *host_table(void);

void table_add_context(RxHost *host);
void table_add_values(RxHost *host);
void table_add_containers(RxHost *host);
void table_add_assign(RxHost *host);
void table_add_metadata(RxHost *host);
void table_add_paths(RxHost *host);
void table_add_prepare(RxHost *host);
void table_add_mappings(RxHost *host);
void table_add_templates(RxHost *host);
void table_add_dates(RxHost *host);
void table_add_regex(RxHost *host);
void table_add_letter_case(RxHost *host);
void table_add_digests(RxHost *host);
void table_add_fields(RxHost *host);
void table_add_text(RxHost *host);
void table_add_types(RxHost *host);
void table_add_concealed(RxHost *host);

/* For a subject that keeps something per thread, such as match data: the pointer that this ctx's thread
 * holds under `key`, any address of the subject's own. It starts as NULL, and is passed to `release`, if it
 * is no longer NULL, when the thread closes. */
void **context_thread_slot(RxCtx *ctx, const void *key, void (*release)(void *));
