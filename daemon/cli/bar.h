/* A job's progress on standard error: a bar on a terminal, and a line now and then elsewhere. */
#pragma once

#include "base/json.h"

typedef struct Bar {
    bool drawn;
    int64_t printed_ms;
} Bar;

/* `status` is a live report. */
void bar_update(Bar *bar, const json_t *status);
void bar_done(Bar *bar);

/* Appends the speed, the time left, the lag and what holds the job back, as far as they are known. */
void bar_describe_pace(Buffer *text, const json_t *status);

/* From 0 to 100, or -1 where the end is unknown. */
int bar_percent(const json_t *status);
