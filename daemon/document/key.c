#include "document/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

DocumentKey key_of_address(const Address *address) {
    const Slice context[] = {address->index, address->type, address->routing};
    uint64_t seed = 0;
    for (size_t i = 0; i < sizeof context / sizeof context[0]; i++)
        seed = XXH3_64bits_withSeed(context[i].data, context[i].size, seed + i);
    XXH128_hash_t hash = XXH3_128bits_withSeed(address->id.data, address->id.size, seed);
    return (DocumentKey){hash.low64, hash.high64};
}
