#include "geometry/eigen.h"

#include <stddef.h>

#define MAX_ORDER 128

/* OpenBLAS ships no header for LAPACK. */
void dsyev_(const char *job, const char *triangle, const int *order, double *matrix,
            const int *stride, double *eigenvalues, double *work, const int *work_size, int *status,
            size_t job_length, size_t triangle_length);
void dposv_(const char *triangle, const int *order, const int *columns, double *matrix,
            const int *stride, double *vectors, const int *vector_stride, int *status,
            size_t triangle_length);

bool eigenvectors(double *matrix, int order)
{
    double eigenvalues[MAX_ORDER], work[3 * MAX_ORDER];
    int work_size = 3 * MAX_ORDER, status;

    dsyev_("V", "L", &order, matrix, &order, eigenvalues, work, &work_size, &status, 1, 1);
    return status == 0;
}

void solve_symmetric(double *matrix, double *vector, int order)
{
    int status;

    dposv_("L", &order, &(int){1}, matrix, &order, vector, &order, &status, 1);
    for (int i = 0; status != 0 && i < order; i++)
        vector[i] = 0;
}
