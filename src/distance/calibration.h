/* Constants of each kind, measured on the project's generated shapes by "make calibration". */
#pragma once

#include "value/recipe.h"

/* Pools come in groups that share a step, because one instruction sums 8 byte differences. */
#define POOL_GROUP 8

typedef enum SketchLevel {
    SKETCH_COARSE,
    SKETCH_FINE,
    SKETCH_LEVELS
} SketchLevel;

/* Gathers dimensions that rise and fall together. A pool's byte is (sum - floor) / step. */
typedef struct Pooling {
    int groups;             /* 0 if this level has no code for the component */
    const uint8_t *pool_of; /* for each dimension */
    const int32_t *floors;  /* for each pool */
    const uint16_t *steps;  /* for each group */
} Pooling;

typedef struct Calibration {
    double norm; /* the mean L1 distance between shapes of different classes */
    Pooling poolings[SKETCH_LEVELS];
} Calibration;

/* For the whole model, then for a part. */
extern const Calibration calibrations[KIND_COUNT][2];

static inline const Calibration *calibration_of(KindId kind, int part)
{
    return &calibrations[kind][part > 0];
}
