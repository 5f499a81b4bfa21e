/* Radix sort, for the many short lists of integers where qsort() would take most of the time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `spare` has room for as many keys. */
void sort_keys(uint32_t *keys, uint32_t *spare, size_t count);
