/* Ways to make a new mesh from the modeller's present one. */
#pragma once

#include "modeller.h"

/* Bends and stretches it a little. */
void deform(Modeller *m);

/* Makes the same surface from other triangles, which share no vertices. */
void retessellate(Modeller *m);

/*
 * Replaces it with the points that a laser triangulation scanner would measure from a random side,
 * in the scanner's frame: with perspective, noise, shadows and some strays. The scanner is towards
 * +z.
 */
void simulate_scan(Modeller *m);
