/* Reading the configuration, and what it lets a job reach. */
#include "scratch.h"

#include <fcntl.h>

#include "job/connection.h"
#include "job/job.h"

#define CLUSTER(members) "{\"clusters\":{\"default\":{\"url\":\"https://h\"," members "}}}"

static Config *load_with(const char *text, ConfigOptions options) {
    Error error;
    Config *config = NULL;
    scratch_write("config.json", text);
    options.path = "config.json";
    if (config_load(&options, &config, &error) < 0)
        fail_msg("%s", error.message);
    return config;
}

static Config *load(const char *text) {
    return load_with(text, (ConfigOptions){0});
}

static Job *job_of(const char *source, const char *rest) {
    _cleanup_free_ char *text = xasprintf("{\"source\":{%s},\"dest\":{\"index\":\"b\"}%s}", source, rest);
    Error error;
    Job *job = NULL;
    assert_int_equal(job_parse(slice_of(text), "j", &job, &error), 0);
    return job;
}

static void test_secrets_and_handing_over(void **state) {
    scratch_write("token", "\xEF\xBB\xBFt0ken\r\n");
    scratch_write("ca.pem", "");
    setenv("CREDENTIALS_DIRECTORY", *state, 1);
    setenv("TEST_SECRET", "s\"${X}", 1);
    _cleanup_(config_freep) Config *loaded =
        load("{\"spool\":\"s\",\"metrics\":false,\"retention\":\"2h\",\"keys\":{\"k\":{\"file\":\"token\"}},"
             "\"clusters\":{\"a\":{\"url\":\"HTTP://h:1/p/\",\"username\":\"u\",\"ca_file\":\"ca.pem\","
             "\"password\":\"<${TEST_SECRET}>$x$${Y}\"},"
             "\"b\":{\"url\":\"http://h\",\"api_key\":{\"credential\":\"token\"}}}}");
    _cleanup_(buffer_done) Buffer bytes = {0};
    config_export(loaded, &bytes);
    unsetenv("TEST_SECRET");
    unsetenv("CREDENTIALS_DIRECTORY");
    assert_int_equal(unlink("token") | unlink("ca.pem") | unlink("config.json"), 0);

    Error error;
    _cleanup_(config_freep) Config *config = NULL;
    assert_int_equal(config_import(buffer_slice(&bytes), &config, &error), 0);
    _cleanup_free_ char *spool = xasprintf("%s/s", (const char *)*state);
    assert_string_equal(config->spool, spool);
    assert_null(config->metrics);
    assert_int_equal(config->retention_ms, 7200000);
    assert_string_equal(config_cluster(config, "a")->url, "http://h:1/p");
    assert_string_equal(config_cluster(config, "a")->password, "<s\"${X}>$x${Y}");
    assert_string_equal(config_cluster(config, "b")->api_key, "t0ken");
    assert_true(slice_equal(config_key(config, "k")->secret, SLICE("t0ken")));

    Config *partial = NULL;
    assert_int_equal(config_import((Slice){bytes.data, bytes.size / 2}, &partial, &error), -EINVAL);
}

static void test_refusals(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\n\"max_job\":1}", "line 2: \"max_job\" is an unknown key; the nearest is \"max_jobs\""},
        {"{\"spool\":", "line 1"},
        {"{\"metrics\":\"9877\"}", "must be HOST:PORT"},
        {"{\"remote_allowlist\":[\"*:*\"]}", "every host"},
        {"{\"remote_allowlist\":[\"http://h:1\"]}", "patterns of HOST:PORT"},
        {"{\"keys\":{\"k\":\"\"}}", "must not be empty"},
        {"{\"clusters\":{\"a\":{}}}", "\"clusters.a\" needs \"url\""},
        {"{\"clusters\":{\"a\":{\"url\":\"http://u:hunter@h\"}}}", "must not hold credentials"},
        {CLUSTER("\"api_key\":\"${TEST_UNSET}\""), "TEST_UNSET, which is not set"},
        {CLUSTER("\"api_key\":\"hunter${\""), "not ${NAME}"},
        {CLUSTER("\"api_key\":\"hunter\\n\""), "without line breaks"},
        {CLUSTER("\"api_key\":{\"file\":\"absent\"}"), "absent\": No such file"},
        {CLUSTER("\"api_key\":{\"credential\":\"x\"}"), "CREDENTIALS_DIRECTORY is not set"},
        {CLUSTER("\"api_key\":\"hunter\",\"bearer_token\":\"hunter\""), "more than one way"},
        {CLUSTER("\"username\":\"u\""), "needs both"},
        {CLUSTER("\"ca_file\":\"absent\""), "absent\": No such file"},
        {CLUSTER("\"sigv4\":{\"region\":\"r\"}"), "\"secret_key\""},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Error error = {0};
        Config *config = NULL;
        scratch_write("config.json", cases[i][0]);
        int r = config_load(&(ConfigOptions){.path = "config.json"}, &config, &error);
        assert_holds(error.message, cases[i][1]);
        assert_null(strstr(error.message, "hunter"));
        assert_int_equal(r, -EINVAL);
    }
}

