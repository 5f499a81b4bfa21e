/* Small helpers that every layer uses. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
