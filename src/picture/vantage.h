/* Where to look at a model from. */
#pragma once

#include "geometry/depth.h"
#include "geometry/pose.h"
#include "scan/scan.h"

/* A framed camera, upright and never mirrored, at the three-quarter view that shows the most. */
Camera best_camera(const Soup *soup, const Pose *pose, Vec3 up);

/* For scan_surface(): from the scanner, with the file's y upwards, or else its z. */
Camera scan_camera(const Soup *surface, const ScanView *view);
