/* Base64, and the String methods that use it. */
#include <openssl/evp.h>

#include "library/library.h"

/* The value of an encoder or a decoder. */
enum {
    URL_SAFE = 1,
    UNPADDED = 2
};

RxText bytes_of_array(Runtime *rt, Value array) {
    const List *list = array.object;
    char *bytes = allocate(rt, list->count);

    for (uint32_t i = 0; i < list->count; i++)
        bytes[i] = (char)list->items[i].whole;
    return rx_text_at(bytes, list->count);
}

static Value encode(Runtime *rt, RxText bytes, int64_t style) {
    char *text = allocate(rt, bytes.size / 3 * 4 + 5);
    size_t length =
        (size_t)EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.data, (int)bytes.size);

    while ((style & UNPADDED) && length > 0 && text[length - 1] == '=')
        length--;
    for (size_t i = 0; (style & URL_SAFE) && i < length; i++)
        if (text[i] == '+' || text[i] == '/')
            text[i] = text[i] == '+' ? '-' : '_';
    return string_value(text, length);
}

/* Java takes a text with its full padding or none, and no blanks. */
static RxText decode(Runtime *rt, Value text, int64_t style) {
    const char *symbols = style & URL_SAFE ? "-_" : "+/";
    char *padded = memset(allocate(rt, text.length + 4), 'A', text.length + 4);
    uint32_t length = text.length;

    while (length > 0 && text.length - length < 2 && text.text[length - 1] == '=')
        length--;
    for (uint32_t i = 0; i < length; i++) {
        char c = text.text[i];
        if (!is_letter(c) && !is_digit(c) && c != symbols[0] && c != symbols[1])
            throw_error(rt, T_ARGUMENT_ERROR, "Illegal base64 character %s%x", c < 0 ? "-" : "",
                        c < 0 ? -c : c);
        padded[i] = (char)(c == '-' ? '+' : c == '_' ? '/' : c);
    }
    if (length % 4 == 1 || (length < text.length && text.length % 4 != 0))
        throw_error(rt, T_ARGUMENT_ERROR, "Input byte array has wrong 4-byte ending unit");

    char *bytes = allocate(rt, length + 4);
    EVP_DecodeBlock((unsigned char *)bytes, (unsigned char *)padded, (int)(length + 3) / 4 * 4);
    return rx_text_at(bytes, (size_t)length * 3 / 4);
}

Value base64_of_bytes(Runtime *rt, Value array) {
    return encode(rt, bytes_of_array(rt, array), 0);
}

static Value encode_string(const Call *call) {
    return encode(call->rt, string_encode(call->rt, call->self), 0);
}

static Value decode_string(const Call *call) {
    return string_decode(call->rt, decode(call->rt, call->self, 0));
}

static Value encode_array(const Call *call) {
    return encode(call->rt, bytes_of_array(call->rt, call->args[0]), call->self.whole);
}

static Value decode_array(const Call *call) {
    RxText bytes = decode(call->rt, call->args[0], call->self.whole);
    Value array = array_new(call->rt, call->result, (int64_t)bytes.size);

    for (size_t i = 0; i < bytes.size; i++)
        ((List *)array.object)->items[i] =
            number_convert(call->rt, int_value((uint8_t)bytes.data[i]), T_BYTE);
    return array;
}

static Value without_padding(const Call *call) {
    return whole_value(T_BASE64_ENCODER, call->self.whole | UNPADDED);
}

static const Member STRING[] = {
    {"String decodeBase64()", decode_string, 0},
    {"String encodeBase64()", encode_string, 0},
    {0},
};

static const Member BASE64[] = {
    {"static Base64.Decoder getDecoder()", return_variant, 0},
    {"static Base64.Encoder getEncoder()", return_variant, 0},
    {"static Base64.Decoder getUrlDecoder()", return_variant, URL_SAFE},
    {"static Base64.Encoder getUrlEncoder()", return_variant, URL_SAFE},
    {0},
};

static const Member ENCODER[] = {
    {"String encodeToString(byte[])", encode_array, 0},
    {"self withoutPadding()", without_padding, 0},
    {0},
};

static const Member DECODER[] = {{"byte[] decode(String)", decode_array, 0}, {0}};

const Class BASE64_CLASSES[] = {
    {T_STRING, T_STRING, STRING, NULL},
    {T_BASE64, T_BASE64, BASE64, NULL},
    {T_BASE64_ENCODER, T_BASE64_ENCODER, ENCODER, NULL},
    {T_BASE64_DECODER, T_BASE64_DECODER, DECODER, NULL},
    {0},
};
