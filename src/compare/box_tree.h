/* The nearest point of a soup, through a tree of boxes with a block's worth of children each. */
#pragma once

#include "base/simd.h"
#include "geometry/soup.h"

#define MAX_BOX_LEVELS 8

typedef struct Boxes {
    float low[3][SOUP_BLOCK], high[3][SOUP_BLOCK];
} Boxes;

/* Box i of level 0 is round the soup's block i, and box i of the next is round levels[0][i]. */
typedef struct BoxTree {
    Soup soup; /* in the tree's order, so neighbours are near */
    Boxes *levels[MAX_BOX_LEVELS];
    int height;
} BoxTree;

BoxTree box_tree_build(const Soup *soup);
void box_tree_free(BoxTree *tree);

typedef struct Nearest {
    float scales[3]; /* distances are measured after stretching each axis by this */
    float enough;    /* a search may stop at any triangle that is this near */
    size_t triangle; /* the last result, whose block is tried first */
    float distance;
} Nearest;

SIMD_KERNEL(void, box_tree_find, (const BoxTree *tree, Vec3 from, Nearest *nearest));
