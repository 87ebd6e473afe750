/* The reindexd plugin interface. A plugin is one shared object that needs this header and nothing else:
 *
 *     #include <reindexd/plugin.h>
 *
 *     static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
 *         rx_put(ctx, rx_source(ctx), RX_TEXT("migrated"), rx_new_boolean(ctx, true));
 *         return RX_CHANGED;
 *     }
 *
 *     REINDEXD_PLUGIN(.version = "1.0", .summary = "Marks each document", .transform = transform)
 *
 * Build it with `cc -shared -fPIC mark.c -o mark.so`. Jobs name it by its file: {"mark": {}}.
 *
 * Memory. The host owns all that it hands out, and copies all that it is given. What is made during
 * `prepare` lasts for the job, during `start_thread` for that thread, and during `transform` for that call.
 * Values from the first two are read-only afterwards.
 *
 * Failure. A host function that fails records why and returns NULL, false or an absent text. The record
 * sticks: the callback has then failed whatever it returns, unless it calls rx_recover. Every function
 * takes NULL for a value or a compiled object, and an absent text, so calls can be chained unchecked.
 *
 * Text is UTF-8 with a length. It may hold NULs and need not end in one. A lone surrogate, which JSON can
 * spell as "\ud800", appears in its three-byte form (WTF-8) and is written back as an escape.
 *
 * Compatibility. A plugin loads into any host with the same major and at least its minor version. Tables
 * and descriptors grow only at the end; the other structures and all constants never change. */
#ifndef REINDEXD_PLUGIN_H
#define REINDEXD_PLUGIN_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RX_ABI_MAJOR 1
#define RX_ABI_MINOR 1

#define RX_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

/* ---- Types ---- */

typedef struct RxHost RxHost;

/* The way to the host. It is valid only during the callback that it was passed to, on that thread. */
typedef struct RxCtx {
    const RxHost *host;
} RxCtx;

typedef struct RxText {
    const char *data; /* NULL means absent, which differs from empty */
    size_t size;
} RxText;

static inline RxText rx_text_at(const char *data, size_t size) {
    RxText text = {data, size};
    return text;
}

static inline RxText rx_text_of(const char *string) {
    return rx_text_at(string, string ? strlen(string) : 0);
}

