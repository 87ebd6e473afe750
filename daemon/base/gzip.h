/* Compressing in one go. */
#pragma once

#include "base/buffer.h"

/* zlib's window size, plus what selects the gzip wrapper. */
#define GZIP_WINDOW_BITS (15 + 16)

/* Appends `bytes` as one gzip member. False if there are too many of them, or there is too little memory. */
bool gzip_append(Buffer *buffer, Slice bytes, int level);
