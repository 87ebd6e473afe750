#include "cluster/admin.h"

#include "base/memory.h"

static json_t *join_in_lists(const json_t *names, bool encode) {
    json_t *lists = json_array();
    _cleanup_(buffer_done) Buffer list = {0};
    size_t in_url = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        _cleanup_free_ char *encoded = url_encode(name);
        if (list.size > 0 && in_url + strlen(encoded) >= LONGEST_NAME_LIST) {
            json_array_append_new(lists, json_stringn(list.data, list.size));
            list.size = in_url = 0;
        }
        buffer_printf(&list, "%s%s", list.size > 0 ? "," : "", encode ? encoded : name);
        in_url += strlen(encoded) + strlen(encode ? "," : "%2C");
    }
    if (list.size > 0)
        json_array_append_new(lists, json_stringn(list.data, list.size));
    return lists;
}

json_t *admin_name_lists(const json_t *names) {
    return join_in_lists(names, true);
}

json_t *admin_split_expression(const char *expression) {
    if (strstr(expression, ",-"))
        return json_pack("[s]", expression);
    json_auto_t *names = json_array();
    _cleanup_free_ char *copy = xstrdup(expression);
    for (char *rest = copy; rest;)
        json_array_append_new(names, json_string(strsep(&rest, ",")));
    return join_in_lists(names, false);
}

int admin_request(Cluster *cluster, const char *method, const json_t *names, const char *suffix,
                  const json_t *body, json_t **ret_reply, Error *error) {
    json_auto_t *lists = admin_name_lists(names);
    json_auto_t *merged = json_object();
    for (size_t i = 0; i < json_array_size(lists); i++) {
        json_auto_t *reply = NULL;
        int r = cluster_json(cluster, method, body, &reply, error, "/%s%s",
                             json_string_value(json_array_get(lists, i)), suffix);
        if (r < 0)
            return r;
        json_object_update_recursive(merged, reply);
    }
    if (ret_reply)
        *ret_reply = json_incref(merged);
    return 0;
}

int admin_put_settings(Cluster *cluster, const json_t *changes, json_t *done, Error *error) {
    json_auto_t *groups = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)changes, key, value) {
        _cleanup_free_ char *text = json_dumps(value, JSON_SORT_KEYS);
        json_object_set(json_ensure_object(groups, text), key, value);
    }
    json_object_foreach (groups, key, value) {
        json_auto_t *names = json_keys(value);
        json_auto_t *lists = admin_name_lists(names);
        for (size_t i = 0; i < json_array_size(lists); i++) {
            int r = cluster_json(cluster, "PUT", json_object_iter_value(json_object_iter(value)), NULL, error,
                                 "/%s/_settings?ignore_unavailable=true",
                                 json_string_value(json_array_get(lists, i)));
            if (r < 0 && r != -ENOENT)
                return r;
        }
        json_object_update(done, value);
    }
    return 0;
}

int admin_put_mapping(Cluster *cluster, const char *index, const char *type, const json_t *mapping,
                      Error *error) {
    _cleanup_free_ char *encoded_index = url_encode(index);
    _cleanup_free_ char *encoded_type = url_encode(type ?: "");
    return cluster_json(cluster, "PUT", mapping, NULL, error, "/%s/_mapping%s%s", encoded_index,
                        type ? "/" : "", encoded_type);
}
