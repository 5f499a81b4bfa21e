/* Whether two models are the same solid, whatever their pose, units and tessellation. */
#pragma once

#include "geometry/pose.h"
#include "value/comparison.h"

/* Takes the results of pose_mesh(). With `verdict_only`, unlike models get no deviation. */
void compare_models(const Soup soups[2], const Pose poses[2], bool verdict_only,
                    Comparison *comparison);
