/* Sorting and searching integers, where qsort() and bsearch() would take most of the time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A radix sort. `spare` has room for as many keys. */
void sort_keys(uint32_t *keys, uint32_t *spare, size_t count);

/* The first place in the ordered keys that is not below this one. */
static inline size_t keys_find(const uint64_t *keys, size_t count, uint64_t key)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (keys[middle] < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static inline bool keys_contain(const uint64_t *keys, size_t count, uint64_t key)
{
    size_t place = keys_find(keys, count, key);

    return place < count && keys[place] == key;
}