static void test_key_files(void **state) {
    (void)state;
    const char *text = "{\"keys\":{\"k\":{\"file\":\"key\"}}}";
    scratch_write("key", "\xFF\xFE\x01\x80 ");
    _cleanup_(config_freep) Config *binary = load(text);
    assert_true(slice_equal(config_key(binary, "k")->secret, SLICE("\xFF\xFE\x01\x80 ")));

    const Slice edited[] = {SLICE("k\n\n"), SLICE("k \n"), SLICE("\nk\n"), SLICE("k\r"),
                            SLICE("\xFF\xFEk\0")};
    for (size_t i = 0; i < ELEMENTSOF(edited); i++) {
        Error error;
        Config *config = NULL;
        assert_int_equal(file_replace("key", edited[i], 0600, &error), 0);
        assert_int_equal(config_load(&(ConfigOptions){.path = "config.json"}, &config, &error), -EINVAL);
        assert_holds(error.message, "would change every value");
    }
}

static void test_a_client_needs_no_secrets(void **state) {
    (void)state;
    _cleanup_(config_freep) Config *config =
        load_with(CLUSTER("\"api_key\":\"${TEST_UNSET}\""), (ConfigOptions){.without_secrets = true});
    assert_int_equal(config->cluster_count, 0);
}

static void test_credentials_stay_with_their_address(void **state) {
    (void)state;
    const char *text = CLUSTER("\"api_key\":\"k\"");
    _cleanup_(config_freep) Config *same = load_with(text, (ConfigOptions){.url = "https://H:443/"});
    assert_string_equal(config_cluster(same, "default")->api_key, "k");
    _cleanup_(config_freep) Config *other = load_with(text, (ConfigOptions){.url = "http://h"});
    assert_null(config_cluster(other, "default")->api_key);

    Error error;
    _cleanup_(config_freep) Config *bare = NULL;
    assert_int_equal(config_load(&(ConfigOptions){.url = "http://u:p%2F:@@h:1"}, &bare, &error), 0);
    assert_string_equal(config_cluster(bare, "default")->url, "http://h:1");
    assert_string_equal(config_cluster(bare, "default")->password, "p/:@");
}

static void test_remotes(void **state) {
    (void)state;
    assert_true(url_matches("http://10.0.1.7:9200/p", "10.0.1.*:9200"));
    assert_true(url_matches("https://A.example.com", "*.example.com:443"));
    assert_true(url_matches("http://[::1]:9200", "[::1]:*"));
    assert_false(url_matches("http://10.0.1.example.com:9200", "10.0.1.*:9200"));
    assert_false(url_matches("http://other:1/a.example.com:443", "*.example.com:443"));

    _cleanup_(config_freep) Config *config =
        load("{\"remote_allowlist\":[\"h:443\"],\"clusters\":{\"default\":{\"url\":\"https://h\","
             "\"accept_invalid_cert\":true,\"bearer_token\":\"t\",\"headers\":{\"A\":\"b\"}}}}");
    Error error;
    ClusterConfig cluster;
    _cleanup_(job_freep) Job *known = job_of("\"index\":\"a\",\"remote\":{\"host\":\"https://h:443\"}", "");
    assert_int_equal(job_source_cluster(known, config, &cluster, &error), 0);
    assert_true(cluster.accept_invalid_cert && !cluster.bearer_token && cluster.headers.count == 0);

    _cleanup_(job_freep) Job *unlisted = job_of("\"index\":\"a\",\"remote\":{\"host\":\"https://h:1\"}", "");
    assert_int_equal(job_check(unlisted, config, &error), -EINVAL);
    assert_holds(error.message, "remote_allowlist");
    config->caller_rights = true;
    assert_int_equal(job_check(unlisted, config, &error), 0);
}

