/* A folder that lasts for one test, and is its working directory. */
#pragma once

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/memory.h"

#define assert_holds(text, part)                                                                             \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            fail_msg("\"%s\" does not hold \"%s\"", text, part);                                             \
    } while (0)

static inline int scratch_enter(void **state) {
    char path[] = P_tmpdir "/reindexd-test-XXXXXX";
    *state = mkdtemp(path) ? realpath(path, NULL) : NULL;
    return *state ? chdir(path) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int scratch_leave(void **state) {
    _cleanup_free_ char *path = *state;
    return chdir("/") < 0 ? -1 : nftw(path, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
}

#define scratch_test(function) cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)

static inline void scratch_write(const char *path, const char *text) {
    Error error;
    assert_int_equal(file_replace(path, slice_of(text), 0600, &error), 0);
}
