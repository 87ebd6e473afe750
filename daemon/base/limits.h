/* The sizes past which input is refused. Each lies above what a cluster accepts by default. */
#pragma once

#include "base/macro.h"

#define LIMIT_JOB_SIZE (16 * MIB)
#define LIMIT_DOCUMENT_SIZE (256 * MIB)
#define LIMIT_NESTING 2000