static void test_writable(void **state) {
    (void)state;
    Error error;
    _cleanup_(config_freep) Config *some = load(CLUSTER("\"writable_indices\":[\"test-*\"]"));
    assert_int_equal(config_check_writable(some->clusters, "test-1", &error), 0);
    assert_int_equal(config_check_writable(some->clusters, "live", &error), -EPERM);
    _cleanup_(config_freep) Config *none = load(CLUSTER("\"writable_indices\":[]"));
    assert_int_equal(config_check_writable(none->clusters, "test-1", &error), -EPERM);

    _cleanup_(config_freep) Config *read_only = load(CLUSTER("\"read_only\":true"));
    _cleanup_(job_freep) Job *job = job_of("\"index\":\"a\"", "");
    assert_int_equal(job_check(job, read_only, &error), -EINVAL);
}

static void test_stored_scripts_only(void **state) {
    (void)state;
    _cleanup_(config_freep) Config *config =
        load("{\"stored_scripts_only\":true,\"clusters\":{\"default\":{\"url\":\"http://h\"}}}");
    const char *const scripts[] = {",\"script\":{\"id\":\"x\"}",
                                   ",\"transforms\":[{\"painless\":{\"id\":\"x\"}}]",
                                   ",\"script\":\"x\"",
                                   ",\"transforms\":[{\"painless\":\"x\"}]",
                                   ",\"transforms\":[{\"painless\":{\"inline\":\"x\"}}]",
                                   ",\"transforms\":[{\"painless\":{\"id\":\"x\",\"inline\":\"x\"}}]",
                                   ",\"script\":{\"inline\":\"x\"}",
                                   ",\"transforms\":[{\"painless\":{\"\\u0073ource\":\"x\"}}]"};
    for (size_t i = 0; i < ELEMENTSOF(scripts); i++) {
        Error error;
        _cleanup_(job_freep) Job *job = job_of("\"index\":\"a\"", scripts[i]);
        assert_int_equal(job_check(job, config, &error), i < 2 ? 0 : -EINVAL);
    }
}

static void test_file_roots(void **state) {
    assert_int_equal(mkdir("root", 0700) | mkdir("root/in", 0700) | mkdir("root2", 0700), 0);
    scratch_write("root2/f", "");
    assert_int_equal(symlink("root", "link") | symlink("../root2", "root/out") |
                         symlink("../root2/f", "root/f") | symlink("in", "root/within"),
                     0);
    _cleanup_(config_freep) Config *config = load("{\"file_roots\":[\"link\"]}");

    Error error;
    _cleanup_free_ char *sibling = xasprintf("%s/root2/f", (const char *)*state);
    const char *const outside[] = {sibling,   "../root2/f", "../absent/f", "absent/../../root2/f", "out/f",
                                   "out/new", "f"};
    for (size_t i = 0; i < ELEMENTSOF(outside); i++) {
        JobFile file;
        assert_int_equal(job_file_open(config, outside[i], &file, &error), -EINVAL);
        assert_holds(error.message, "is not under \"file_roots\"");
    }

    /* The folder stays the one that was checked, whatever its name comes to mean. */
    _cleanup_(job_file_done) JobFile file = {0};
    assert_int_equal(job_file_open(config, "within/new", &file, &error), 0);
    assert_holds(file.path, "/root/in/new");
    assert_int_equal(rename("root/in", "root/moved") | symlink("../root2", "root/in"), 0);
    _cleanup_close_ int fd = openat(file.folder, file.name, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    assert_true(fd >= 0 && access("root/moved/new", F_OK) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_secrets_and_handing_over),
        scratch_test(test_refusals),
        scratch_test(test_key_files),
        scratch_test(test_a_client_needs_no_secrets),
        scratch_test(test_credentials_stay_with_their_address),
        scratch_test(test_remotes),
        scratch_test(test_writable),
        scratch_test(test_stored_scripts_only),
        scratch_test(test_file_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
