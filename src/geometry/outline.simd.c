#include "geometry/outline.h"

#include "geometry/angles.h"

/* A corner as a ray sees it. */
typedef struct Offset {
    Floats along, beside;
} Offset;

INLINE Offset offset_from(Floats ray_x, Floats ray_y, const Points *corners, int lane)
{
    float x = corners->x[lane], y = corners->y[lane];

    return (Offset){ray_x * x + ray_y * y, ray_x * y - ray_y * x};
}

/* How far along each ray's line the edge crosses it, or 0. */
INLINE Floats crossing(Offset p, Offset q)
{
    Floats share = p.beside / (p.beside - q.beside);

    return keep((p.beside > 0) ^ (q.beside > 0), p.along + share * (q.along - p.along));
}

INLINE void trace_tile(const Triangles *t, int lane, const OutlineRays *rays, int tile,
                       float *reach)
{
    for (int ray = tile * TILE; ray < (tile + 1) * TILE; ray += LANES) {
        Floats x = load(rays->x + ray), y = load(rays->y + ray);
        Offset a = offset_from(x, y, &t->a, lane), b = offset_from(x, y, &t->b, lane),
               c = offset_from(x, y, &t->c, lane);

        store(reach + ray,
              greater(greatest(crossing(a, b), crossing(b, c), crossing(c, a)), load(reach + ray)));
    }
}

void BUILD(outline_trace)(const Soup *soup, int axis, const OutlineRays *rays,
                          float reach[OUTLINE_RAYS])
{
    memset(reach, 0, OUTLINE_RAYS * sizeof *reach);
    for (size_t first = 0; first < soup->count; first += LANES) {
        Triangles t = load_turned(soup, first, axis);
        Ints covers_axis;
        Rays span = rays_around(t, OUTLINE_RAYS, &covers_axis);

        for (unsigned bits = mask_bits(span.first <= span.last); bits;) {
            int lane = take_lane(&bits);

            for (int tile = span.first[lane] / TILE; tile <= span.last[lane] / TILE; tile++)
                trace_tile(&t, lane, rays, tile % (OUTLINE_RAYS / TILE), reach);
        }
    }
}
