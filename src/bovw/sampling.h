/* Where features are taken (Ohbuchi and Furuya, section 2.2). */
#pragma once

#include "base/random.h"
#include "bovw/sift.h"

/*
 * Writes the image's folded features, and returns how many: at least 1, and at most `wanted`. Dense
 * sampling always gives that many.
 */
int sample_features(const float *image, const Settings *settings, int wanted, Random *random,
                    Feature *features);
