/* What the parts of the mask transform share. */
#pragma once

#include <reindexd/plugin.h>

typedef struct Mask Mask;

/* Gives what a string, number or boolean becomes; `value` itself to let it pass, or NULL after a failure. */
typedef RxValue *Method(RxCtx *ctx, const Mask *mask, RxValue *value, RxText text);

typedef struct Detector Detector;

struct Mask {
    RxValue *names; /* of the fields: a string or a list */
    const RxPath *const *fields;
    size_t field_count;
    const RxPath *const *allowed;
    size_t allowed_count;
    const RxPath *parent; /* _parent, if it goes with a masked _id or _routing */
    bool check_address;

    Method *method; /* NULL for remove */
    RxValue *replacement;
    size_t kept;
    RxText key;

    Detector *detectors;
    size_t detector_count;

    const RxDateFormat *date_input;
    const RxDateFormat *date_output;
    int64_t grid; /* in millionths of a degree */
};

/* Each of these reads its parameters and sets the method. */
void methods_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask);
void scrub_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask);
void generalize_prepare(RxCtx *ctx, RxValue *parameters, Mask *mask);

/* Fails if one of the fields to hide or to allow would never be found. */
void coverage_check(RxCtx *ctx, const Mask *mask, RxValue *allow);

static inline RxText name_at(RxCtx *ctx, RxValue *names, size_t i) {
    return rx_text(ctx, rx_kind(ctx, names) == RX_ARRAY ? rx_at(ctx, names, i) : names);
}
