/* The list of requests that a `read_only` cluster may be sent. */
#include "cluster/read_only.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/slice.h"

/* A type or an index never starts with "_", which keeps out /INDEX/_doc/_search, a write. */
static const char *const reading[] = {
    "POST /_search",
    "POST /[!_]*/_search",
    "POST /_all/_search",
    "POST /[!_]*/[!_]*/_search",
    "POST /_search/scroll",
    "DELETE /_search/scroll",
    "POST /*/_search/point_in_time",
    "DELETE /_search/point_in_time",
    "POST /*/_pit",
    "DELETE /_pit",
    "POST /_count",
    "POST /*/_count",
    "POST /[!_]*/[!_]*/_count",
    "POST /_mget",
    "POST /*/_mget",
    "POST /_msearch",
    "POST /*/_refresh",
    "POST /*/_validate/query",
    "POST /_index_template/_simulate_index/*",
    "POST /_ingest/pipeline/*/_simulate",
    "POST /_security/user/_has_privileges",
};

bool request_only_reads(const char *method, const char *path) {
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        return true;
    _cleanup_free_ char *line = xasprintf("%s %.*s", method, (int)strcspn(path, "?"), path);
    for (size_t i = 0; i < ELEMENTSOF(reading); i++)
        if (fnmatch(reading[i], line, FNM_PATHNAME) == 0)
            return true;
    return false;
}
