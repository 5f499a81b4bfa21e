#include "value/descriptor.h"

#include <math.h>
#include <string.h>

_Static_assert(sizeof(Descriptor) == 40, "the stored header has no padding");

static size_t weights_offset(const Recipe *recipe)
{
    return (value_size(recipe, VALUE_DESCRIPTOR) + 7) / 8 * 8;
}

static size_t weights_size(const Recipe *recipe)
{
    return (size_t)recipe_components(recipe) * sizeof(double);
}

size_t value_size(const Recipe *recipe, ValueType type)
{
    if (type == VALUE_QUERY)
        return weights_offset(recipe) + weights_size(recipe);
    return sizeof(Descriptor) + (size_t)recipe_dimensions(recipe) * sizeof(uint16_t);
}

void query_get_weights(const Descriptor *query, double *weights)
{
    memcpy(weights, (const char *)query + weights_offset(&query->recipe),
           weights_size(&query->recipe));
}

void query_set_weights(Descriptor *query, const double *weights)
{
    memcpy((char *)query + weights_offset(&query->recipe), weights, weights_size(&query->recipe));
}

static bool is_measure(float value)
{
    return isfinite(value) && !signbit(value);
}

bool descriptor_check(const Descriptor *descriptor, Failure *failure)
{
    const Measures *m = &descriptor->measures;

    if (!version_check(descriptor->version, failure) || !recipe_check(&descriptor->recipe, failure))
        return false;
    if (!is_measure(m->radius) || !is_measure(m->area) || !is_measure(m->extents[0]) ||
        !is_measure(m->extents[1]) || !is_measure(m->extents[2]))
        return fail(failure, FAILURE_MALFORMED, "A measure is negative or not finite.");
    if (descriptor->mirrored > 1 || memcmp(descriptor->reserved, "\0\0\0", 3) != 0)
        return fail(failure, FAILURE_MALFORMED, "The flags are not valid.");
    return true;
}

bool weights_check(const double *weights, int count, Failure *failure)
{
    for (int i = 0; i < count; i++)
        if (!(weights[i] >= 0 && weights[i] <= MAX_WEIGHT))
            return fail(failure, FAILURE_MALFORMED,
                        "Weight %d is %g, but weights must be between 0 and %g.", i + 1, weights[i],
                        MAX_WEIGHT);
    return true;
}
