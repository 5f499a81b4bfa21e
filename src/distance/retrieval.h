/* The usual measures of a ranking (Shilane, Min, Kazhdan and Funkhouser 2004), each from 0 to 1. */
#pragma once

#include <stddef.h>

#define RECALL_LEVELS 20

typedef enum Measure {
    NEAREST_NEIGHBOUR,
    FIRST_TIER,
    SECOND_TIER,
    DCG,
    AVERAGE_PRECISION,
    PRECISIONS, /* the best at a recall of 1 / RECALL_LEVELS or more, then 2 / RECALL_LEVELS, ... */
    MEASURES = PRECISIONS + RECALL_LEVELS
} Measure;

/*
 * Judges the ranking by rising score, where a wrong answer wins a tie. Sorts `right`, of which
 * there must be one. `ranks` has room for one more than those.
 */
void retrieval_measure(double *right, size_t right_count, const double *wrong, size_t wrong_count,
                       size_t *ranks, double measures[MEASURES]);
