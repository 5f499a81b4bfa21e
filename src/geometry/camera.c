#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/memory.h"
#include "geometry/depth.h"

DepthImages depth_images_create(int side)
{
    size_t pixels = (size_t)side * (size_t)side;
    float *block = memory_aligned(4 * pixels, sizeof *block);

    memset(block, 0, 4 * pixels * sizeof *block);
    return (DepthImages){side, {block, block + pixels}, block + 2 * pixels};
}

void depth_images_free(DepthImages *images)
{
    free(images->from[0]);
    *images = (DepthImages){0};
}

Camera camera_along_axis(const Soup *soup, int axis)
{
    Camera camera = {0};
    float side = 0;

    for (int i = 0; i < 3; i++)
        side = MAX_OF(side, soup->high[i] - soup->low[i]);
    for (int i = 0; i < 3; i++) {
        camera.origin[i] = (soup->low[i] + soup->high[i] - side) / 2;
        camera.rows[i][(axis + 1 + i) % 3] = 1 / side;
    }
    return camera;
}
