/*
 * Settles what PCA leaves open in the pose of a symmetric part, such as the turn of a nut or a
 * cube, so that every copy of it gets the same pose.
 *
 * Higher moments propose axes, or for a round part its farthest corners do. Proposals that tie
 * differ at most in fine detail, such as where the facets of a bore begin, so the last word goes to
 * a measure that sees facets.
 */
#pragma once

#include "geometry/pose.h"

/* Takes the principal axes and their variances, in square radii. Also points each axis. */
void settle_axes(const Soup *soup, const double variances[3], Pose *pose);
