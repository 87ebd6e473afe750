/* Prints the table of classes in docs/painless.md from the Painless plugin's own tables. */
#include <stdio.h>
#include <stdlib.h>

#include "library/library.h"

static int compare_methods(const void *first, const void *second) {
    const Method *a = first;
    const Method *b = second;
    int by_name = strcmp(a->name, b->name);

    if (a->owner != b->owner)
        return ORDER_OF(a->owner, b->owner);
    if (a->is_static != b->is_static)
        return ORDER_OF(b->is_static, a->is_static);
    return by_name ? by_name : ORDER_OF(a->count, b->count);
}

static void print_type(Type type) {
    printf("%s%s", type_name(type), type_is_array(type) ? "[]" : "");
}

static void print_member(const Method *method) {
    printf("`%s%s", method->name, method->is_constant ? "" : "(");
    for (unsigned i = 0; i < method->count; i++) {
        printf("%s", i ? ", " : "");
        print_type(method->parameters[i]);
    }
    printf("%s`", method->is_constant ? "" : ")");
}

/* Returns the first method that belongs in a later cell. */
static const Method *print_cell(const Method *method, const Method *end, Type owner, bool is_static) {
    for (; method < end && method->owner == owner && method->is_static == is_static; method++) {
        printf(" ");
        print_member(method);
    }
    printf(" |");
    return method;
}

int main(void) {
    size_t count;

    library_load();
    const Method *unsorted = library_methods(&count);
    Method *methods = calloc(count, sizeof(Method));
    if (!methods)
        return EXIT_FAILURE;
    qsort(memcpy(methods, unsorted, count * sizeof(Method)), count, sizeof(Method), compare_methods);

    const Method *method = methods;
    printf("| Class | Extends | Constants, constructors and static methods | Methods |\n|---|---|---|---|\n");
    for (Type type = T_BOXED_BOOLEAN; type < (Type)T_KEY_SET; type++) {
        if (type == T_DEF)
            continue;
        printf("| %s |", type_name(type));
        for (const Type *parent = type_parents(type); *parent; parent++)
            printf("%s %s", parent == type_parents(type) ? "" : ",", type_name(*parent));
        printf(" |");
        method = print_cell(method, methods + count, type, true);
        method = print_cell(method, methods + count, type, false);
        printf("\n");
    }
    free(methods);
    return EXIT_SUCCESS;
}
