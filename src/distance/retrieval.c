#include "distance/retrieval.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_scores(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* From 1. Only the right answers are sorted, because there are few. */
static void find_ranks(double *right, size_t right_count, const double *wrong, size_t wrong_count,
                       size_t *ranks)
{
    qsort(right, right_count, sizeof *right, compare_scores);
    memset(ranks, 0, (right_count + 1) * sizeof *ranks);
    for (size_t i = 0; i < wrong_count; i++) {
        size_t low = 0, high = right_count;

        while (low < high) {
            size_t middle = (low + high) / 2;

            if (right[middle] < wrong[i])
                low = middle + 1;
            else
                high = middle;
        }
        ranks[low]++;
    }
    for (size_t i = 0; i < right_count; i++)
        ranks[i] += 1 + (i ? ranks[i - 1] : 0);
}

static double gain_at(size_t rank)
{
    return rank == 1 ? 1 : 1 / log2((double)rank);
}

void retrieval_measure(double *right, size_t right_count, const double *wrong, size_t wrong_count,
                       size_t *ranks, double measures[MEASURES])
{
    double ideal = 0, share = 1 / (double)right_count, best = 0;
    size_t level = RECALL_LEVELS;

    find_ranks(right, right_count, wrong, wrong_count, ranks);
    memset(measures, 0, MEASURES * sizeof *measures);
    for (size_t found = right_count; found > 0; found--) {
        size_t rank = ranks[found - 1];
        double precision = (double)found / (double)rank;

        measures[FIRST_TIER] += rank <= right_count ? share : 0;
        measures[SECOND_TIER] += rank <= 2 * right_count ? share : 0;
        measures[DCG] += gain_at(rank);
        ideal += gain_at(found);
        measures[AVERAGE_PRECISION] += precision * share;
        best = fmax(best, precision);
        for (; level * right_count > (found - 1) * RECALL_LEVELS; level--)
            measures[PRECISIONS + level - 1] = best;
    }
    measures[NEAREST_NEIGHBOUR] = ranks[0] == 1;
    measures[DCG] /= ideal;
}
