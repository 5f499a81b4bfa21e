/* The nearest few of many shapes, and what their labels say. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Neighbour {
    double distance;
    union {
        const char *label;
        size_t row;
    };
} Neighbour;

/* The nearest so far, in order. The caller provides room for `capacity`, which is at least 1. */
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

/*
 * log2(count) less the entropy impurity of the labels (Bustos et al., section 4.2): 0 if all
 * differ, and log2(count) if all agree.
 */
double neighbours_purity(const Neighbours *neighbours);

/*
 * The label with the most votes, given relative distances and at least one neighbour. The
 * confidence is its share of all votes, which include one for a class that the reference lacks.
 */
const char *neighbours_vote(const Neighbours *neighbours, double *confidence);
