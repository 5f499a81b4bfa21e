/* Polygon triangulation by ear clipping (Meisters 1975). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec3.h"

/* Ear clipping takes quadratic time. */
#define POLYGON_MAX_CONCAVE_CORNERS 20000

/*
 * Writes count - 2 triangles that cover the polygon. It may be concave, and may reach holes through
 * doubled edges. Returns false if it is concave and has too many corners.
 */
bool polygon_triangulate(const Vec3 *vertices, const uint32_t *corners, uint32_t count,
                         uint32_t (*triangles)[3]);
