/* Memory, limits and exceptions. */
#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

#include "language/tree.h"
#include "library/big_number.h"
#include "runtime/text.h"

/* AddressSanitizer sees overruns only where each allocation is a chunk of its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum {
    CHUNK_SIZE = 0
};
#else
enum {
    CHUNK_SIZE = 65536
};
#endif

struct Chunk {
    Chunk *next;
    _Alignas(16) char bytes[];
};

void runtime_start(Runtime *rt, RxCtx *host) {
    rt->host = host;
    rt->run = (Run){
        .free = rt->first_chunk,
        .room = CHUNK_SIZE ? sizeof(rt->first_chunk) : 0,
        .host_memory_before = rx_memory_used(host),
        .frame = {.slots = rt->stack, .top = rt->stack},
    };
}

void runtime_release(void *runtime) {
    Runtime *rt = runtime;

    big_release(rt);
    while (rt->chunks) {
        Chunk *chunk = rt->chunks;
        rt->chunks = chunk->next;
        free(chunk);
    }
}

void charge_memory(Runtime *rt, size_t size) {
    size_t taken = rt->run.memory + (rx_memory_used(rt->host) - rt->run.host_memory_before);

    if (size > MAX_MEMORY || taken + size > MAX_MEMORY)
        refuse(rt, "the script needs more than %d MB of memory", MAX_MEMORY >> 20);
    rt->run.memory += size;
}

void check_host(Runtime *rt) {
    if (rx_failed(rt->host)) {
        const char *reason = rx_recover(rt->host);
        refuse(rt, "%s", reason ? reason : "the host failed");
    }
    charge_memory(rt, 0);
}

static char *add_chunk(Runtime *rt, size_t size) {
    charge_memory(rt, size);
    Chunk *chunk = malloc(sizeof(Chunk) + size);
    if (!chunk)
        refuse(rt, "out of memory");
    chunk->next = rt->chunks;
    rt->chunks = chunk;
    return chunk->bytes;
}

void *allocate(Runtime *rt, size_t size) {
    if (CHUNK_SIZE == 0 || size > CHUNK_SIZE / 8)
        return add_chunk(rt, size);
    size = (size + 7) & ~(size_t)7;
    if (size > rt->run.room) {
        rt->run.free = add_chunk(rt, CHUNK_SIZE);
        rt->run.room = CHUNK_SIZE;
    }
    rt->run.free += size;
    rt->run.room -= size;
    return rt->run.free - size;
}

void *allocate_zeroed(Runtime *rt, size_t size) {
    return memset(allocate(rt, size), 0, size);
}

char *copy_bytes(Runtime *rt, const char *bytes, size_t length) {
    char *copy = memcpy(allocate(rt, length + 1), bytes, length);

    copy[length] = '\0';
    return copy;
}

void *reserve(Runtime *rt, void *items, uint32_t *capacity, size_t count, size_t item_size) {
    if (items && count <= *capacity)
        return items;

    size_t wanted = *capacity ? (size_t)*capacity * 2 : 6;
    if (wanted < count)
        wanted = count;
    void *moved = allocate(rt, wanted * item_size);
    if (items)
        memcpy(moved, items, *capacity * item_size);
    *capacity = (uint32_t)wanted;
    return moved;
}

bool attempt(Runtime *rt, void (*body)(Runtime *rt, void *argument), void *argument) {
    jmp_buf handler;
    jmp_buf *outer = rt->handler;
    Frame frame = rt->run.frame;

    rt->handler = &handler;
    if (_setjmp(handler)) {
        rt->handler = outer;
        if (frame.slots == rt->run.frame.slots)
            frame.turns = rt->run.frame.turns;
        rt->run.frame = frame;
        return false;
    }
    body(rt, argument);
    rt->handler = outer;
    return true;
}

void rethrow(Runtime *rt) {
    _longjmp(*rt->handler, 1);
}

static _Noreturn void fail(Runtime *rt, Value exception, Place place) {
    const Node *at = rt->run.at;

    rt->failure.exception = exception;
    rt->failure.place = place.line || !at ? place : at->place;
    rt->failure.operation = at ? at->name : NULL;
    rethrow(rt);
}

Value exception_new(Runtime *rt, Type type, Value message) {
    return object_value(type, COPY(rt, message));
}

void throw_value(Runtime *rt, Value exception) {
    spend(rt, 10);
    fail(rt, exception, HERE);
}

void throw_error(Runtime *rt, Type type, const char *format, ...) {
    Builder message = {0};
    va_list arguments;

    va_start(arguments, format);
    builder_vprintf(rt, &message, format, arguments);
    va_end(arguments);
    throw_value(rt, exception_new(rt, type, builder_string(&message)));
}

void throw_plain(Runtime *rt, Type type) {
    throw_value(rt, exception_new(rt, type, NULL_VALUE));
}

void throw_null(Runtime *rt) {
    throw_error(rt, T_NULL_ERROR, "a value is null");
}

void refuse_at(Runtime *rt, Place place, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(rt->failure.reason, sizeof(rt->failure.reason), format, arguments);
    va_end(arguments);
    fail(rt, NULL_VALUE, place);
}

void descend(Runtime *rt, Place place) {
    spend(rt, 1);
    if (++rt->run.frame.nesting > MAX_NESTING)
        refuse_at(rt, place,
                  place.line ? "the script is nested too deeply"
                             : "a value contains itself, or is nested too deeply");
}
