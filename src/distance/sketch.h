/*
 * Short codes that bound a distance from below.
 *
 * Summing dimensions within one component can only shrink an L1 distance, since |sum(a) - sum(b)|
 * <= sum |a - b|, and so can clamping the sums to a range. Both hold under any weights. Cutting a
 * sum down to a byte can add to it, by an amount that the query alone limits: that is the probe's
 * slack.
 */
#pragma once

#include "distance/calibration.h"
#include "distance/kernels.h"
#include "distance/metric.h"

/* Every bound is below this. */
#define SKETCH_BOUND_LIMIT (INT32_MAX - 1)

/* The length of a code. Fine codes are padded as sketch_bound() needs. */
int sketch_bytes(const Layout *layout, SketchLevel level);

void sketch_encode(const Layout *layout, SketchLevel level, const uint16_t *values, uint8_t *code);

/* What a bound of 1 is worth under this metric: bound * unit is always less than the distance. */
double sketch_unit(const Metric *metric);

/* The bytes of 8-aligned storage that a probe points into. */
size_t sketch_probe_space(const Layout *layout, SketchLevel level);

SketchProbe sketch_probe(const Metric *metric, SketchLevel level, const uint16_t *values,
                         void *space);

/* Changes whenever the meaning of this layout's codes does. */
uint32_t sketch_fingerprint(const Layout *layout);
