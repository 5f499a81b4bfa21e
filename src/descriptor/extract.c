#include "descriptor/extract.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "descriptor/describe.h"
#include "geometry/partition.h"
#include "geometry/pose.h"

/* A part with less than this share of the model's area is empty, and its vectors are zero. */
#define LEAST_PART 1e-6

static void quantise(const float *vector, int dimensions, uint16_t *values)
{
    float *scaled = memory_resize(NULL, (size_t)dimensions, sizeof *scaled);

    memcpy(scaled, vector, (size_t)dimensions * sizeof *scaled);
    scale_to_sum(scaled, dimensions, UINT16_MAX);
    for (int i = 0; i < dimensions; i++)
        values[i] = scaled[i] > 0 ? (uint16_t)lrintf(scaled[i]) : 0;
    free(scaled);
}

static void describe_part(const Soup *soup, int part, const Layout *layout, uint16_t *values)
{
    Subject subject = {.soup = soup};

    for (const Component *c = layout->components; c < layout->components + layout->count; c++)
        if (c->part == part)
            quantise(subject_vector(&subject, c->kind), c->dimensions, values + c->offset);
    subject_free(&subject);
}

static void describe_parts(const Soup *whole, const Layout *layout, Descriptor *descriptor)
{
    Partition partition = {descriptor->recipe.rings, descriptor->recipe.sectors};
    Soup part = {0};
    Pose pose;

    for (int cell = 0; cell < recipe_parts(&descriptor->recipe); cell++) {
        SIMD(partition_cut)(whole, partition, cell, &part);
        if (pose_normalise(&part, LEAST_PART * descriptor->measures.area, &pose))
            describe_part(&part, cell + 1, layout, descriptor->values);
    }
    soup_free(&part);
}

static bool pose_whole(const Mesh *mesh, Soup *soup, Descriptor *descriptor, Failure *failure)
{
    Measures *measures = &descriptor->measures;
    Pose pose;

    if (!pose_mesh(mesh, soup, &pose, failure))
        return false;

    descriptor->mirrored = pose.mirrored;
    measures->radius = (float)pose.radius;
    measures->area = (float)(pose.area / (pose.radius * pose.radius));
    for (int axis = 0; axis < 3; axis++)
        measures->extents[axis] = soup->high[axis] - soup->low[axis];
    if (!isnormal(measures->radius))
        return fail(failure, FAILURE_TOO_LARGE,
                    "The model's radius is %g, which is outside the range of type real.",
                    pose.radius);
    return true;
}

bool descriptor_extract(const Mesh *mesh, const Recipe *recipe, Descriptor *descriptor,
                        Failure *failure)
{
    Soup soup = {0};
    Layout layout;

    memset(descriptor, 0, value_size(recipe, VALUE_DESCRIPTOR));
    descriptor->version = FORMAT_VERSION;
    descriptor->recipe = *recipe;
    recipe_layout(recipe, &layout);

    bool ok = pose_whole(mesh, &soup, descriptor, failure);

    if (ok) {
        describe_part(&soup, 0, &layout, descriptor->values);
        describe_parts(&soup, &layout, descriptor);
    }
    soup_free(&soup);
    return ok;
}
