/* Shades a depth image, so that no normal of the file's, right or wrong, plays a part. */
#include "picture/thumbnail.h"

#include <png.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/memory.h"
#include "base/threads.h"

/* Small pictures take 4 by 4 samples for each pixel, and large ones 2 by 2. */
#define SMALL_SIDE 320

/* A step in depth of more than this many samples is an edge, and is drawn as a line. */
#define EDGE 7.0F

static const float colour[] = {0.52F, 0.66F, 0.84F};

typedef struct Slope {
    float rise, step;
} Slope;

/* Takes the gentler side, which is the one on the same face. */
static Slope slope_at(const float *height, int stride, float scale)
{
    float before = (height[0] - height[-stride]) * scale,
          after = (height[stride] - height[0]) * scale;

    return (Slope){fabsf(before) < fabsf(after) ? before : after, fabsf(after - before)};
}

static float brightness(const float *height, int side)
{
    float scale = (float)(VIEW_DEPTH * side);
    Slope x = slope_at(height, 1, scale), y = slope_at(height, side, scale);
    float facing = 1 / sqrtf(x.rise * x.rise + y.rise * y.rise + 1);
    float key = (0.45F * x.rise - 0.6F * y.rise + 0.66F) * facing;
    float light = 0.3F + 0.3F * facing + 0.58F * MAX_OF(key, 0);

    return MAX_OF(x.step, y.step) > EDGE ? 0.35F * light : light;
}

static void shade_pixel(const DepthImages *images, int left, int bottom, int each, uint8_t *pixel)
{
    int side = images->side, covered = 0;
    float light = 0;

    for (int y = MAX_OF(bottom, 1); y < MIN_OF(bottom + each, side - 1); y++) {
        for (int x = MAX_OF(left, 1); x < MIN_OF(left + each, side - 1); x++) {
            const float *height = images->from[0] + y * side + x;

            if (*height > 0) {
                light += brightness(height, side);
                covered++;
            }
        }
    }
    for (int channel = 0; channel < 3; channel++)
        pixel[channel] =
            covered ? (uint8_t)MIN_OF(255 * colour[channel] * light / (float)covered, 255) : 0;
    pixel[3] = (uint8_t)(255 * covered / (each * each));
}

size_t thumbnail_draw(const Soup *soup, Camera camera, int side, void *png, size_t room)
{
    int each = side <= SMALL_SIDE ? 4 : 2;
    DepthImages images = depth_images_create((side * each + 3) / 4 * 4);
    uint8_t *pixels = memory_resize(NULL, (size_t)side * (size_t)side, 4);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)side,
                       .height = (png_uint_32)side,
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = room;

    SIMD(depth_render)(soup, &camera, &images);
    IN_PARALLEL
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            shade_pixel(&images, x * each, (side - 1 - y) * each, each,
                        pixels + 4 * (y * side + x));
    if (!png_image_write_to_memory(&image, png, &size, 0, pixels, 0, NULL))
        _Exit(EXIT_OUT_OF_MEMORY);
    free(pixels);
    depth_images_free(&images);
    return size;
}
