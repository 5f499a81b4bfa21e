/*
 * The last step of a learned kind: a linear map from its many raw measurements to the few numbers
 * that best tell classes apart. "make projections" learns these from generated shapes.
 */
#pragma once

#include "base/product.h"
#include "descriptor/describe.h"

/* Raw measurements are scaled to a root mean square of this, and means are stored in sixteenths. */
#define RAW_SCALE 256
#define RAW_MEAN_UNIT 16

/* A table in a file: the packed weights, then a gain for each output and a mean for each input. */
typedef struct Projection {
    Weights weights;
    const uint8_t *gains;
    const int8_t *means;
} Projection;

#define PROJECTION_SIZE(inputs, outputs) ((inputs) * (outputs) + (outputs) + (inputs))

static inline Projection projection_at(const uint8_t *table, int inputs, int outputs)
{
    const uint8_t *gains = table + inputs * outputs;

    return (Projection){
        {inputs, outputs, (const int8_t *)table}, gains, (const int8_t *)gains + outputs};
}

void project(const uint8_t *table, const float *raw, int inputs, float *vector, int outputs);

#define RAW_vlad 6144
#define RAW_pan 1536
#define RAW_pair 1512
#define MAX_RAW RAW_vlad

/* The raw measurements, at any scale. */
void measure_vlad(Subject *subject, float *raw);
void measure_pan(Subject *subject, float *raw);
void measure_pair(Subject *subject, float *raw);
