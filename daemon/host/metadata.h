/* The names of a document's metadata, and what it takes to change each. */
#pragma once

#include "host/context.h"

/* A trait of the host's own: a step that writes _routing or _parent by a path must see deletes too. */
#define TRAIT_CHANGES_ROUTE (UINT32_C(1) << 31)

bool metadata_by_name(Slice name, RxMeta *ret_meta);

/* Adds the traits for writing it to those of the step in preparation. */
void metadata_declare(Context *context, RxMeta meta);
