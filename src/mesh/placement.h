/* An affine map. Composed in double, since floats lose a small part that is far from the origin. */
#pragma once

#include "base/vec3.h"

typedef struct Placement {
    Vec3 x, y, z, origin;
} Placement;

#define AS_IS ((Placement){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline Vec3 place_direction(const Placement *p, Vec3 v)
{
    return vec3_add(vec3_add(vec3_scale(p->x, v.x), vec3_scale(p->y, v.y)), vec3_scale(p->z, v.z));
}

static inline Vec3 place_point(const Placement *p, Vec3 v)
{
    return vec3_add(place_direction(p, v), p->origin);
}

static inline Placement place_within(const Placement *parent, Placement child)
{
    return (Placement){place_direction(parent, child.x), place_direction(parent, child.y),
                       place_direction(parent, child.z), place_point(parent, child.origin)};
}
