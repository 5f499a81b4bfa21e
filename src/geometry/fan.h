/* Rays that leave the origin in a plane, at equal angles. */
#pragma once

#include <math.h>

/* Ray i is at (i + 1/2) / count of a turn. */
static inline void fan_init(int count, float *x, float *y)
{
    for (int ray = 0; ray < count; ray++) {
        x[ray] = (float)cos((ray + 0.5) * 2 * M_PI / count);
        y[ray] = (float)sin((ray + 0.5) * 2 * M_PI / count);
    }
}
