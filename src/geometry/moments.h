/* The passes over a soup that finding its pose needs. All integrals are exact over the surface. */
#pragma once

#include "base/simd.h"
#include "geometry/soup.h"

typedef struct Moments {
    double area;
    double first[3];     /* the integral of p */
    double second[3][3]; /* the integral of p times its transpose */
} Moments;

/* With p measured from `origin`. */
SIMD_KERNEL(void, soup_moments, (const Soup *soup, const float origin[3], Moments *moments));

/* The integral of sign(u) * u^2, for u = rows * (p - origin) along each of the rows. */
SIMD_KERNEL(void, soup_skews,
            (const Soup *soup, const float origin[3], const float rows[3][3], double skews[3]));

#define POWERS 9

/* The mean of (u . p)^d, as a polynomial in u, is the sum of of[i][j][k] x^i y^j z^k for i+j+k = d.
 */
typedef struct Powers {
    double of[POWERS][POWERS][POWERS];
} Powers;

/* For each d below POWERS, with p mapped as above. */
SIMD_KERNEL(void, soup_powers,
            (const Soup *soup, const float origin[3], const float rows[3][3], Powers *powers));

/*
 * A number that any change to the shape is likely to move, but that does not depend on how its
 * faces are cut into triangles. There is one for each way of reversing the axes, with a bit for
 * each axis.
 */
SIMD_KERNEL(void, soup_marks,
            (const Soup *soup, const float origin[3], const float rows[3][3], double marks[8]));

/* Replaces each p by rows * (p - origin), and sets the bounding box. */
SIMD_KERNEL(void, soup_transform, (Soup * soup, const float origin[3], const float rows[3][3]));
