/* Where features are taken (Ohbuchi and Furuya, section 2.2). */
#pragma once

#include "base/random.h"
#include "bovw/sift.h"

/*
 * Writes the image's folded features, and returns how many: at least 1, and at most `wanted`. Dense
 * sampling always gives that many.
 */
int sample_features(const HalfImage *image, const Settings *settings, int wanted, Random *random,
                    Feature *features);

#define LATTICE_SIDE 18
#define MAX_LATTICE_SAMPLES (SIFT_LEVELS * LATTICE_SIDE * LATTICE_SIDE)

/*
 * The same at fixed places, which the seed shifts. A small change to the image then changes few of
 * the features. There may be none.
 */
int sample_lattice(const HalfImage *image, int seed, Feature *features);
