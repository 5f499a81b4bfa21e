/* Orthographic depth images of a posed soup. */
#pragma once

#include "base/simd.h"
#include "geometry/soup.h"

#define DEPTH_SIDE 128

/*
 * The views from both ends of one axis, framed by the cube around the bounding box. Columns and
 * rows follow the next two axes in cyclic order. A pixel is the height of the surface above the
 * cube's far face, from 0 to 1, and is 0 where there is no surface.
 */
typedef struct DepthImages {
    float from[2][DEPTH_SIDE][DEPTH_SIDE]; /* the positive end, then the negative end */
} DepthImages;

SIMD_KERNEL(void, depth_render, (const Soup *soup, int axis, DepthImages *images));
