#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#define MEMORY_LEVEL 8

bool gzip_append(Buffer *buffer, Slice bytes, int level) {
    z_stream stream = {.next_in = (const Bytef *)bytes.data, .avail_in = (uInt)bytes.size};
    if (bytes.size > INT32_MAX ||
        deflateInit2(&stream, level, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, bytes.size);
    stream.next_out = (Bytef *)buffer_reserve(buffer, stream.avail_out);
    bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    buffer->size += whole ? stream.total_out : 0;
    deflateEnd(&stream);
    return whole;
}
