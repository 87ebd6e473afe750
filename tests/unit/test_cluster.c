/* The parts of the cluster client that need no server. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/stop.h"
#include "cluster/indices.h"
#include "cluster/link.h"
#include "cluster/read_only.h"
#include "cluster/server_error.h"
#include "cluster/sigv4.h"

static Version of_banner(const char *text) {
    json_auto_t *banner = json_loads(text, 0, NULL);
    Version version = {0};
    Error error;
    assert_int_equal(version_from_banner(banner, &version, &error), 0);
    return version;
}

static void banners_name_their_product(void **state) {
    (void)state;
    Version version = of_banner("{\"version\":{\"number\":\"2.3.0-rc1\",\"distribution\":\"opensearch\"}}");
    assert_string_equal(version.name, "OpenSearch 2.3.0");
    assert_true(version.can.seq_no && !version.can.typed && !version.can.pit);

    version = of_banner("{\"version\":{\"number\":\"7.10.2\"},\"tagline\":\"The OpenSearch Project\"}");
    assert_true(version_is_opensearch(&version) && !version.can.pit);

    version = of_banner("{\"version\":{\"number\":\"7.10.2\",\"build_flavor\":\"oss\"}}");
    assert_true(!version.can.pit && version.can.seq_no);

    version = of_banner("{\"version\":{\"number\":\"8.11.0\",\"build_flavor\":\"serverless\"}}");
    assert_true(version.can.exclude_vectors && !version.can.search_shards);
}

static void stated_versions_are_read_or_refused(void **state) {
    (void)state;
    static const char *const names[][2] = {
        {"6.8", "Elasticsearch 6.8"},
        {"Elasticsearch  7.10.2", "Elasticsearch 7.10.2"},
        {"elasticsearch-oss 7.10", "Elasticsearch OSS 7.10"},
        {"opensearch 3", "OpenSearch 3"},
        {"opensearch serverless", "OpenSearch Serverless"},
    };
    Version version;
    Error error;
    for (size_t i = 0; i < ELEMENTSOF(names); i++) {
        assert_int_equal(version_parse(names[i][0], &version, &error), 0);
        assert_string_equal(version.name, names[i][1]);
    }
    static const char *const bad[] = {"", "opensearch", "solr 9", "7x", "0.90", "99999999999999999999"};
    for (size_t i = 0; i < ELEMENTSOF(bad); i++)
        assert_int_equal(version_parse(bad[i], &version, &error), -EINVAL);
}

/* The keys and both signatures are the examples in the Amazon S3 API reference. */
static void signatures_match_published_examples(void **state) {
    (void)state;
    const Sigv4Config config = {.region = "us-east-1",
                                .service = "s3",
                                .access_key = "AKIAIOSFODNN7EXAMPLE",
                                .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
    static const char *const examples[][2] = {
        {"/?lifecycle", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
        {"/?prefix=J&max-keys=2", "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"},
    };
    for (size_t i = 0; i < ELEMENTSOF(examples); i++) {
        Signature signature = sigv4_sign(&config, "GET", "examplebucket.s3.amazonaws.com", examples[i][0],
                                         SLICE(""), 1369353600);
        assert_string_equal(strrchr(signature.authorization, '=') + 1, examples[i][1]);
        free(signature.authorization);
    }
}

static void only_known_requests_count_as_reading(void **state) {
    (void)state;
    assert_true(request_only_reads("GET", "/a/_settings"));
    assert_true(request_only_reads("POST", "/a%2Cb/post/_search?scroll=5m"));
    assert_true(request_only_reads("DELETE", "/_search/point_in_time"));
    assert_false(request_only_reads("POST", "/_bulk?x=/_search"));
    assert_false(request_only_reads("POST", "/a/_doc/_search"));
    assert_false(request_only_reads("POST", "/_aliases"));
    assert_false(request_only_reads("PUT", "/a/_block/write"));
    assert_false(request_only_reads("DELETE", "/a"));
}

/* Pages of 2 MB, one finishing every `gap_ms`, each having taken `duration_ms`. */
static bool judged_slow(int64_t gap_ms, int64_t duration_ms) {
    Link link = LINK_INIT;
    int64_t now = 0;
    for (int i = 0; i < 100 && !link_is_slow(&link, now); i++) {
        now = (10000 + i * gap_ms) * 1000;
        link_observe(&link, (LinkSample){now - duration_ms * 1000, now, 2000000});
    }
    assert_false(link_is_slow(&link, now + INT64_C(3600000000)));
    return link_is_slow(&link, now);
}

static void only_a_slow_and_busy_link_is_the_limit(void **state) {
    (void)state;
    assert_true(judged_slow(160, 1280)); /* 100 Mbit/s, shared by eight */
    assert_true(judged_slow(160, 160));
    assert_false(judged_slow(16, 128));   /* 1 Gbit/s, shared by eight */
    assert_false(judged_slow(60, 56));    /* 1 Gbit/s and 40 ms, waiting for the destination */
    assert_false(judged_slow(60, 2));     /* loopback */
    assert_false(judged_slow(2000, 160)); /* 100 Mbit/s, throttled */
}

static void backoff_gives_up_except_on_a_full_disk(void **state) {
    (void)state;
    Traffic traffic = {0};
    Backoff backoff = {.policy = &(JobRetry){.max = 2, .initial_ms = 1, .max_wait_ms = 1},
                       .traffic = &traffic};
    Error error;
    error_format(&error, -EAGAIN, "busy");
    assert_int_equal(backoff_wait(&backoff, OBSTACLE_OVERLOADED, &error), 0);
    assert_int_equal(backoff_wait(&backoff, OBSTACLE_OVERLOADED, &error), 0);
    assert_int_equal(backoff_wait(&backoff, OBSTACLE_OVERLOADED, &error), -EAGAIN);
    assert_string_equal(error.message, "gave up after 3 attempts: busy");
    assert_int_equal(backoff_wait(&backoff, OBSTACLE_DISK_FULL, &error), 0);
    assert_int_equal(traffic.retries, 3);
    assert_int_equal(traffic.obstacle, OBSTACLE_DISK_FULL);

    Stop stop = {0};
    stop_request(&stop);
    stop_attach(&stop);
    assert_int_equal(backoff_wait(&backoff, OBSTACLE_DISK_FULL, &error), -ECANCELED);
    stop_attach(NULL);
}

static void assert_reason(Slice reply, const char *expected) {
    _cleanup_(arena_done) Arena arena = {0};
    assert_true(slice_equal(server_error_of_reply(reply, &arena).reason, slice_of(expected)));
}

static void errors_are_read_in_every_shape(void **state) {
    (void)state;
    assert_reason(SLICE("{\"error\":\"IndexMissingException[[a] missing]\"}"),
                  "IndexMissingException[[a] missing]");
    assert_reason(
        SLICE("{\"error\":{\"root_cause\":[{\"reason\":\"bad\"}],\"reason\":\"all shards failed\"}}"),
        "all shards failed: bad");
    assert_reason(SLICE("{\"error\":{\"reason\":\"a\",\"caused_by\":{\"reason\":\"b\",\"caused_by\":{"
                        "\"reason\":\"c\"}}}}"),
                  "a: c");
    assert_reason(SLICE("<html>Bad Gateway</html>"), NULL);
}

static void an_index_list_survives_storing(void **state) {
    (void)state;
    json_auto_t *stored =
        json_loads("{\"opaque\":false,\"items\":[{\"name\":\"a\",\"shard_count\":0,\"shards\":[]},"
                   "{\"name\":\"ab\",\"uuid\":\"u\",\"filter\":\"{}\",\"settings\":{\"k\":\"v\"},"
                   "\"shard_count\":3,\"shards\":[0,2]}]}",
                   0, NULL);
    _cleanup_(indices_freep) IndexList *list = NULL;
    Error error;
    assert_int_equal(indices_from_json(stored, &list, &error), 0);
    assert_int_equal(indices_find(list, SLICE("ab"))->shards[1], 2);
    assert_null(indices_find(list, SLICE("abc")));
    json_auto_t *again = indices_to_json(list);
    assert_true(json_equal(stored, again));

    json_array_append_new(json_object_get(stored, "items"), json_object());
    assert_int_equal(indices_from_json(stored, &list, &error), -EBADMSG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(banners_name_their_product),
        cmocka_unit_test(stated_versions_are_read_or_refused),
        cmocka_unit_test(signatures_match_published_examples),
        cmocka_unit_test(only_known_requests_count_as_reading),
        cmocka_unit_test(only_a_slow_and_busy_link_is_the_limit),
        cmocka_unit_test(backoff_gives_up_except_on_a_full_disk),
        cmocka_unit_test(errors_are_read_in_every_shape),
        cmocka_unit_test(an_index_list_survives_storing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
