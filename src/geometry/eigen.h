/* Symmetric matrices, through the LAPACK in OpenBLAS. */
#pragma once

#include <stdbool.h>

/*
 * Replaces the matrix's rows with its eigenvectors, by rising eigenvalue. The order is at most 128.
 */
bool eigenvectors(double *matrix, int order);

/* Replaces the vector with the solution, or with zeros unless the matrix is positive definite. */
void solve_symmetric(double *matrix, double *vector, int order);
