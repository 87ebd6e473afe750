/* A document before and after its transforms, field by field and with its digits intact. */
#pragma once

#include "base/slice.h"

/* Both are JSON text. Without `before`, it lists the fields of `after`. */
void diff_print(Slice before, Slice after);
