/* A compiled date format, as the reader and the writer see it. */
#pragma once

#include "base/macro.h"
#include "host/zone.h"

/* As far as milliseconds reach in 64 bits. */
#define DATE_SECONDS_MAX (INT64_MAX / 1000 - 1)

#define DATE_NAME_SIZE_MAX 96 /* of a month, a weekday or a region */

typedef enum DateField {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_WEEKDAY,
    FIELD_WEEK_YEAR,
    FIELD_WEEK,
    FIELD_QUARTER,
    FIELD_HALF_DAY, /* 1 before noon, 2 after */
    FIELD_HOUR,
    FIELD_HOUR_1_TO_24,
    FIELD_HOUR_0_TO_11,
    FIELD_HOUR_1_TO_12,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANO,
    FIELD_COUNT,
} DateField;

typedef enum DateTokenKind {
    TOKEN_TEXT,
    TOKEN_NUMBER,
    TOKEN_SHORT_YEAR,
    TOKEN_FRACTION,
    TOKEN_NAME,
    TOKEN_OFFSET,
    TOKEN_ZONE,
    TOKEN_OPTIONAL,
} DateTokenKind;

typedef struct DateName {
    Slice text;
    int value;
} DateName;

typedef struct DateToken {
    DateTokenKind kind;
    DateField field;
    int width;    /* how often the letter stood; for an optional section, how many tokens it spans */
    int widest;   /* digits */
    int reserved; /* digits that the numbers right after this one need */
    bool zulu;    /* an offset of zero is written as Z */
    Slice text;
    const DateName *names; /* all spellings that are read; the first with a value is the one written */
    size_t name_count;
} DateToken;

typedef enum DateStyle {
    STYLE_PATTERN,
    STYLE_ISO,
    STYLE_EPOCH_SECONDS,
    STYLE_EPOCH_MILLIS,
    STYLE_EVIDENT_MILLIS,
} DateStyle;

struct RxDateFormat {
    DateStyle style;
    DateToken *tokens;
    size_t count;
    size_t longest;         /* text that it can write */
    const char *unreadable; /* why, or NULL */
    const char *unwritable;
    const RxDateFormat *alternative;
};

/* Fills a TOKEN_NAME with a locale's months, weekdays or half days. False for an unknown locale. */
bool date_names_load(RxCtx *ctx, DateToken *token, RxText locale);

const RxDateFormat *date_format_compile(RxCtx *ctx, RxText pattern, RxText locale);

/* Strict: the whole text must fit this one alternative and name a real day. */
bool date_parse(const RxDateFormat *format, RxText text, RxZone zone, RxTime *ret_time);

/* `text` has room for format->longest bytes and a NUL. Returns the length. */
size_t date_print(const RxDateFormat *format, RxTime time, RxZone zone, char *text);
