/* A shaded picture of a soup, on a clear background. */
#pragma once

#include "geometry/depth.h"

/* Writes a PNG of at most `room` bytes, and returns its size. */
size_t thumbnail_draw(const Soup *soup, Camera camera, int side, void *png, size_t room);
