/*
 * Products with a matrix of small integers. They are exact, so that what a learned table makes of a
 * shape is the same on every CPU, which a BLAS does not promise.
 */
#pragma once

#include <stdint.h>

#include "base/simd.h"

#define WEIGHTS_BLOCK 16

/* `inputs` is even, and `outputs` is a multiple of WEIGHTS_BLOCK. */
typedef struct Weights {
    int inputs, outputs;
    const int8_t *packed;
} Weights;

/* Where a weight is packed: blocks of outputs, and in each, pairs of inputs side by side. */
static inline int weight_place(int inputs, int input, int output)
{
    return (output / WEIGHTS_BLOCK * inputs + input / 2 * 2) * WEIGHTS_BLOCK +
           output % WEIGHTS_BLOCK * 2 + input % 2;
}

/* Gives `count` rows of outputs. The caller makes sure that they fit. */
SIMD_KERNEL(void, multiply, (const int16_t *rows, int count, Weights weights, int32_t *products));
