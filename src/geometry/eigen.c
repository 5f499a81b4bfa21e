#include "geometry/eigen.h"

#include <stddef.h>

#define MAX_ORDER 128

/* OpenBLAS ships no header for LAPACK. */
void dsyev_(const char *job, const char *triangle, const int *order, double *matrix,
            const int *stride, double *eigenvalues, double *work, const int *work_size, int *status,
            size_t job_length, size_t triangle_length);

bool eigenvectors(double *matrix, int order)
{
    double eigenvalues[MAX_ORDER], work[3 * MAX_ORDER];
    int work_size = 3 * MAX_ORDER, status;

    dsyev_("V", "L", &order, matrix, &order, eigenvalues, work, &work_size, &status, 1, 1);
    return status == 0;
}
