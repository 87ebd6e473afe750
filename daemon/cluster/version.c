/* The table of what each version can do, and the two ways of learning a version. */
#include "cluster/version.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/compare.h"

#define V(major, minor) ((major)*1000 + (minor))

/* The releases of one product that have a feature: from the first up to, but without, the second. */
typedef struct Span {
    int from;
    int until;
} Span;

// clang-format off
#define ALL {0, INT_MAX}
#define NONE {0, 0}
#define FROM(major, minor) {V(major, minor), INT_MAX}
#define BEFORE(major, minor) {0, V(major, minor)}
#define FEATURE(name) offsetof(Features, name)

static const struct {
    size_t offset;
    Span elasticsearch, elastic_serverless, opensearch, opensearch_serverless;
} table[] = {
    {FEATURE(search_shards),       ALL,          NONE, ALL,          NONE},
    {FEATURE(alias_filters),       FROM(5, 1),   NONE, ALL,          NONE},
    {FEATURE(scroll),              ALL,          ALL,  ALL,          NONE},
    {FEATURE(scroll_scan),         BEFORE(2, 1), NONE, NONE,         NONE},
    {FEATURE(scroll_bare_id),      BEFORE(2, 0), NONE, NONE,         NONE},
    {FEATURE(meta_in_fields),      BEFORE(2, 0), NONE, NONE,         NONE},
    {FEATURE(bool_filter),         FROM(2, 0),   ALL,  ALL,          ALL},
    {FEATURE(refuses_partial),     FROM(6, 3),   ALL,  ALL,          ALL},
    {FEATURE(track_total_hits),    FROM(6, 0),   ALL,  ALL,          ALL},
    {FEATURE(seq_no),              FROM(6, 7),   NONE, ALL,          NONE},
    {FEATURE(stored_order),        FROM(8, 0),   NONE, ALL,          NONE},
    {FEATURE(exclude_vectors),     FROM(9, 2),   ALL,  NONE,         NONE},
    {FEATURE(inference_fields),    FROM(9, 2),   ALL,  NONE,         NONE},
    {FEATURE(many_types),          BEFORE(6, 0), NONE, NONE,         NONE},
    {FEATURE(typed),               BEFORE(7, 0), NONE, NONE,         NONE},
    {FEATURE(writable),            FROM(5, 6),   ALL,  ALL,          ALL},
    {FEATURE(require_alias),       FROM(7, 10),  ALL,  ALL,          NONE},
    {FEATURE(colon_in_index_name), BEFORE(7, 0), NONE, NONE,         NONE},
    {FEATURE(index_admin),         ALL,          NONE, ALL,          NONE},
    {FEATURE(index_templates),     FROM(7, 9),   ALL,  ALL,          NONE},
    {FEATURE(must_exist),          FROM(7, 11),  ALL,  ALL,          NONE},
    {FEATURE(block_api),           FROM(7, 9),   NONE, ALL,          NONE},
    {FEATURE(clone),               FROM(7, 4),   NONE, ALL,          NONE},
    {FEATURE(flat_object),         NONE,         NONE, FROM(2, 7),   ALL},
    {FEATURE(nmslib),              NONE,         NONE, BEFORE(3, 0), ALL},
};
// clang-format on

static const PitApi elasticsearch_pit = {"/_pit", "", "id", "/_pit", false};
static const PitApi opensearch_pit = {"/_search/point_in_time", "&allow_partial_pit_creation=false", "pit_id",
                                      "/_search/point_in_time", true};

static const struct {
    const char *keyword;
    const char *title;
} products[PRODUCT_COUNT] = {
    [PRODUCT_ELASTICSEARCH] = {"elasticsearch", "Elasticsearch"},
    [PRODUCT_ELASTICSEARCH_OSS] = {"elasticsearch-oss", "Elasticsearch OSS"},
    [PRODUCT_ELASTIC_SERVERLESS] = {"elasticsearch serverless", "Elasticsearch Serverless"},
    [PRODUCT_OPENSEARCH] = {"opensearch", "OpenSearch"},
    [PRODUCT_OPENSEARCH_SERVERLESS] = {"opensearch serverless", "OpenSearch Serverless"},
};

static bool is_serverless(Product product) {
    return product == PRODUCT_ELASTIC_SERVERLESS || product == PRODUCT_OPENSEARCH_SERVERLESS;
}

