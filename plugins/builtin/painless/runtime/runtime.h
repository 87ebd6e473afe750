/* What compiling and running both need: memory, limits and exceptions.
 *
 * An exception is a longjmp. That is safe because all memory belongs to the Runtime, and because no host
 * function is ever on the stack between a throw and its attempt(). */
#pragma once

#include <reindexd/plugin.h>
#include <setjmp.h>

#include "runtime/value.h"

enum {
    MAX_SCRIPT_BYTES = 1 << 20,
    MAX_NESTING = 2000,       /* of the syntax, and of lists and maps within one another */
    MAX_CALL_HEIGHT = 6000,   /* the sum of Routine.height over the calls in progress */
    MAX_SLOTS = 16384,        /* variables in those calls */
    MAX_LOOP_TURNS = 1000000, /* in one call, as in Painless */
    MAX_STEPS = 50000000,     /* for one document */
    MAX_MEMORY = 256 << 20,   /* the same */
    BYTES_PER_STEP = 16,
};

typedef struct Place {
    uint32_t line;
    uint32_t column;
} Place;

typedef struct Node Node;
typedef struct Chunk Chunk;

/* Either an exception, whose message may quote the document, or a refusal, which no script can catch and
 * whose reason never does. */
typedef struct Failure {
    Value exception;
    char reason[256];
    Place place;
    const char *operation;
} Failure;

/* The last position looked up in a string that is not ASCII, so that walking along one is linear. */
typedef struct TextCursor {
    const char *text;
    uint32_t length;
    uint32_t units;
    uint32_t unit;
    uint32_t offset;
} TextCursor;

/* The buffer of a concatenation. The next one goes on in place if it starts with the result of this one. */
typedef struct TextTail {
    char *start;
    uint32_t length;
    uint32_t capacity;
} TextTail;

/* What an exception must put back. */
typedef struct Frame {
    Value *slots;
    Value *top;
    uint32_t height;
    uint32_t nesting;
    uint32_t turns;
} Frame;

/* All that starts afresh with each document. */
typedef struct Run {
    char *free;
    size_t room;
    size_t memory;
    size_t host_memory_before;
    int64_t steps;
    Frame frame;
    const Node *at;
    Value returned;
    TextCursor cursors[3]; /* for a short string, then for the last two long ones */
    TextTail tails[2];
    RxValue **numbers;
    uint32_t number_count;
    uint32_t number_capacity;
    void *big_numbers; /* library/big_number.c's pool */
    bool compiling;
    bool edited; /* the script changed the document */
} Run;

typedef struct Runtime {
    RxCtx *host;
    Run run;
    jmp_buf *handler;
    Chunk *chunks;
    Failure failure;
    _Alignas(16) char first_chunk[16384];
    Value stack[MAX_SLOTS];
} Runtime;

void runtime_start(Runtime *rt, RxCtx *host);

/* Frees what was allocated since runtime_start. */
void runtime_release(void *runtime);

/* Not zeroed. */
void *allocate(Runtime *rt, size_t size);
void *allocate_zeroed(Runtime *rt, size_t size);

#define NEW(rt, type, ...) ((type *)memcpy(allocate(rt, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

#define COPY(rt, variable) memcpy(allocate(rt, sizeof(variable)), &(variable), sizeof(variable))

/* Adds a NUL. */
char *copy_bytes(Runtime *rt, const char *bytes, size_t length);

/* Returns the array, moved if it had no room for `count` items. */
void *reserve(Runtime *rt, void *items, uint32_t *capacity, size_t count, size_t item_size);

/* Counts memory that a library holds for the script. */
void charge_memory(Runtime *rt, size_t size);

/* Refuses if a host function has failed, or has taken the memory past the limit. */
void check_host(Runtime *rt);

/* Runs `body`. Returns false, with rt->failure set, if that throws or refuses. */
bool attempt(Runtime *rt, void (*body)(Runtime *rt, void *argument), void *argument);

/* Passes rt->failure on. */
_Noreturn void rethrow(Runtime *rt);
_Noreturn void throw_value(Runtime *rt, Value exception);
_Noreturn void throw_error(Runtime *rt, Type type, const char *format, ...) RX_PRINTF(3, 4);
_Noreturn void throw_plain(Runtime *rt, Type type); /* without a message */
_Noreturn void throw_null(Runtime *rt);

_Noreturn void refuse_at(Runtime *rt, Place place, const char *format, ...) RX_PRINTF(3, 4);
#define refuse(rt, ...) refuse_at(rt, HERE, __VA_ARGS__)

/* An exception's object is its message: a String or null. */
Value exception_new(Runtime *rt, Type type, Value message);

static inline Value exception_message(Value exception) {
    return *(Value *)exception.object;
}

/* Every recursion over a tree or a value is bracketed by these. A zero place means the running node's. */
void descend(Runtime *rt, Place place);

static inline void ascend(Runtime *rt) {
    rt->run.frame.nesting--;
}

#define HERE ((Place){0, 0})

static inline void spend(Runtime *rt, size_t steps) {
    rt->run.steps += (int64_t)steps;
    if (rt->run.steps > MAX_STEPS)
        refuse(rt, "the script took more than %d steps on one document", MAX_STEPS);
}

static inline Value not_null(Runtime *rt, Value value) {
    if (is_null(value))
        throw_null(rt);
    return value;
}
