/* The inner loops of all distances and bounds. They use integers alone, and so are exact. */
#pragma once

#include <stdint.h>

#include "base/simd.h"

/* The L1 distance between up to 65,536 values. */
SIMD_KERNEL(uint32_t, l1_distance, (const uint16_t *a, const uint16_t *b, int count));

/*
 * The sketch kernels give a weighted sum, over groups of 8 bytes, of the L1 distance in each group,
 * less `slack`. Weights must keep the sum below 2^31.
 */
typedef struct SketchProbe {
    const uint8_t *code;
    const uint64_t *weights; /* for each group, below 2^32 */
    int groups;
    int32_t slack;
} SketchProbe;

/* Kernels read whole vectors, of at most this many groups. */
#define SKETCH_STRIDE 8

/*
 * For `rows` codes stored as one column for each group. May read and write as if `rows` were
 * rounded up to SKETCH_STRIDE.
 */
SIMD_KERNEL(void, sketch_bound_columns,
            (const SketchProbe *probe, const uint8_t *columns, int rows, int32_t *bounds));

/* For one code, whose count of groups must be a multiple of SKETCH_STRIDE. */
SIMD_KERNEL(int32_t, sketch_bound, (const SketchProbe *probe, const uint8_t *code));

/* Lists the places of the bounds that are at most `limit`. The count is a multiple of 16. */
SIMD_KERNEL(int, bounds_within, (const int32_t *bounds, int count, int32_t limit, int32_t *places));