static const PitApi *pit_of(Product product, int release) {
    switch (product) {
    case PRODUCT_ELASTICSEARCH:
        return release >= V(7, 10) ? &elasticsearch_pit : NULL;
    case PRODUCT_ELASTIC_SERVERLESS:
        return &elasticsearch_pit;
    case PRODUCT_OPENSEARCH:
        return release >= V(2, 4) ? &opensearch_pit : NULL;
    case PRODUCT_OPENSEARCH_SERVERLESS:
        return &opensearch_pit;
    default:
        return NULL;
    }
}

static Features features_of(Product product, int release) {
    Features can = {.pit = pit_of(product, release)};
    for (size_t i = 0; i < ELEMENTSOF(table); i++) {
        Span span = product == PRODUCT_OPENSEARCH              ? table[i].opensearch
                    : product == PRODUCT_OPENSEARCH_SERVERLESS ? table[i].opensearch_serverless
                    : product == PRODUCT_ELASTIC_SERVERLESS    ? table[i].elastic_serverless
                                                               : table[i].elasticsearch;
        *(bool *)((char *)&can + table[i].offset) = release >= span.from && release < span.until;
    }
    if (can.typed)
        can.default_type = release >= V(6, 2) ? "_doc" : "doc";
    can.preference_separator = can.typed && release < V(5, 0) ? "%3B" : "%7C";
    return can;
}

/* Reads "7", "7.10" or "7.10.2-SNAPSHOT". */
static bool make_version(Product product, const char *number, Version *ret_version) {
    Version version = {.product = product};
    if (is_serverless(product)) {
        (void)snprintf(version.name, sizeof version.name, "%s", products[product].title);
    } else {
        if (!number || !isdigit((unsigned char)*number))
            return false;
        char *end;
        long major = strtol(number, &end, 10);
        long minor = *end == '.' ? strtol(end + 1, &end, 10) : 0;
        if (major < 1 || major > 999 || minor < 0 || minor > 999 || !strchr(".-", *end))
            return false;
        version.major = (int)major;
        version.minor = (int)minor;
        (void)snprintf(version.name, sizeof version.name, "%s %.*s", products[product].title,
                       (int)strspn(number, "0123456789."), number);
    }
    version.can = features_of(product, V(version.major, version.minor));
    *ret_version = version;
    return true;
}

int version_from_banner(const json_t *banner, Version *ret_version, Error *error) {
    const json_t *version = json_object_get(banner, "version");
    const char *flavor = json_text_at(version, "build_flavor");
    const char *number = json_text_at(version, "number");
    const char *tagline = json_text_at(banner, "tagline");

    Product product = PRODUCT_ELASTICSEARCH;
    if (text_equal(json_text_at(version, "distribution"), "opensearch")) {
        product = PRODUCT_OPENSEARCH;
    } else if (tagline && strstr(tagline, "OpenSearch")) {
        /* It poses as Elasticsearch 7.10 for old clients. Every release can do what the first could. */
        product = PRODUCT_OPENSEARCH;
        number = "1";
    } else if (text_equal(flavor, "serverless")) {
        product = PRODUCT_ELASTIC_SERVERLESS;
    } else if (text_equal(flavor, "oss")) {
        product = PRODUCT_ELASTICSEARCH_OSS;
    }
    if (!make_version(product, number, ret_version))
        return error_set(error, -EPROTO, "its reply names no Elasticsearch or OpenSearch version");
    return 0;
}

int version_parse(const char *text, Version *ret_version, Error *error) {
    if (make_version(PRODUCT_ELASTICSEARCH, text, ret_version))
        return 0;
    for (Product product = 0; product < PRODUCT_COUNT; product++) {
        size_t size = strlen(products[product].keyword);
        if (strncasecmp(text, products[product].keyword, size) != 0)
            continue;
        const char *rest = text + size + strspn(text + size, " ");
        if ((!is_serverless(product) || !*rest) && make_version(product, rest, ret_version))
            return 0;
    }
    error_format(error, -EINVAL, "\"%s\" is no version", text);
    return error_hint(
        error, "Write it as \"elasticsearch 7.10\", \"opensearch 2.19\" or \"opensearch serverless\".");
}
