/* The interface between extraction and the descriptor kinds. */
#pragma once

#include "geometry/soup.h"
#include "value/kind.h"

/* A posed model or part, and the kinds computed for it so far. */
typedef struct Subject {
    const Soup *soup;
    float *vectors[KIND_COUNT];
} Subject;

/* A kind's vector, computed on first use. The subject owns it. */
const float *subject_vector(Subject *subject, KindId kind);

void subject_free(Subject *subject);

/* Each kind writes non-negative numbers at any scale: extraction divides them by their sum. */
#define KIND(name, dimensions) void describe_##name(Subject *subject, float *vector);
#include "value/kinds.def"
#undef KIND

/* Scales non-negative numbers to add up to `total`, unless they are all zero. */
void scale_to_sum(float *vector, int count, double total);
