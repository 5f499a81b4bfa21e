#include "base/memory.h"

#include <stdlib.h>

#define CACHE_LINE 64

static void *or_exit(void *block)
{
    if (block == NULL)
        _Exit(EXIT_OUT_OF_MEMORY);
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return or_exit(reallocarray(block, count ? count : 1, size));
}

void *memory_aligned(size_t count, size_t size)
{
    return or_exit(aligned_alloc(CACHE_LINE, (count * size / CACHE_LINE + 1) * CACHE_LINE));
}
