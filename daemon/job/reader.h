/* Fills structs from validated JSON, as tables of keys describe. Values are passed as their own text, whose
 * address gives the line for a message. */
#pragma once

#include "document/scan.h"
#include "job/config.h"

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define DAY_MS (1440 * MINUTE_MS)

typedef struct Reader Reader;
typedef struct Key Key;

typedef int KeyRead(Reader *reader, const Key *key, Slice raw, void *field);

/* A table ends with an entry that has no name. */
struct Key {
    const char *name;
    KeyRead *read;
    size_t offset;            /* of the field within the table's struct */
    int64_t min;              /* for integers and durations */
    int64_t max;              /* 0 for none */
    const char *const *words; /* for read_word, in the order of the enum, and NULL */
    const Key *members;       /* for read_object */
    const char *advice;       /* for read_refused */
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct Reader {
    const char *subject; /* job "a.json" */
    Slice text;
    unsigned outside_line; /* of values that do not lie in the text */
    Arena *arena;
    Error *error;
    void *context;

    /* Optional. Rewrites each string before it is used. */
    int (*expand)(Reader *reader, Slice raw, Slice *text);

    const char *path; /* of the value being read, such as "dest.index" */
    json_t *lines;    /* of every key read so far, by path */
    size_t counted;   /* how much of the text has had its line breaks counted */
    unsigned breaks;
};

void reader_done(Reader *reader);
unsigned reader_line(Reader *reader, Slice raw);

/* The line of a key that has been read, or 0. */
unsigned reader_given(const Reader *reader, const char *path);

/* Both give -EINVAL. The message starts with the line and the path: of the value, or of a key read before. */
_printf_(3, 4) int reader_fail(Reader *reader, Slice raw, const char *format, ...);
_printf_(3, 4) int reader_fail_at(Reader *reader, const char *path, const char *format, ...);

/* Reads one member of an object into the struct that `keys` describes. */
int reader_member(Reader *reader, const Key *keys, Slice name, Slice raw, void *object);

/* Calls `visit` for each member of an object whose keys the user chooses. */
typedef int MemberVisit(Reader *reader, const char *name, Slice raw, void *context);
int reader_each_member(Reader *reader, Slice raw, MemberVisit *visit, void *context);

/* Calls `visit` for each element of an array, or for the value itself if it is none. */
typedef int ElementVisit(Reader *reader, Slice raw, void *context);
int reader_each_element(Reader *reader, Slice raw, ElementVisit *visit, void *context);

/* How many members or elements a value has; 1 if it is neither object nor array. */
size_t reader_count(Slice raw);

/* The value of an object's member; absent if there is none. */
Slice reader_find(Slice object, Slice wanted, Arena *arena);

/* Valid JSON without the white space between its tokens. */
void reader_append_compact(Buffer *buffer, Slice raw);
const char *reader_compact(Reader *reader, Slice raw);

/* The comment names the type of the field. As on a server, a number or boolean may be in quotes. */
KeyRead read_object;   /* the struct that `members` describes */
KeyRead read_string;   /* const char *, which may be empty or hold line breaks */
KeyRead read_text;     /* const char *, which does not */
KeyRead read_texts;    /* TextList, from one text or an array */
KeyRead read_names;    /* TextList, where commas also separate */
KeyRead read_word;     /* an enum */
KeyRead read_boolean;  /* bool */
KeyRead read_integer;  /* int64_t */
KeyRead read_duration; /* int64_t milliseconds, from "30s" and the like */
KeyRead read_raw;      /* const char *: an object's compact text */
KeyRead read_ignored;
KeyRead read_refused;

/* Gives the text of a string, or the spelling of any other value. */
int reader_scalar(Reader *reader, Slice raw, const char **ret_text);

/* The checks of read_text, for a text that came another way. */
int reader_check_text(Reader *reader, Slice raw, Slice text);