/* An absent text equals nothing. */
static inline bool rx_text_equal(RxText a, RxText b) {
    return a.data && b.data && a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

#define RX_TEXT(literal) rx_text_at("" literal, sizeof(literal) - 1)

/* The arguments for a "%.*s". */
#define RX_TEXT_ARGS(text) (int)(text).size, (text).data ? (text).data : ""

/* A handle on a JSON value. Scalars never change. An object or array is changed in place, and the same one
 * always has the same handle. What no plugin changes is written out byte for byte as it came. */
typedef struct RxValue RxValue;

/* Each is a bit, so that several can be tested or allowed at once. */
typedef enum RxKind {
    RX_ABSENT = 0, /* the kind of a NULL handle */
    RX_NULL = 1 << 0,
    RX_BOOLEAN = 1 << 1,
    RX_NUMBER = 1 << 2,
    RX_STRING = 1 << 3,
    RX_ARRAY = 1 << 4,
    RX_OBJECT = 1 << 5,
    RX_ANY = (1 << 6) - 1,
} RxKind;

typedef enum RxResult {
    RX_CHANGED = 0, /* it acted on the document, its metadata or its op */
    RX_MISSED = 1,  /* there was nothing to act on */
    RX_FAILED = 2,  /* the host undoes the edits and applies the job's on_error */
    RX_ABORT = 3,   /* the job ends */
} RxResult;

typedef enum RxMeta {
    RX_META_INDEX = 0,   /* starts as the source's; once set, it wins over dest.index */
    RX_META_TYPE = 1,    /* once set, it wins over dest.type */
    RX_META_ID = 2,      /* cleared, one is generated */
    RX_META_ROUTING = 3, /* once set or cleared, it wins over dest.routing */
    RX_META_PARENT = 4,
    RX_META_VERSION = 5, /* a number; absent unless dest.version_type is external */
} RxMeta;

typedef enum RxOp {
    RX_OP_INDEX = 0,
    RX_OP_NOOP = 1,   /* skip the document; later transforms do not see it */
    RX_OP_DELETE = 2, /* delete it at the destination; later transforms still shape its address */
} RxOp;

/* What the host must know of a transform before the first document. */
typedef enum RxTrait {
    RX_CHANGES_ID = 1 << 0,    /* it may set _id or _type; without this, doing so ends the job */
    RX_CHANGES_INDEX = 1 << 1, /* the same for _index */
    RX_KEEPS_SOURCE = 1 << 2,  /* it never edits _source */
    RX_VARIES = 1 << 3,        /* the same document may give another result next time */
    RX_CONCEALS = 1 << 4,      /* it hides values: rejects keep no content; on_error is reject or skip */
    RX_TAKES_DEFAULT = 1 << 5, /* it calls rx_fallback, so on_error may be {"default": VALUE} */
} RxTrait;

/* A field's dotted name, such as seller.phone. It finds nested objects, keys that contain dots, repeated
 * keys, and every element of an array on the way. _index, _type, _id, _routing, _parent and _version name
 * metadata; a leading "_source." makes the rest name a field whatever it is. */
typedef struct RxPath RxPath;

typedef enum RxPathFlag {
    RX_PATH_WILDCARDS = 1 << 0, /* '*' stands for any characters, dots included; it never finds metadata */
    RX_PATH_BELOW = 1 << 1,     /* "a" also finds the key "a.b", which is a part of the same object */
    RX_PATH_NULLS = 1 << 2,     /* fields that are null are found too */
    RX_PATH_WRITE = 1 << 3,     /* it will be written to: declares the traits that this takes */
    RX_PATH_MOVE = 1 << 4,      /* its value will go to another field: the same, for rx_moved_earlier */
    RX_PATH_REQUIRED = 1 << 5,  /* finding nothing is a failure */
} RxPathFlag;

/* How a field's full name stands to a path. */
typedef enum RxRelation {
    RX_UNRELATED = 0,
    RX_ABOVE = 1, /* the path may find something inside that field */
    RX_SAME = 2,
    RX_BELOW = 3, /* that field lies inside one that the path finds */
} RxRelation;

typedef struct RxTrail RxTrail;

/* One place where a path found a value. An array at the path's end is one match. */
typedef struct RxMatch {
    RxValue *value;
    RxValue *holder;      /* the object that it is a member of; NULL for metadata */
    RxText key;           /* its key there */
    size_t slot;          /* its slot there */
    const RxTrail *trail; /* the host's note of the way to it */
} RxMatch;

/* A place in a walk over an object or array. Start with all zeroes. */
typedef struct RxEntry {
    RxText key; /* absent in an array */
    RxValue *value;
    size_t slot; /* in an array, the index */
    size_t next;
} RxEntry;

/* Text with {{path}} in it, perhaps with filters: {{path|lower}}, {{path|upper}}, {{path|date:PATTERN}}. */
typedef struct RxTemplate RxTemplate;

typedef enum RxTemplateFlag {
    RX_TEMPLATE_DISTINCT = 1 << 0, /* two values that a change of case folds into one are a failure */
} RxTemplateFlag;

typedef struct RxZone RxZone;
typedef struct RxDateFormat RxDateFormat;

typedef struct RxTime {
    int64_t seconds; /* since 1970-01-01T00:00:00Z */
    int32_t nanoseconds;
    int32_t offset; /* of local time, in seconds east of UTC */
} RxTime;

typedef struct RxRegex RxRegex;

typedef enum RxRegexFlag {
    RX_REGEX_IGNORE_CASE = 1 << 0,
    RX_REGEX_MULTILINE = 1 << 1,
    RX_REGEX_DOT_ALL = 1 << 2,
    RX_REGEX_COMMENTS = 1 << 3,
    RX_REGEX_UNICODE_CLASSES = 1 << 4,
    RX_REGEX_LITERAL = 1 << 5,
    RX_REGEX_AT_START = 1 << 6, /* a match begins where the search does */
    RX_REGEX_AT_END = 1 << 7,   /* a match ends where the subject does */
} RxRegexFlag;

typedef enum RxCase {
    RX_LOWER = 0,
    RX_UPPER = 1,
    RX_FOLD = 2, /* for comparing without regard to case */
} RxCase;

/* ---- The descriptor ---- */

typedef enum RxParameterFlag {
    RX_REQUIRED = 1 << 0,
    RX_SHORTHAND = 1 << 1, /* {"NAME": VALUE}, where VALUE is no object, sets this parameter */
} RxParameterFlag;

/* The host checks a job's parameters against these, and `reindexctl plugins` shows them. It handles
 * `on_error` itself. */
typedef struct RxParameter {
    const char *name;
    uint32_t kinds;           /* the RxKind bits allowed */
    uint32_t flags;           /* RxParameterFlag bits */
    const char *default_json; /* JSON text, or NULL */
    const char *choices;      /* the strings allowed, as "a|b|c", or NULL */
    const char *help;
} RxParameter;

typedef struct RxMagic {
    uint32_t magic;
    uint16_t major;
    uint16_t minor;
    uint32_t plugin_size;
    uint32_t parameter_size;
} RxMagic;

#define RX_MAGIC_NUMBER 0x52584450u
#define RX_MAGIC                                                                                             \
    { RX_MAGIC_NUMBER, RX_ABI_MAJOR, RX_ABI_MINOR, sizeof(RxPlugin), sizeof(RxParameter) }

typedef struct RxPlugin {
    RxMagic magic;
    const char *version;
    const char *summary;
    const RxParameter *parameters; /* ends with an entry that has no name; or NULL */
    uint32_t traits;               /* RxTrait bits; `prepare` can add more */

    /* Optional. Runs once for each use in a job, before anything is written. `parameters` is an object that
     * has passed the table's checks and has its defaults filled in. Returns the state that all threads
     * share and only read. A failure here fails the job as a wrong one. */
    const void *(*prepare)(RxCtx *ctx, RxValue *parameters);

    /* Optional. Returns state that only one thread at a time uses. */
    void *(*start_thread)(RxCtx *ctx, const void *shared);

    /* Runs for each document, on several threads at once. A resumed job may present a document again. */
    RxResult (*transform)(RxCtx *ctx, const void *shared, void *scratch);
} RxPlugin;

/* The one symbol that a plugin exports. */
__attribute__((visibility("default"))) const RxPlugin *reindexd_plugin(void);

/* Defines it from designated initialisers of RxPlugin. */
#define REINDEXD_PLUGIN(...)                                                                                 \
    const RxPlugin *reindexd_plugin(void) {                                                                  \
        static const RxPlugin plugin = {.magic = RX_MAGIC, __VA_ARGS__};                                     \
        return &plugin;                                                                                      \
    }

typedef enum RxNote {
    RX_NOTE_REASON = 0,
    RX_NOTE_DETAIL = 1,
    RX_NOTE_HINT = 2,
} RxNote;

/* Returns whether to go on. */
typedef bool (*RxVisit)(RxCtx *document, void *argument);

/* Returns what one value becomes: a new value, the same one to leave it alone, or NULL after a failure. */
typedef RxValue *(*RxMapper)(RxCtx *ctx, RxValue *value, const void *argument);

/* ---- The host's table. Call it through the rx_ functions below, which document it. ---- */

struct RxHost {
    size_t size;

    void (*note)(RxCtx *ctx, RxNote note, const char *format, va_list arguments);
    bool (*failed)(RxCtx *ctx);
    const char *(*recover)(RxCtx *ctx);
    RxValue *(*fallback)(RxCtx *ctx);

    void *(*alloc)(RxCtx *ctx, size_t size);
    void (*defer)(RxCtx *ctx, void (*release)(void *), void *argument);
    size_t (*memory_used)(RxCtx *ctx);

    RxKind (*kind)(RxCtx *ctx, RxValue *value);
    RxText (*text)(RxCtx *ctx, RxValue *value);
    RxText (*json)(RxCtx *ctx, RxValue *value);
    bool (*is_true)(RxCtx *ctx, RxValue *value);
    bool (*to_integer)(RxCtx *ctx, RxValue *value, int64_t *ret_integer);
    bool (*to_double)(RxCtx *ctx, RxValue *value, double *ret_double);

    RxValue *(*new_null)(RxCtx *ctx);
    RxValue *(*new_boolean)(RxCtx *ctx, bool boolean);
    RxValue *(*new_integer)(RxCtx *ctx, int64_t integer);
    RxValue *(*new_double)(RxCtx *ctx, double number);
    RxValue *(*new_string)(RxCtx *ctx, RxText text);
    RxValue *(*new_json)(RxCtx *ctx, RxText json);
    RxValue *(*parse_json)(RxCtx *ctx, RxText json);
    RxValue *(*new_object)(RxCtx *ctx);
    RxValue *(*new_array)(RxCtx *ctx);
    RxValue *(*copy)(RxCtx *ctx, RxValue *value);
    void (*set_tag)(RxCtx *ctx, RxValue *value, void *tag);
    void *(*tag)(RxCtx *ctx, RxValue *value);

    size_t (*count)(RxCtx *ctx, RxValue *container);
    bool (*next)(RxCtx *ctx, RxValue *container, RxEntry *entry);
    bool (*remove_entry)(RxCtx *ctx, RxValue *container, RxEntry *entry);
    RxValue *(*get)(RxCtx *ctx, RxValue *object, RxText key);
    bool (*put)(RxCtx *ctx, RxValue *object, RxText key, RxValue *value);
    RxValue *(*remove)(RxCtx *ctx, RxValue *object, RxText key);
    RxValue *(*at)(RxCtx *ctx, RxValue *array, size_t index);
    bool (*set_at)(RxCtx *ctx, RxValue *container, size_t slot, RxValue *value);
    RxValue *(*remove_at)(RxCtx *ctx, RxValue *container, size_t slot);
    bool (*insert)(RxCtx *ctx, RxValue *array, size_t index, RxValue *value);
    bool (*append)(RxCtx *ctx, RxValue *array, RxValue *value);
    bool (*clear)(RxCtx *ctx, RxValue *container);

    RxValue *(*source)(RxCtx *ctx);
    bool (*set_source)(RxCtx *ctx, RxValue *object);
    RxValue *(*meta)(RxCtx *ctx, RxMeta meta);
    bool (*set_meta)(RxCtx *ctx, RxMeta meta, RxValue *value);
    RxOp (*op)(RxCtx *ctx);
    void (*set_op)(RxCtx *ctx, RxOp op);

    const RxPath *(*path)(RxCtx *ctx, RxText name, uint32_t flags);
    size_t (*find)(RxCtx *ctx, const RxPath *path, const RxMatch **ret_matches);
    bool (*replace_match)(RxCtx *ctx, const RxMatch *match, RxValue *value);
    bool (*remove_match)(RxCtx *ctx, const RxMatch *match);
    RxText (*match_name)(RxCtx *ctx, const RxMatch *match);
    bool (*assign)(RxCtx *ctx, const RxPath *path, const RxMatch *beside, RxValue *value, bool replace);
    RxRelation (*relation)(RxCtx *ctx, const RxPath *path, RxText name);

    void (*declare)(RxCtx *ctx, uint32_t traits);
    RxText (*key)(RxCtx *ctx, RxText name);
    RxValue *(*stored_script)(RxCtx *ctx, RxText id);
    RxValue *(*source_mappings)(RxCtx *ctx);
    bool (*each_document)(RxCtx *ctx, RxVisit visit, void *argument);
    bool (*written_earlier)(RxCtx *ctx, const RxPath *path);

    const RxTemplate *(*compile_template)(RxCtx *ctx, RxText text, uint32_t flags);
    RxText (*render)(RxCtx *ctx, const RxTemplate *compiled);

    const RxZone *(*zone)(RxCtx *ctx, RxText name);
    int32_t (*zone_offset)(RxCtx *ctx, const RxZone *zone, int64_t seconds, bool local);
    const RxDateFormat *(*date_format)(RxCtx *ctx, RxText pattern, RxText locale);
    bool (*date_parse)(RxCtx *ctx, const RxDateFormat *format, RxText text, const RxZone *zone,
                       RxTime *ret_time);
    RxText (*date_print)(RxCtx *ctx, const RxDateFormat *format, RxTime time, const RxZone *zone);

    const RxRegex *(*regex)(RxCtx *ctx, RxText pattern, uint32_t flags);
    size_t (*regex_groups)(RxCtx *ctx, const RxRegex *regex);
    size_t (*regex_group_number)(RxCtx *ctx, const RxRegex *regex, RxText name);
    bool (*regex_find)(RxCtx *ctx, const RxRegex *regex, RxText subject, size_t start, RxText *ret_groups,
                       size_t count);

    RxText (*change_case)(RxCtx *ctx, RxText text, RxCase to);
    RxText (*digest)(RxCtx *ctx, const char *algorithm, RxText data);
    RxText (*hmac)(RxCtx *ctx, const char *algorithm, RxText key, RxText data);

    const RxPath *const *(*paths)(RxCtx *ctx, RxValue *names, uint32_t flags, size_t *ret_count);
    RxValue *(*map_value)(RxCtx *ctx, RxValue *value, RxMapper mapper, const void *argument);
    RxResult (*map_field)(RxCtx *ctx, const RxPath *path, const RxPath *target, RxMapper mapper,
                          const void *argument);
    RxText (*join)(RxCtx *ctx, const RxText *parts, size_t count, RxText separator);
    RxText (*trim)(RxCtx *ctx, RxText text);
    RxText (*plain_number)(RxCtx *ctx, RxText text);

    RxText (*original)(RxCtx *ctx, RxMeta meta);
    RxText (*type)(RxCtx *ctx);
    RxText (*prefix_id)(RxCtx *ctx);
    void (*conceal)(RxCtx *ctx, RxText text);
    RxResult (*fill)(RxCtx *ctx, const RxPath *path, RxMapper make, const void *argument);
    RxValue *(*match_element)(RxCtx *ctx, const RxMatch *match);
    int (*source_version)(RxCtx *ctx, RxText index);
    bool (*is_metadata)(RxCtx *ctx, const RxPath *path);
    bool (*moved_earlier)(RxCtx *ctx, const RxPath *path);
    void (*field_and_target)(RxCtx *ctx, RxValue *parameters, const RxPath **ret_field,
                             const RxPath **ret_target);
    void (*require_mapping)(RxCtx *ctx, RxText field, RxText type);
    void (*suggest_mapping)(RxCtx *ctx, RxText field, RxText type);
    void (*carry_mappings)(RxCtx *ctx, const RxPath *from, RxText to);
    RxText (*hex)(RxCtx *ctx, RxText bytes);
};

/* ---- Failure ---- */

/* Records a failure, replacing any earlier one, and returns RX_FAILED. The reason reaches the report and the
 * journal, so it must hold no value from a document. The host adds the job, plugin and document. */
RX_PRINTF(2, 3) static inline RxResult rx_fail(RxCtx *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ctx->host->note(ctx, RX_NOTE_REASON, format, arguments);
    va_end(arguments);
    return RX_FAILED;
}

/* Adds words that may quote values. They go only where the document itself may. Returns RX_FAILED. */
RX_PRINTF(2, 3) static inline RxResult rx_detail(RxCtx *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ctx->host->note(ctx, RX_NOTE_DETAIL, format, arguments);
    va_end(arguments);
    return RX_FAILED;
}

/* Adds what the user should do about the failure, again with no value. Returns RX_FAILED. */
RX_PRINTF(2, 3) static inline RxResult rx_hint(RxCtx *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ctx->host->note(ctx, RX_NOTE_HINT, format, arguments);
    va_end(arguments);
    return RX_FAILED;
}

/* Whether a failure is on record. */
static inline bool rx_failed(RxCtx *ctx) {
    return ctx->host->failed(ctx);
}

/* Takes the failure off the record and returns its reason; NULL if there is none. Invalid JSON or UTF-8
 * from the plugin stays on record. */
static inline const char *rx_recover(RxCtx *ctx) {
    return ctx->host->recover(ctx);
}

/* Call this when one value cannot be transformed, after rx_fail. Under on_error {"default": VALUE} it
 * recovers and returns VALUE, to be used as that value's result. Otherwise NULL. See RX_TAKES_DEFAULT. */
static inline RxValue *rx_fallback(RxCtx *ctx) {
    return ctx->host->fallback(ctx);
}

/* ---- Memory ---- */

/* Zeroed, aligned for any type, and never NULL. */
static inline void *rx_alloc(RxCtx *ctx, size_t size) {
    return ctx->host->alloc(ctx, size);
}

/* Has `release` called when what is made now ends its life, latest first. */
static inline void rx_defer(RxCtx *ctx, void (*release)(void *), void *argument) {
    ctx->host->defer(ctx, release, argument);
}

/* Bytes taken so far for this document, by values and rx_alloc, for a plugin that sets itself a limit. */
static inline size_t rx_memory_used(RxCtx *ctx) {
    return ctx->host->memory_used(ctx);
}

/* ---- Reading values ---- */

static inline RxKind rx_kind(RxCtx *ctx, RxValue *value) {
    return ctx->host->kind(ctx, value);
}

/* A string's decoded text, a number's digits as they were written, "true" or "false". Otherwise absent. */
static inline RxText rx_text(RxCtx *ctx, RxValue *value) {
    return ctx->host->text(ctx, value);
}

/* Any value as JSON on one line. */
static inline RxText rx_json(RxCtx *ctx, RxValue *value) {
    return ctx->host->json(ctx, value);
}

/* Whether it is the boolean true. */
static inline bool rx_is_true(RxCtx *ctx, RxValue *value) {
    return ctx->host->is_true(ctx, value);
}

/* False, with no failure, unless it is a number with no fraction or exponent that fits. */
static inline bool rx_integer(RxCtx *ctx, RxValue *value, int64_t *ret_integer) {
    return ctx->host->to_integer(ctx, value, ret_integer);
}

/* The nearest double. False, with no failure, unless it is a number. */
static inline bool rx_double(RxCtx *ctx, RxValue *value, double *ret_double) {
    return ctx->host->to_double(ctx, value, ret_double);
}

/* ---- Making values ---- */

static inline RxValue *rx_new_null(RxCtx *ctx) {
    return ctx->host->new_null(ctx);
}

static inline RxValue *rx_new_boolean(RxCtx *ctx, bool boolean) {
    return ctx->host->new_boolean(ctx, boolean);
}

static inline RxValue *rx_new_integer(RxCtx *ctx, int64_t integer) {
    return ctx->host->new_integer(ctx, integer);
}

/* With the fewest digits that read back the same, and a fraction or exponent. Fails unless finite. */
static inline RxValue *rx_new_double(RxCtx *ctx, double number) {
    return ctx->host->new_double(ctx, number);
}

/* Text that is not UTF-8 rejects the document, whatever on_error says. */
static inline RxValue *rx_new_string(RxCtx *ctx, RxText text) {
    return ctx->host->new_string(ctx, text);
}

/* Any value from JSON text, which keeps its spelling: the way to write a number digit for digit. Text that
 * is not JSON rejects the document, whatever on_error says. */
static inline RxValue *rx_new_json(RxCtx *ctx, RxText json) {
    return ctx->host->new_json(ctx, json);
}

/* The same for text that comes from a document: if it is not JSON, that is an ordinary failure. */
static inline RxValue *rx_parse_json(RxCtx *ctx, RxText json) {
    return ctx->host->parse_json(ctx, json);
}

static inline RxValue *rx_new_object(RxCtx *ctx) {
    return ctx->host->new_object(ctx);
}

static inline RxValue *rx_new_array(RxCtx *ctx) {
    return ctx->host->new_array(ctx);
}

/* A deep copy that can be changed. */
static inline RxValue *rx_copy(RxCtx *ctx, RxValue *value) {
    return ctx->host->copy(ctx, value);
}

/* Hangs a pointer of the plugin's on a value until `transform` returns, as an interpreter does to remember
 * its own type for it. Read-only values take none. */
static inline void rx_set_tag(RxCtx *ctx, RxValue *value, void *tag) {
    ctx->host->set_tag(ctx, value, tag);
}

static inline void *rx_tag(RxCtx *ctx, RxValue *value) {
    return ctx->host->tag(ctx, value);
}

/* ---- Objects and arrays ---- */

/* Storing an object or array stores that very one, not a copy: until `transform` returns, a change shows
 * in every place that holds it. Only a read-only one is copied. One that ends up inside itself fails the
 * document. Reading from a value of the wrong kind finds nothing; writing to one is a failure. */

/* Members, repeated keys included, or elements. */
static inline size_t rx_count(RxCtx *ctx, RxValue *container) {
    return ctx->host->count(ctx, container);
}

/* Moves to the next member or element, in order; false at the end. The present entry may be replaced or
 * removed meanwhile: in an array, remove it with rx_remove_entry. New members come last. */
static inline bool rx_next(RxCtx *ctx, RxValue *container, RxEntry *entry) {
    return ctx->host->next(ctx, container, entry);
}

static inline bool rx_remove_entry(RxCtx *ctx, RxValue *container, RxEntry *entry) {
    return ctx->host->remove_entry(ctx, container, entry);
}

/* The member with exactly this key, in constant time; of repeated keys, the last. NULL if there is none. */
static inline RxValue *rx_get(RxCtx *ctx, RxValue *object, RxText key) {
    return ctx->host->get(ctx, object, key);
}

/* rx_text and rx_is_true of a member, such as a parameter. */
static inline RxText rx_get_text(RxCtx *ctx, RxValue *object, const char *key) {
    return rx_text(ctx, rx_get(ctx, object, rx_text_of(key)));
}

static inline bool rx_get_flag(RxCtx *ctx, RxValue *object, const char *key) {
    return rx_is_true(ctx, rx_get(ctx, object, rx_text_of(key)));
}

/* Replaces the member in its place, dropping any repeats, or adds it at the end. */
static inline bool rx_put(RxCtx *ctx, RxValue *object, RxText key, RxValue *value) {
    return ctx->host->put(ctx, object, key, value);
}

/* Removes the key with its repeats. Returns what rx_get would have. */
static inline RxValue *rx_remove(RxCtx *ctx, RxValue *object, RxText key) {
    return ctx->host->remove(ctx, object, key);
}

/* NULL past the end. */
static inline RxValue *rx_at(RxCtx *ctx, RxValue *array, size_t index) {
    return ctx->host->at(ctx, array, index);
}

/* Replaces an array's element, or the member in an object's slot (RxEntry, RxMatch). */
static inline bool rx_set_at(RxCtx *ctx, RxValue *container, size_t slot, RxValue *value) {
    return ctx->host->set_at(ctx, container, slot, value);
}

/* Removes the same and returns it. An array's later elements move up; an object's slots stay as they are. */
static inline RxValue *rx_remove_at(RxCtx *ctx, RxValue *container, size_t slot) {
    return ctx->host->remove_at(ctx, container, slot);
}

/* `index` may be the count. */
static inline bool rx_insert(RxCtx *ctx, RxValue *array, size_t index, RxValue *value) {
    return ctx->host->insert(ctx, array, index, value);
}

static inline bool rx_append(RxCtx *ctx, RxValue *array, RxValue *value) {
    return ctx->host->append(ctx, array, value);
}

static inline bool rx_clear(RxCtx *ctx, RxValue *container) {
    return ctx->host->clear(ctx, container);
}

/* ---- The document ---- */

/* Its _source, an object. */
static inline RxValue *rx_source(RxCtx *ctx) {
    return ctx->host->source(ctx);
}

static inline bool rx_set_source(RxCtx *ctx, RxValue *object) {
    return ctx->host->set_source(ctx, object);
}

/* A string, or for the version a number. NULL if the document has none. */
static inline RxValue *rx_meta(RxCtx *ctx, RxMeta meta) {
    return ctx->host->meta(ctx, meta);
}

/* Takes a string, or a number or boolean as its text; for the version, a whole number. A null value
 * (rx_new_null) clears it, which for the index is a failure. */
static inline bool rx_set_meta(RxCtx *ctx, RxMeta meta, RxValue *value) {
    return ctx->host->set_meta(ctx, meta, value);
}

/* The index, type, id, routing or parent as it was read, whatever transforms have done since. */
static inline RxText rx_original(RxCtx *ctx, RxMeta meta) {
    return ctx->host->original(ctx, meta);
}

/* The document's type; if a transform has cleared it, the one that was read; failing that, "_doc". */
static inline RxText rx_type(RxCtx *ctx) {
    return ctx->host->type(ctx);
}

/* Makes the id TYPE_ID, unless an earlier transform has, and returns it. Absent if there is no id. */
static inline RxText rx_prefix_id(RxCtx *ctx) {
    return ctx->host->prefix_id(ctx);
}

/* Names a value that the transform has hidden. If it still shows in the id, routing or index after the last
 * transform, the document is rejected. Values so short that they could show there by chance are ignored. */
static inline void rx_conceal(RxCtx *ctx, RxText text) {
    ctx->host->conceal(ctx, text);
}

static inline RxOp rx_op(RxCtx *ctx) {
    return ctx->host->op(ctx);
}

static inline void rx_set_op(RxCtx *ctx, RxOp op) {
    ctx->host->set_op(ctx, op);
}

/* ---- Paths ---- */

/* `flags` are RxPathFlag bits. */
static inline const RxPath *rx_path(RxCtx *ctx, RxText name, uint32_t flags) {
    return ctx->host->path(ctx, name, flags);
}

static inline bool rx_is_metadata(RxCtx *ctx, const RxPath *path) {
    return ctx->host->is_metadata(ctx, path);
}

/* Returns how many places the path finds in the document. Changing one leaves the other matches valid. */
static inline size_t rx_find(RxCtx *ctx, const RxPath *path, const RxMatch **ret_matches) {
    return ctx->host->find(ctx, path, ret_matches);
}

static inline bool rx_replace_match(RxCtx *ctx, const RxMatch *match, RxValue *value) {
    return ctx->host->replace_match(ctx, match, value);
}

static inline bool rx_remove_match(RxCtx *ctx, const RxMatch *match) {
    return ctx->host->remove_match(ctx, match);
}

/* The match's full dotted name. Where a wildcard found it, that is document content. */
static inline RxText rx_match_name(RxCtx *ctx, const RxMatch *match) {
    return ctx->host->match_name(ctx, match);
}

/* Writes the value at a path without wildcards, making the objects on the way. A field there that is not
 * null is a failure unless `replace`. With `beside`, the path is followed through the same array elements
 * as that match, so items.price can become items.cost in each item; other arrays get it in every element. */
static inline bool rx_assign(RxCtx *ctx, const RxPath *path, const RxMatch *beside, RxValue *value,
                             bool replace) {
    return ctx->host->assign(ctx, path, beside, value, replace);
}

/* As rx_assign, but only where the field is missing or null. `make` is called, with no value, for each. */
static inline RxResult rx_fill(RxCtx *ctx, const RxPath *path, RxMapper make, const void *argument) {
    return ctx->host->fill(ctx, path, make, argument);
}

/* The innermost array element that the match lies in; NULL if there is no array on the way to it. */
static inline RxValue *rx_match_element(RxCtx *ctx, const RxMatch *match) {
    return ctx->host->match_element(ctx, match);
}

static inline RxRelation rx_relation(RxCtx *ctx, const RxPath *path, RxText name) {
    return ctx->host->relation(ctx, path, name);
}

/* ---- Only during `prepare` ---- */

/* Adds RxTrait bits. */
static inline void rx_declare(RxCtx *ctx, uint32_t traits) {
    ctx->host->declare(ctx, traits);
}

/* The bytes of a secret in the configuration's `keys`. */
static inline RxText rx_key(RxCtx *ctx, RxText name) {
    return ctx->host->key(ctx, name);
}

/* The `script` object, with its `lang` and `source`, of a script stored in the cluster. */
static inline RxValue *rx_stored_script(RxCtx *ctx, RxText id) {
    return ctx->host->stored_script(ctx, id);
}

/* {INDEX: mappings} as the source returns them, type wrappers included. NULL, with no failure, for a file. */
static inline RxValue *rx_source_mappings(RxCtx *ctx) {
    return ctx->host->source_mappings(ctx);
}

/* The major version of Elasticsearch that created a source index (7 for OpenSearch); 0 if it is unknown. */
static inline int rx_source_version(RxCtx *ctx, RxText index) {
    return ctx->host->source_version(ctx, index);
}

/* Shows `visit` a file's documents as they were read, each through a ctx of its own as in `transform`;
 * edits are discarded. To keep something, `visit` uses the ctx of `prepare`. Returns false, with no failure,
 * if the source is a cluster. */
static inline bool rx_each_document(RxCtx *ctx, RxVisit visit, void *argument) {
    return ctx->host->each_document(ctx, visit, argument);
}

/* Whether an earlier transform names, with RX_PATH_WRITE, a field that this path may find. */
static inline bool rx_written_earlier(RxCtx *ctx, const RxPath *path) {
    return ctx->host->written_earlier(ctx, path);
}

/* The same for RX_PATH_MOVE. */
static inline bool rx_moved_earlier(RxCtx *ctx, const RxPath *path) {
    return ctx->host->moved_earlier(ctx, path);
}

/* Has the job refuse a destination index that does not map this field with this type, such as "join". */
static inline void rx_require_mapping(RxCtx *ctx, RxText field, RxText type) {
    ctx->host->require_mapping(ctx, field, type);
}

/* The type for a field that the plugin makes, where the destination would otherwise guess one. Compiling a
 * path to that field with RX_PATH_WRITE or RX_PATH_MOVE withdraws the suggestion, so do that first. */
static inline void rx_suggest_mapping(RxCtx *ctx, RxText field, RxText type) {
    ctx->host->suggest_mapping(ctx, field, type);
}

/* Renews earlier transforms' suggestions for what `from` finds, when the plugin moves or copies those values
 * unchanged to the field `to` or, if that is absent, leaves them where they are. Since ABI 1.1. */
static inline void rx_carry_mappings(RxCtx *ctx, const RxPath *from, RxText to) {
    ctx->host->carry_mappings(ctx, from, to);
}

/* ---- Templates ---- */

/* `flags` are RxTemplateFlag bits. */
static inline const RxTemplate *rx_template(RxCtx *ctx, RxText text, uint32_t flags) {
    return ctx->host->compile_template(ctx, text, flags);
}

/* Fills it in from the document. A field that is missing, null or not one scalar is a failure. */
static inline RxText rx_render(RxCtx *ctx, const RxTemplate *compiled) {
    return ctx->host->render(ctx, compiled);
}

/* ---- Dates ---- */

/* By name (Europe/Paris, UTC) or offset (+02:00). */
static inline const RxZone *rx_zone(RxCtx *ctx, RxText name) {
    return ctx->host->zone(ctx, name);
}

/* The zone's offset at an instant or, with `local`, at a wall-clock time counted as if it were UTC. */
static inline int32_t rx_zone_offset(RxCtx *ctx, const RxZone *zone, int64_t seconds, bool local) {
    return ctx->host->zone_offset(ctx, zone, seconds, local);
}

/* A java.time pattern (dd/MM/yyyy), ISO8601, UNIX, UNIX_MS or a mapping's named format; "||" separates
 * alternatives. An absent locale means English. */
static inline const RxDateFormat *rx_date_format(RxCtx *ctx, RxText pattern, RxText locale) {
    return ctx->host->date_format(ctx, pattern, locale);
}

/* False, with no failure, unless the whole text fits. `zone`, or UTC if NULL, serves a text that names none.
 * A format that cannot give a date, such as one with no year, is a failure for any text. */
static inline bool rx_date_parse(RxCtx *ctx, const RxDateFormat *format, RxText text, const RxZone *zone,
                                 RxTime *ret_time) {
    return ctx->host->date_parse(ctx, format, text, zone, ret_time);
}

/* As seen in `zone`, or at the time's own offset if that is NULL. */
static inline RxText rx_date_print(RxCtx *ctx, const RxDateFormat *format, RxTime time, const RxZone *zone) {
    return ctx->host->date_print(ctx, format, time, zone);
}

/* ---- Regular expressions ---- */

/* Perl syntax. `flags` are RxRegexFlag bits. */
static inline const RxRegex *rx_regex(RxCtx *ctx, RxText pattern, uint32_t flags) {
    return ctx->host->regex(ctx, pattern, flags);
}

/* How many groups it has, not counting the whole match. */
static inline size_t rx_regex_groups(RxCtx *ctx, const RxRegex *regex) {
    return ctx->host->regex_groups(ctx, regex);
}

/* A named group's number, or 0. */
static inline size_t rx_regex_group_number(RxCtx *ctx, const RxRegex *regex, RxText name) {
    return ctx->host->regex_group_number(ctx, regex, name);
}

/* Searches from byte `start`. On a match it fills up to `count` groups with parts of the subject, the whole
 * match first, absent for a group that took no part. A search that takes too long is a failure. */
static inline bool rx_regex_find(RxCtx *ctx, const RxRegex *regex, RxText subject, size_t start,
                                 RxText *ret_groups, size_t count) {
    return ctx->host->regex_find(ctx, regex, subject, start, ret_groups, count);
}

/* ---- Letter case and digests ---- */

/* By Unicode's rules, in no particular language. */
static inline RxText rx_change_case(RxCtx *ctx, RxText text, RxCase to) {
    return ctx->host->change_case(ctx, text, to);
}

/* Raw bytes. `algorithm` is "md5", "sha1", "sha256" or "sha512". */
static inline RxText rx_digest(RxCtx *ctx, const char *algorithm, RxText data) {
    return ctx->host->digest(ctx, algorithm, data);
}

static inline RxText rx_hmac(RxCtx *ctx, const char *algorithm, RxText key, RxText data) {
    return ctx->host->hmac(ctx, algorithm, key, data);
}

/* Two lower-case digits for each byte. Since ABI 1.1. */
static inline RxText rx_hex(RxCtx *ctx, RxText bytes) {
    return ctx->host->hex(ctx, bytes);
}

/* ---- Changing a field's values one by one ---- */

/* Compiles a parameter that is one name or a list of them. An empty list is a failure. */
static inline const RxPath *const *rx_paths(RxCtx *ctx, RxValue *names, uint32_t flags, size_t *ret_count) {
    return ctx->host->paths(ctx, names, flags, ret_count);
}

/* Compiles the parameters "field", "target_field" and "ignore_missing" for rx_map_field. */
static inline void rx_field_and_target(RxCtx *ctx, RxValue *parameters, const RxPath **ret_field,
                                       const RxPath **ret_target) {
    ctx->host->field_and_target(ctx, parameters, ret_field, ret_target);
}

/* Applies `mapper` to a value or, for an array, to its elements at any depth, giving a new array if any
 * changed. Nulls stay. Where `mapper` fails, the result is rx_fallback's. */
static inline RxValue *rx_map_value(RxCtx *ctx, RxValue *value, RxMapper mapper, const void *argument) {
    return ctx->host->map_value(ctx, value, mapper, argument);
}

/* Does that for all that `path` finds, in place or, with a `target`, into that new field. */
static inline RxResult rx_map_field(RxCtx *ctx, const RxPath *path, const RxPath *target, RxMapper mapper,
                                    const void *argument) {
    return ctx->host->map_field(ctx, path, target, mapper, argument);
}

/* ---- Text ---- */

/* The parts in a row, with `separator` (which may be absent) between them. Absent if any part is. */
static inline RxText rx_join(RxCtx *ctx, const RxText *parts, size_t count, RxText separator) {
    return ctx->host->join(ctx, parts, count, separator);
}

/* Without the white space at both ends, no-break spaces included. */
static inline RxText rx_trim(RxCtx *ctx, RxText text) {
    return ctx->host->trim(ctx, text);
}

/* A decimal number in the one spelling that equal numbers share, with no rounding: "+01.50e1" gives "15".
 * Absent, with no failure, for other text and for an exponent beyond 400. */
static inline RxText rx_plain_number(RxCtx *ctx, RxText text) {
    return ctx->host->plain_number(ctx, text);
}

#ifdef __cplusplus
}
#endif

#endif
