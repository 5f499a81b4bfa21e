/* Entropy impurity among a query's nearest labelled shapes (Bustos et al., section 4.2). */
#pragma once

#include <stdbool.h>

typedef struct Neighbour {
    double distance;
    const char *label;
} Neighbour;

/* The nearest so far, in order. The caller provides room for `capacity`. */
typedef struct Neighbours {
    Neighbour *nearest;
    int count, capacity;
} Neighbours;

/* Of equally distant shapes, the earlier ones stay. */
static inline bool neighbours_want(const Neighbours *neighbours, double distance)
{
    return neighbours->count < neighbours->capacity ||
           distance < neighbours->nearest[neighbours->count - 1].distance;
}

/* Adds one that neighbours_want(). Its label must outlive the list. */
void neighbours_add(Neighbours *neighbours, Neighbour neighbour);

/* log2(count) less the impurity: 0 if all labels differ, and log2(count) if all agree. */
double neighbours_purity(const Neighbours *neighbours);
