#include "descriptor/describe.h"

#include <stdlib.h>

#include "base/memory.h"

static void (*const describers[KIND_COUNT])(Subject *subject, float *vector) = {
#define KIND(name, ...) describe_##name,
#include "value/kinds.def"
#undef KIND
};

const float *subject_vector(Subject *subject, KindId kind)
{
    if (subject->vectors[kind] == NULL) {
        subject->vectors[kind] = memory_resize(NULL, (size_t)kinds[kind].dimensions, sizeof(float));
        describers[kind](subject, subject->vectors[kind]);
    }
    return subject->vectors[kind];
}

void subject_free(Subject *subject)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        free(subject->vectors[kind]);
}

void scale_to_sum(float *vector, int count, double total)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += fabsf(vector[i]);

    double factor = sum > 0 ? total / sum : 0;

    for (int i = 0; i < count; i++)
        vector[i] = (float)(vector[i] * factor);
}
