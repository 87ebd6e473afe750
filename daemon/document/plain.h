/* Skipping the bytes of a string that stand for themselves, which is where most of a document lies. Both
 * functions return the first quote, backslash, control character or byte past ASCII, or else the end. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline const char *plain_skip_portable(const char *at, const char *end) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        /* A borrow can only mark bytes after a true find, so the first mark is exact. */
        uint64_t marks =
            (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ') | word) &
            ones * 0x80;
        if (marks)
            return at + __builtin_ctzll(marks) / 8;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

#ifdef __x86_64__
#include <immintrin.h>

#define _avx2_ __attribute__((target("avx2,bmi")))

_avx2_ static inline const char *plain_skip_avx2(const char *at, const char *end) {
    for (; end - at >= 32; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
        __m256i syntax = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                                         _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
        /* The comparison is signed, so it also catches bytes past ASCII. */
        __m256i unusual = _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
        uint32_t marks = (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(syntax, unusual));
        if (marks)
            return at + _tzcnt_u32(marks);
    }
    return plain_skip_portable(at, end);
}
#endif
