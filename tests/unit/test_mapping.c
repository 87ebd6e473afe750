/* Converting and merging mappings and settings, for versions and plugins that no test server has. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "migrate/mapping.h"
#include "migrate/settings.h"

#define OS3 "opensearch 3.5"

/* Single quotes keep the cases readable. */
static json_t *parse(const char *text) {
    _cleanup_free_ char *json = xstrdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *value = json_loads(json, 0, NULL);
    assert_non_null(value);
    return value;
}

static void assert_json(const json_t *actual, const char *expected) {
    json_auto_t *wanted = parse(expected);
    _cleanup_free_ char *one = json_dumps(actual, JSON_SORT_KEYS);
    _cleanup_free_ char *other = json_dumps(wanted, JSON_SORT_KEYS);
    assert_string_equal(one, other);
}

static Version version_of(const char *text) {
    Version version;
    Error error;
    assert_int_equal(version_parse(text, &version, &error), 0);
    return version;
}

static void convert(json_t *mapping, json_t *settings, const char *from, const char *to) {
    Version old = version_of(from), new = version_of(to);
    mapping_convert(mapping, settings, &old, &new);
    settings_convert(settings, "index", &new);
}

static void test_fields(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"2.4", OS3, "{'type':'string','index':'not_analyzed','analyzer':'a','ignore_above':9}",
         "{'type':'keyword','ignore_above':9}"},
        {"2.4", OS3, "{'type':'string','index':'no'}", "{'type':'keyword','index':false}"},
        {"2.4", OS3,
         "{'type':'string','null_value':'x','norms':{'enabled':false},'fields':{'raw':{'type':'string','"
         "index':'not_analyzed'}}}",
         "{'type':'text','norms':false,'fields':{'raw':{'type':'keyword'}}}"},
        {"1.7", "5.6", "{'properties':{'n':{'type':'long','index':'no','store':'yes'}}}",
         "{'properties':{'n':{'type':'long','index':false,'store':true}}}"},
        {"1.7", OS3, "{'type':'date','format':'dateTimeNoMillis||yyyy-MM-dd HH'}",
         "{'type':'date','format':'date_time_no_millis||yyyy-MM-dd HH'}"},
        {"5.6", OS3, "{'type':'text','fielddata':true,'include_in_all':false}",
         "{'type':'text','fielddata':true}"},
        {"8.15", OS3, "{'type':'flattened','depth_limit':5}", "{'type':'flat_object'}"},
        {"8.15", "opensearch 2.6", "{'type':'flattened'}", "{'type':'flattened'}"},
        {"8.15", "9.1", "{'type':'dense_vector','dims':3}", "{'type':'dense_vector','dims':3}"},
        {"8.15", OS3, "{'type':'dense_vector','dims':3}",
         "{'type':'knn_vector','dimension':3,'method':{'name':'hnsw','engine':'lucene','space_type':'"
         "cosinesimil','parameters':{}}}"},
        {"8.15", OS3,
         "{'type':'dense_vector','dims':3,'element_type':'byte','similarity':'max_inner_product','index_"
         "options':{'type':'hnsw','m':8}}",
         "{'type':'knn_vector','dimension':3,'data_type':'byte','method':{'name':'hnsw','engine':'lucene','"
         "space_type':'innerproduct','parameters':{'m':8}}}"},
        {"opensearch 2.19", "8.15", "{'type':'knn_vector','dimension':3}",
         "{'type':'dense_vector','dims':3,'index':true,'similarity':'l2_norm'}"},
        {"opensearch 2.19", OS3, "{'type':'knn_vector','method':{'engine':'nmslib'}}",
         "{'type':'knn_vector','method':{'engine':'faiss'}}"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        json_auto_t *mapping = json_pack("{s:{s:o}}", "properties", "f", parse(cases[i][2]));
        json_auto_t *settings = json_object();
        convert(mapping, settings, cases[i][0], cases[i][1]);
        assert_json(mapping_field(mapping, "f"), cases[i][3]);
        bool became_knn = strstr(cases[i][2], "dense_vector") && strstr(cases[i][3], "knn_vector");
        assert_json(settings, became_knn ? "{'index.knn':'true'}" : "{}");
    }
}

static void test_old_root(void **state) {
    (void)state;
    json_auto_t *settings = json_object();
    json_auto_t *mapping =
        parse("{'_all':{},'_parent':{'type':'p'},'_routing':{'required':true},'analyzer':'english',"
              "'dynamic_templates':[{'t':{'match_mapping_type':'string','mapping':{'index':'not_analyzed'}}}]"
              ",'properties':{'a':{'type':'string'}}}");
    convert(mapping, settings, "1.7", OS3);
    assert_json(mapping,
                "{'dynamic_templates':[{'t':{'match_mapping_type':'string','mapping':{'type':'keyword'}}}],"
                "'properties':{'a':{'type':'text','analyzer':'english'}}}");
}

