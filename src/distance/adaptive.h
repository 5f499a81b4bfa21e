/*
 * Entropy impurity weights (Bustos et al., definition 3 and section 5.3).
 *
 * Labels say little about a query that resembles nothing in the reference, and the paper's weights
 * then do worse than static ones. So the default weights are added in, in proportion to the
 * distance from the query to the nearest reference row.
 */
#pragma once

#include "distance/metric.h"
#include "distance/neighbours.h"

typedef struct Adaptation {
    int k;
    double partial_weight, caution;
} Adaptation;

/* What the reference rows seen so far say about a query. */
typedef struct Survey {
    const Layout *layout;
    const uint16_t *query;
    Adaptation adaptation;
    Neighbours neighbours[RECIPE_MAX_COMPONENTS]; /* by each component alone */
    double novelty; /* the least relative distance to any row, or 1 if that is less */
} Survey;

/* `room` is for k neighbours of each component. */
void survey_begin(Survey *survey, const Layout *layout, const uint16_t *query,
                  Adaptation adaptation, Neighbour *room);

/* Returns whether the survey now points to the label. */
bool survey_add(Survey *survey, const uint16_t *values, const char *label);

void survey_weights(const Survey *survey, double *weights);
