#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *allocated(void *memory) {
    if (!memory) {
        (void)fputs("reindexd: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xmalloc(size_t size) {
    return allocated(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size) {
    return allocated(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *memory, size_t count, size_t size) {
    return allocated(reallocarray(memory, MAX(count, 1), size));
}

char *xstrdup(const char *text) {
    return allocated(strdup(text));
}

char *xstrndup(const char *text, size_t size) {
    return allocated(strndup(text, size));
}

char *xasprintf(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(size < 0 ? NULL : text);
}
