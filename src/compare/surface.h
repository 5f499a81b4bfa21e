/* A posed model, made ready for measuring how far another lies from it. */
#pragma once

#include "compare/box_tree.h"
#include "geometry/pose.h"
#include "mesh/placement.h"

#define SURFACE_SAMPLES 256

typedef struct Surface {
    BoxTree tree;
    double area;
    Vec3 spreads; /* standard deviations along the axes, but not too small to divide by */
    Vec3 samples[SURFACE_SAMPLES]; /* any first few are spread evenly */
} Surface;

/* The first sets the area and the spreads, and the second the rest. */
void surface_measure(Surface *surface, const Soup *soup);
void surface_prepare(Surface *surface, const Soup *soup);

/* In spreads, a plate's thickness counts as much as its length. */
typedef enum Yardstick {
    IN_RADII,
    IN_SPREADS
} Yardstick;

/* The mean distance, in spreads, from the first samples of a placed surface to another. */
double surface_misfit(const Surface *from, const Placement *placement, const Surface *to,
                      int samples);

/*
 * The greatest distance either way, judged at corners, middles and thousands of points between.
 * Once it is past `limit`, it stops early.
 */
double surface_deviation(const Surface *from, const Placement *placement, const Surface *to,
                         Yardstick yardstick, double limit);

/* Turns, moves and scales a placement a little, to fit better. */
void surface_refine(const Surface *from, Placement *placement, const Surface *to);
