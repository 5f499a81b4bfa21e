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

/* Replaces each p by rows * (p - origin), and sets the bounding box. */
SIMD_KERNEL(void, soup_transform, (Soup * soup, const float origin[3], const float rows[3][3]));