static void test_method_settings_move_onto_the_field(void **state) {
    (void)state;
    json_auto_t *mapping = parse("{'properties':{'v':{'type':'knn_vector'}}}");
    json_auto_t *settings =
        parse("{'index.knn':'true','index.knn.space_type':'cosinesimil','index.knn.algo_param.m':'24'}");
    convert(mapping, settings, "opensearch 1.3", OS3);
    assert_json(json_at(mapping, "properties", "v", "method"),
                "{'name':'hnsw','engine':'faiss','space_type':'cosinesimil','parameters':{'m':24}}");
    assert_json(settings, "{'index.knn':'true'}");
}

static void test_settings(void **state) {
    (void)state;
    json_auto_t *nested =
        parse("{'uuid':'u','index':{'version':{'created':'1'},'blocks.write':true,'lifecycle':{'name':'p'},'"
              "number_of_shards':2},"
              "'analysis':{'analyzer.a':{'filter.0':'standard','filter.1':'edgeNGram','filter.2':'nGram'},'"
              "filter.nGram':{'type':'nGram','min_gram':2,'max_gram':5}}}");
    json_auto_t *settings = settings_flatten(nested);
    Version to = version_of(OS3);
    settings_convert(settings, "index", &to);
    assert_json(settings, "{'index.number_of_shards':'2','index.max_ngram_diff':'4','index.analysis.analyzer."
                          "a.filter':['edge_ngram','nGram'],"
                          "'index.analysis.filter.nGram.type':'ngram','index.analysis.filter.nGram.min_gram':"
                          "'2','index.analysis.filter.nGram.max_gram':'5'}");
}

static void test_type_wrappers(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{}", "{'_doc':{}}"},
        {"{'properties':{}}", "{'_doc':{'properties':{}}}"},
        {"{'_source':{'enabled':false}}", "{'_doc':{'_source':{'enabled':false}}}"},
        {"{'_doc':{'dynamic':false}}", "{'_doc':{'dynamic':false}}"},
        {"{'_default_':{},'a':{},'b':{}}", "{'a':{},'b':{}}"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        json_auto_t *mappings = parse(cases[i][0]);
        json_auto_t *types = mapping_types(mappings);
        assert_json(types, cases[i][1]);
    }
}

static void test_overlay(void **state) {
    (void)state;
    json_auto_t *mapping =
        parse("{'dynamic':false,'properties':{'a':{'type':'text','analyzer':'x'},'o':{'properties':{'b':{'"
              "type':'text'},'c':{'type':'text'},'d':{'type':'ip'}}}}}");
    json_auto_t *over = parse("{'dynamic':null,'properties':{'a':{'type':'long'},'o.b':{'type':'date'},'o':{'"
                              "properties':{'c':null}}}}");
    mapping_overlay(mapping, over);
    assert_json(
        mapping,
        "{'properties':{'a':{'type':'long'},'o':{'properties':{'b':{'type':'date'},'d':{'type':'ip'}}}}}");
}

static void test_merge(void **state) {
    (void)state;
    Error error;
    json_auto_t *mapping =
        parse("{'_routing':{'required':true},'properties':{'o':{'properties':{'a':{'type':'text'}}}}}");
    json_auto_t *wider = parse("{'properties':{'o':{'type':'object','properties':{'a':{'type':'text','fields'"
                               ":{'k':{'type':'keyword'}}},'b':{'type':'ip'}}}}}");
    assert_int_equal(mapping_merge(mapping, wider, &error), 0);
    assert_json(mapping, "{'properties':{'o':{'properties':{'a':{'type':'text','fields':{'k':{'type':'"
                         "keyword'}}},'b':{'type':'ip'}}}}}");

    json_auto_t *other = parse("{'properties':{'o':{'properties':{'a':{'type':'text','analyzer':'x'}}}}}");
    assert_true(mapping_merge(mapping, other, &error) < 0);
    assert_string_equal(error.message, "field \"o.a\" has analyzer unset in one and \"x\" in the other");

    json_auto_t *settings = parse("{'index.analysis.filter.f.type':'stop'}");
    json_auto_t *unlike =
        parse("{'index.analysis.filter.f.type':'stop','index.analysis.filter.f.stopwords':'a'}");
    assert_true(settings_merge(settings, unlike, &error) < 0);
    assert_json(settings, "{'index.analysis.filter.f.type':'stop'}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fields),
        cmocka_unit_test(test_old_root),
        cmocka_unit_test(test_method_settings_move_onto_the_field),
        cmocka_unit_test(test_settings),
        cmocka_unit_test(test_type_wrappers),
        cmocka_unit_test(test_overlay),
        cmocka_unit_test(test_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
