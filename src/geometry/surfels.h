/* Points spread evenly over a posed soup, which depend on its surface and not on its triangles. */
#pragma once

#include "base/simd.h"
#include "geometry/soup.h"

#define SURFELS_WANTED 1024
#define SURFELS_ROOM (2 * SURFELS_WANTED)

/* Normals have length 1, and point either way. */
typedef struct Surfels {
    _Alignas(64) float at[3][SURFELS_ROOM], normals[3][SURFELS_ROOM];
    int count;
} Surfels;

/* Takes about SURFELS_WANTED, or fewer from a surface as fine as a hair. `area` is the soup's. */
SIMD_KERNEL(void, surfels_sample, (const Soup *soup, float area, Surfels *surfels));
