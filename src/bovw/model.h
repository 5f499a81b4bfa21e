/* A posed model and its portraits: the work that descriptors and histograms have in common. */
#pragma once

#include "bovw/sift.h"
#include "geometry/pose.h"

/* Zero-initialise, and fill the soup and the pose with pose_mesh() or pose_normalise(). */
typedef struct Model {
    Soup soup;
    Pose pose;
    int views; /* how many portraits there are */
    HalfImage *portraits;
} Model;

/* One for each of viewpoints(), each followed by that of its opposite. Drawn on first use. */
const HalfImage *model_portraits(Model *model, int views);

void model_free(Model *model);

/* Draws the soup from a direction, and from the opposite one too if `ends` is 2. Not thread-safe.
 */
void draw_portraits(const Soup *soup, Vec3 direction, int ends, HalfImage *portraits);
