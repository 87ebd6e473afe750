/* Which requests leave a cluster as it was. */
#pragma once

#include <stdbool.h>

/* A refresh and the opening and closing of search contexts count as reading. What is not known to read
 * counts as a change. */
bool request_only_reads(const char *method, const char *path);
