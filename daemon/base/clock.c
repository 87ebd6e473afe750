#include "base/clock.h"

#include <stdio.h>

const char *clock_text(int64_t epoch_ms, char text[static CLOCK_TEXT_SIZE]) {
    struct tm parts;
    gmtime_r(&(time_t){epoch_ms / 1000}, &parts);
    size_t size = strftime(text, CLOCK_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(text + size, CLOCK_TEXT_SIZE - size, ".%03dZ", (int)(epoch_ms % 1000));
    return text;
}
