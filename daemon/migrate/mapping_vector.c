/* Converting vector fields. They keep their precision, and rank neighbours as they did. */
#include "base/compare.h"
#include "migrate/mapping.h"

static void copy_key(json_t *to, const char *to_key, const json_t *from, const char *from_key) {
    json_t *value = json_object_get(from, from_key);
    if (value)
        json_object_set(to, to_key, value);
}

static void replace_contents(json_t *field, json_t *contents) {
    json_object_clear(field);
    json_object_update_new(field, contents);
}

static const char *space_of_similarity(const char *similarity) {
    if (text_equal(similarity, "l2_norm"))
        return "l2";
    if (TEXT_IN(similarity, "dot_product", "max_inner_product"))
        return "innerproduct";
    return "cosinesimil"; /* also what an omitted similarity means */
}

static void dense_to_knn(json_t *field, json_t *settings) {
    json_t *knn = json_pack("{s:s}", "type", "knn_vector");
    copy_key(knn, "dimension", field, "dims");

    const char *element = json_text_at(field, "element_type");
    bool bits = text_equal(element, "bit");
    if (bits || text_equal(element, "byte"))
        json_object_set_new(knn, "data_type", json_string(bits ? "binary" : "byte"));

    json_t *parameters = json_object();
    copy_key(parameters, "m", json_object_get(field, "index_options"), "m");
    copy_key(parameters, "ef_construction", json_object_get(field, "index_options"), "ef_construction");
    json_object_set_new(knn, "method",
                        json_pack("{s:s,s:s,s:s,s:o}", "name", "hnsw", "engine", bits ? "faiss" : "lucene",
                                  "space_type",
                                  bits ? "hamming" : space_of_similarity(json_text_at(field, "similarity")),
                                  "parameters", parameters));
    replace_contents(field, knn);
    json_object_set_new(settings, "index.knn", json_string("true"));
}

static const char *space_of_field(const json_t *field, const json_t *settings) {
    const char *space = json_text_at(field, "method", "space_type");
    if (!space)
        space = json_text_at(field, "space_type");
    if (!space)
        space = json_text_at(settings, "index.knn.space_type");
    return space ? space : "l2";
}

static void knn_to_dense(json_t *field, const json_t *settings) {
    const char *space = space_of_field(field, settings);
    const char *similarity = TEXT_IN(space, "l2", "hamming")     ? "l2_norm"
                             : text_equal(space, "cosinesimil")  ? "cosine"
                             : text_equal(space, "innerproduct") ? "max_inner_product"
                                                                 : NULL;
    if (!similarity)
        return; /* It has no counterpart, and the server will say so. */

    json_t *dense =
        json_pack("{s:s,s:b,s:s}", "type", "dense_vector", "index", true, "similarity", similarity);
    copy_key(dense, "dims", field, "dimension");
    const char *element = json_text_at(field, "data_type");
    if (TEXT_IN(element, "byte", "binary"))
        json_object_set_new(dense, "element_type", json_string(text_equal(element, "byte") ? "byte" : "bit"));
    replace_contents(field, dense);
}

static void move_parameter(json_t *parameters, const char *key, const json_t *settings, const char *setting) {
    const char *text = json_text_at(settings, setting);
    if (text)
        json_object_set_new(parameters, key, json_integer(strtoll(text, NULL, 10)));
}

/* For a version that has neither nmslib nor method settings on the index. */
static void modernise_knn(json_t *field, const json_t *settings) {
    if (!json_object_get(field, "method") && !json_object_get(field, "model_id")) {
        json_auto_t *parameters = json_object();
        move_parameter(parameters, "m", settings, "index.knn.algo_param.m");
        move_parameter(parameters, "ef_construction", settings, "index.knn.algo_param.ef_construction");
        if (json_object_size(parameters) > 0 || json_object_get(settings, "index.knn.space_type"))
            json_object_set_new(field, "method",
                                json_pack("{s:s,s:s,s:s,s:O}", "name", "hnsw", "engine", "faiss",
                                          "space_type", space_of_field(field, settings), "parameters",
                                          parameters));
    }
    if (text_equal(json_text_at(field, "method", "engine"), "nmslib"))
        json_object_set_new(json_object_get(field, "method"), "engine", json_string("faiss"));
}

void mapping_convert_vector(json_t *field, json_t *settings, const Version *to) {
    const char *type = mapping_field_type(field);
    if (text_equal(type, "dense_vector") && version_is_opensearch(to))
        dense_to_knn(field, settings);
    else if (text_equal(type, "knn_vector") && !version_is_opensearch(to))
        knn_to_dense(field, settings);
    else if (text_equal(type, "knn_vector") && !to->can.nmslib)
        modernise_knn(field, settings);
}
