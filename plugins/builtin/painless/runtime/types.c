/* The table of types and the questions asked of it. */
#include "runtime/types.h"

#include <string.h>

static const struct {
    const char *name;
    const char *package;
    Type parents[3];
} TYPES[] = {
#define X(id, name, package, ...) {name, package, {__VA_ARGS__}},
    TYPE_LIST(X)
#undef X
};

static bool is_named(Type type, const char *name, size_t length) {
    size_t prefix = strlen(TYPES[type].package);

    if (prefix && length > prefix && name[prefix] == '.' && memcmp(name, TYPES[type].package, prefix) == 0) {
        name += prefix + 1;
        length -= prefix + 1;
    }
    return strlen(TYPES[type].name) == length && memcmp(name, TYPES[type].name, length) == 0;
}

Type type_find(const char *name, size_t length) {
    for (Type type = T_VOID; length > 0 && type < T_KEY_SET; type++)
        if ((name[0] == TYPES[type].name[0] || name[0] == 'j') && is_named(type, name, length))
            return type;
    return T_NULL;
}

const char *type_name(Type type) {
    return TYPES[type % ARRAY_OF].name;
}

const char *type_package(Type type) {
    return TYPES[type % ARRAY_OF].package;
}

const Type *type_parents(Type type) {
    return TYPES[type_is_array(type) ? T_OBJECT : type].parents;
}

bool type_extends(Type type, Type ancestor) {
    if (type == ancestor)
        return true;
    if (type <= T_DOUBLE)
        return false;
    if (ancestor == T_OBJECT || ancestor == T_DEF)
        return true;
    if (type_is_array(type))
        return type_is_array(ancestor) && type_extends(type - ARRAY_OF, ancestor - ARRAY_OF);
    if (type == T_LAMBDA)
        return type_is_functional(ancestor);
    for (const Type *parent = TYPES[type].parents; *parent; parent++)
        if (type_extends(*parent, ancestor))
            return true;
    return false;
}

unsigned type_arity(Type functional) {
    if (functional == T_SUPPLIER)
        return 0;
    return functional < T_BI_FUNCTION ? 1 : 2;
}
