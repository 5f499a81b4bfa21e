/* From a model or a scan to its histogram. Not thread-safe. */
#pragma once

#include "bovw/sift.h"
#include "mesh/mesh.h"
#include "value/histogram.h"

/* This and the next need the histogram_room() of a tally for each sample. */
bool histogram_of_model(const Mesh *mesh, const Codebook *codebook, Histogram *histogram,
                        Failure *failure);

/* The direction is from the object to the scanner. If it is zero, it is worked out. */
bool histogram_of_scan(const Mesh *scan, Vec3 direction, const Codebook *codebook,
                       Histogram *histogram, Failure *failure);

/*
 * Takes at most *count features, evenly from all views, and sets *count. There must be one a view.
 */
bool features_of_model(const Mesh *mesh, const Settings *settings, Feature *features, int *count,
                       Failure *failure);
