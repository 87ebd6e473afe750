/* UUID, whose object is its text. */
#include "library/library.h"

enum {
    UUID_BYTES = 16,
    UUID_LENGTH = 36
};

static Value uuid_new(Runtime *rt, uint8_t bytes[UUID_BYTES], unsigned version) {
    Builder text = {0};

    bytes[6] = (uint8_t)((bytes[6] & 0x0F) | version << 4);
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    for (int i = 0; i < UUID_BYTES; i++)
        builder_printf(rt, &text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
    return object_value(T_UUID, text.text);
}

static Value random_uuid(const Call *call) {
    uint8_t bytes[UUID_BYTES];

    random_bytes(call->rt, bytes, sizeof(bytes));
    return uuid_new(call->rt, bytes, 4);
}

static Value name_uuid(const Call *call) {
    RxText digest = rx_digest(call->rt->host, "md5", bytes_of_array(call->rt, call->args[0]));

    check_host(call->rt);
    return uuid_new(call->rt, (uint8_t *)copy_bytes(call->rt, digest.data, UUID_BYTES), 3);
}

static Value uuid_to_string(Runtime *rt, Value uuid) {
    (void)rt;
    return string_value(uuid.text, UUID_LENGTH);
}

static bool uuid_equals(Runtime *rt, Value a, Value b) {
    return string_equals(uuid_to_string(rt, a), uuid_to_string(rt, b));
}

static const Member UUID[] = {
    {"static UUID nameUUIDFromBytes(byte[])", name_uuid, 0},
    {"varying static UUID randomUUID()", random_uuid, 0},
    {0},
};

static const Behaviour BEHAVIOUR = {.equals = uuid_equals, .to_string = uuid_to_string};

const Class UUID_CLASSES[] = {{T_UUID, T_UUID, UUID, &BEHAVIOUR}, {0}};
