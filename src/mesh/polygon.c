#include "mesh/polygon.h"

#include <stdlib.h>

#include "base/memory.h"

/* A corner in the polygon's plane, in a ring that runs anticlockwise. */
typedef struct Corner {
    double x, y;
    uint32_t vertex;
    struct Corner *previous, *next;
} Corner;

static Vec3 polygon_normal(const Vec3 *vertices, const uint32_t *corners, uint32_t count)
{
    Vec3 sum = {0};

    for (uint32_t i = 2; i < count; i++)
        sum = vec3_add(
            sum, vec3_normal(vertices[corners[0]], vertices[corners[i - 1]], vertices[corners[i]]));
    return sum;
}

/* A fan covers the polygon exactly when none of its triangles faces backwards. */
static bool fan_covers(const Vec3 *vertices, const uint32_t *corners, uint32_t count, Vec3 normal)
{
    double noise = 1e-12 * vec3_dot(normal, normal);

    for (uint32_t i = 2; i < count; i++) {
        Vec3 blade =
            vec3_normal(vertices[corners[0]], vertices[corners[i - 1]], vertices[corners[i]]);

        if (vec3_dot(blade, normal) < -noise)
            return false;
    }
    return true;
}

/* Dropping an axis keeps coordinates exact, so collinear corners stay collinear. */
static void flatten(Vec3 point, Vec3 normal, Corner *corner)
{
    if (fabs(normal.x) >= fmax(fabs(normal.y), fabs(normal.z))) {
        corner->x = point.y;
        corner->y = point.z * copysign(1, normal.x);
    } else if (fabs(normal.y) >= fabs(normal.z)) {
        corner->x = point.z;
        corner->y = point.x * copysign(1, normal.y);
    } else {
        corner->x = point.x;
        corner->y = point.y * copysign(1, normal.z);
    }
}

/* Positive if a, b, c turn left. */
static double turn(const Corner *a, const Corner *b, const Corner *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool coincide(const Corner *a, const Corner *b)
{
    return a->x == b->x && a->y == b->y;
}

static bool is_ear(const Corner *tip)
{
    const Corner *before = tip->previous, *after = tip->next;
    double bend = turn(before, tip, after);

    if (bend <= 0)
        return bend == 0;
    for (const Corner *other = after->next; other != before; other = other->next)
        if (turn(after, before, other) >= 0 && turn(before, tip, other) >= 0 &&
            turn(tip, after, other) >= 0 && !coincide(other, before) && !coincide(other, tip) &&
            !coincide(other, after))
            return false;
    return true;
}

static void clip_ears(Corner *tip, uint32_t count, uint32_t (*triangles)[3])
{
    /* A polygon that crosses itself can run out of ears. From then on, any corner will do. */
    bool has_ears = true;

    for (; count > 2; count--, triangles++) {
        for (uint32_t tried = 1; has_ears && !is_ear(tip); tried++) {
            tip = tip->next;
            has_ears = tried < count;
        }
        (*triangles)[0] = tip->previous->vertex;
        (*triangles)[1] = tip->vertex;
        (*triangles)[2] = tip->next->vertex;
        tip->previous->next = tip->next;
        tip->next->previous = tip->previous;
        tip = tip->previous;
    }
}

bool polygon_triangulate(const Vec3 *vertices, const uint32_t *corners, uint32_t count,
                         uint32_t (*triangles)[3])
{
    Vec3 normal = polygon_normal(vertices, corners, count);

    if (fan_covers(vertices, corners, count, normal)) {
        for (uint32_t i = 2; i < count; i++) {
            triangles[i - 2][0] = corners[0];
            triangles[i - 2][1] = corners[i - 1];
            triangles[i - 2][2] = corners[i];
        }
        return true;
    }
    if (count > POLYGON_MAX_CONCAVE_CORNERS)
        return false;

    Corner *ring = memory_resize(NULL, count, sizeof *ring);

    for (uint32_t i = 0; i < count; i++) {
        flatten(vertices[corners[i]], normal, &ring[i]);
        ring[i].vertex = corners[i];
        ring[i].previous = &ring[(i + count - 1) % count];
        ring[i].next = &ring[(i + 1) % count];
    }
    clip_ears(ring, count, triangles);
    free(ring);
    return true;
}
