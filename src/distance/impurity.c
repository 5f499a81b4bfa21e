#include "distance/impurity.h"

#include <math.h>
#include <string.h>

void neighbours_add(Neighbours *neighbours, Neighbour neighbour)
{
    if (neighbours->count < neighbours->capacity)
        neighbours->count++;

    int place = neighbours->count - 1;

    for (; place > 0 && neighbours->nearest[place - 1].distance > neighbour.distance; place--)
        neighbours->nearest[place] = neighbours->nearest[place - 1];
    neighbours->nearest[place] = neighbour;
}

/*
 * With n neighbours in classes of sizes c, log2(n) + sum (c / n) log2(c / n) is the mean, over the
 * neighbours, of log2(c). This form cannot round to below zero.
 */
double neighbours_purity(const Neighbours *neighbours)
{
    double sum = 0;

    for (int i = 0; i < neighbours->count; i++) {
        int alike = 0;

        for (int j = 0; j < neighbours->count; j++)
            alike += strcmp(neighbours->nearest[i].label, neighbours->nearest[j].label) == 0;
        sum += log2(alike) / neighbours->count;
    }
    return sum;
}
