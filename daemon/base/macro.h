/* Attributes and small macros that every layer uses. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define _cleanup_(function) __attribute__((cleanup(function)))
#define _printf_(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

#define ELEMENTSOF(array) (sizeof(array) / sizeof((array)[0]))

/* A macro's value as a string literal. */
#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* Moves a pointer out of a variable that has a cleanup attribute. */
#define TAKE_PTR(pointer)                                                                                    \
    __extension__({                                                                                          \
        __typeof__(pointer) taken_ = (pointer);                                                              \
        (pointer) = NULL;                                                                                    \
        taken_;                                                                                              \
    })

/* Defines DESTRUCTORp for use as _cleanup_(DESTRUCTORp). The destructor accepts NULL. */
#define DEFINE_CLEANUP(Type, destructor)                                                                     \
    static inline void destructor##p(Type **pointer) {                                                       \
        destructor(*pointer);                                                                                \
    }

#define CLAMP(value, low, high) MIN(MAX(value, low), high)
