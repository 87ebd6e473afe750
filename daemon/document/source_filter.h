/* The `source._source` filter. It keeps the fields that a server's would, but not by way of the server,
 * whose filter rounds numbers. */
#pragma once

#include "document/tree.h"

typedef struct SourceFilter SourceFilter;

/* No includes means all fields. The filter lies in the arena. */
const SourceFilter *source_filter_compile(const char *const *includes, size_t include_count,
                                          const char *const *excludes, size_t exclude_count, Arena *arena);

void source_filter_apply(const SourceFilter *filter, Tree *tree);
