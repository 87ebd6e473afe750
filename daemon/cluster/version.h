/* What each version of Elasticsearch and OpenSearch can do. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/json.h"

typedef enum Product {
    PRODUCT_ELASTICSEARCH,
    PRODUCT_ELASTICSEARCH_OSS,
    PRODUCT_ELASTIC_SERVERLESS,
    PRODUCT_OPENSEARCH,
    PRODUCT_OPENSEARCH_SERVERLESS,
    PRODUCT_COUNT,
} Product;

/* How a point in time is opened and closed. It is paged with POST /_search everywhere. */
typedef struct PitApi {
    const char *open_path;  /* POST /INDEX{open_path}?keep_alive=5m{open_flags}&preference=... */
    const char *open_flags; /* refuses missing shards: "&name=false", or "" where that is the default */
    const char *id_key;     /* in the opening reply and in the closing body; pages always say "pit_id" */
    const char *close_path; /* DELETE */
    bool close_takes_list;  /* {id_key: [ID]} in place of {id_key: ID} */
} PitApi;

typedef struct Features {
    /* Reading. */
    bool search_shards;   /* `_search_shards` and `preference=_shards:N` */
    bool alias_filters;   /* `_search_shards` gives each index's alias filter */
    bool scroll;          /* POST /_search/scroll?scroll=5m, DELETE /_search/scroll */
    bool scroll_scan;     /* open with search_type=scan, not a sort on _doc: the first page has no hits */
    bool scroll_bare_id;  /* the id is the whole body, as text/plain; else {"scroll_id": ID or [ID]} */
    bool meta_in_fields;  /* ask with fields=_routing,_parent and "_source":true; they come in `fields` */
    bool bool_filter;     /* `bool` takes `filter`; else wrap a filter in a `filtered` query */
    bool refuses_partial; /* allow_partial_search_results=false */
    bool track_total_hits;
    bool seq_no;           /* "seq_no_primary_term":true, and sorting and ranges on _seq_no */
    bool stored_order;     /* search_after on _doc is quick, and skips nothing (Lucene 9) */
    bool exclude_vectors;  /* it may hide vectors unless asked with "_source":{"exclude_vectors":false} */
    bool inference_fields; /* which then adds `_inference_fields`, unless that is in `excludes` */
    const PitApi *pit;     /* NULL where there is none */
    const char *preference_separator; /* percent-encoded */

    /* Mapping types. */
    bool many_types;          /* an index may hold several, and ids are unique only within each */
    bool typed;               /* mappings are wrapped in their type, and every write names one */
    const char *default_type; /* for a new index where `typed`; else NULL */

    /* Writing. */
    bool writable; /* reindexd can write to it */
    bool require_alias;
    bool colon_in_index_name;

    /* Administration. */
    bool index_admin;     /* refresh, statistics, health, replicas and blocks are the user's business */
    bool index_templates; /* composable ones, with `_index_template/_simulate_index` */
    bool must_exist;      /* on an alias's `remove` action */
    bool block_api;       /* PUT /INDEX/_block/write, which waits for writes in flight */
    bool clone;
    bool flat_object; /* the field type */
    bool nmslib;      /* that vector engine, and method settings on the index */
} Features;

typedef struct Version {
    Product product;
    int major; /* both 0 for a serverless product */
    int minor;
    char name[64]; /* "OpenSearch 2.19.1" */
    Features can;
} Version;

/* From the reply to GET /. */
int version_from_banner(const json_t *banner, Version *ret_version, Error *error);

/* From the configuration: "6.8", "elasticsearch 7.10.2", "elasticsearch-oss 7.10", "opensearch 2.19",
 * "elasticsearch serverless" or "opensearch serverless". */
int version_parse(const char *text, Version *ret_version, Error *error);

static inline bool version_is_opensearch(const Version *version) {
    return version->product == PRODUCT_OPENSEARCH || version->product == PRODUCT_OPENSEARCH_SERVERLESS;
}
