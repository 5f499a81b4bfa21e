#include "bovw/model.h"

#include <stdlib.h>

#include "base/memory.h"
#include "bovw/portrait.h"
#include "bovw/viewpoints.h"

void draw_portraits(const Soup *soup, Vec3 direction, int ends, HalfImage *portraits)
{
    static _Alignas(64) float portrait[IMAGE_SIDE * IMAGE_SIDE];
    static DepthImages images;
    Camera camera = view_camera(soup, direction);

    if (images.side == 0)
        images = depth_images_create(IMAGE_SIDE);
    SIMD(depth_render)(soup, &camera, &images);
    for (int end = 0; end < ends; end++) {
        SIMD(portrait_make)(images.from[end], end == 1, portrait);
        SIMD(image_halve)(portrait, &portraits[end]);
    }
}

const HalfImage *model_portraits(Model *model, int views)
{
    Vec3 directions[MAX_VIEWS / 2];

    if (model->views != views) {
        free(model->portraits);
        model->portraits = memory_aligned((size_t)views, sizeof *model->portraits);
        model->views = views;
        viewpoints(views, directions);
        for (int view = 0; view < views; view += 2)
            draw_portraits(&model->soup, directions[view / 2], 2, model->portraits + view);
    }
    return model->portraits;
}

void model_free(Model *model)
{
    soup_free(&model->soup);
    free(model->portraits);
    *model = (Model){0};
}
