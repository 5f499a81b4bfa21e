/* How pairs of surface points lie to each other. */
#pragma once

#include "geometry/surfels.h"

#define PAIR_LENGTHS 12
#define PAIR_ANGLES 6

/*
 * By the pair's distance, the angle between its normals, and the angles of each normal to the line
 * that joins them.
 */
typedef uint32_t PairCounts[PAIR_LENGTHS][PAIR_ANGLES][PAIR_ANGLES][PAIR_ANGLES];

/* Adds each pair once. */
SIMD_KERNEL(void, pairs_count, (const Surfels *surfels, PairCounts counts));
