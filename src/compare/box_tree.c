#include "compare/box_tree.h"

#include <stdlib.h>

#include "base/common.h"
#include "base/memory.h"

typedef struct Middle {
    float at[3];
    uint32_t triangle;
} Middle;

/* Hoare's selection: puts the lowest `wanted` first. */
static void select_lowest(Middle *middles, ptrdiff_t count, ptrdiff_t wanted, int axis)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        float pivot = middles[wanted].at[axis];
        ptrdiff_t i = low, j = high;

        while (i <= j) {
            while (middles[i].at[axis] < pivot)
                i++;
            while (middles[j].at[axis] > pivot)
                j--;
            if (i <= j) {
                Middle held = middles[i];

                middles[i++] = middles[j];
                middles[j--] = held;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
}

static int widest_axis(const Middle *middles, size_t count)
{
    Middle low = middles[0], high = middles[0];
    int widest = 0;

    for (size_t i = 1; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            low.at[axis] = MIN_OF(low.at[axis], middles[i].at[axis]);
            high.at[axis] = MAX_OF(high.at[axis], middles[i].at[axis]);
        }
    }
    for (int axis = 1; axis < 3; axis++)
        if (high.at[axis] - low.at[axis] > high.at[widest] - low.at[widest])
            widest = axis;
    return widest;
}

/* Every cut falls between two boxes of the highest level that it parts. */
static void arrange(Middle *middles, size_t count)
{
    size_t unit = SOUP_BLOCK;

    if (count <= unit)
        return;
    while (unit * SOUP_BLOCK < count)
        unit *= SOUP_BLOCK;

    size_t half = (count + unit - 1) / unit / 2 * unit;

    select_lowest(middles, (ptrdiff_t)count, (ptrdiff_t)half, widest_axis(middles, count));
    arrange(middles, half);
    arrange(middles + half, count - half);
}

static void get_corners(const Soup *soup, size_t triangle, float corners[3][3])
{
    for (int i = 0; i < 9; i++)
        corners[i / 3][i % 3] =
            soup->blocks[triangle / SOUP_BLOCK].at[i / 3][i % 3][triangle % SOUP_BLOCK];
}

static Soup arranged(const Soup *soup)
{
    Middle *middles = memory_resize(NULL, soup->count, sizeof *middles);
    Soup copy = {0};
    float c[3][3];

    for (size_t t = 0; t < soup->count; t++) {
        get_corners(soup, t, c);
        middles[t].triangle = (uint32_t)t;
        for (int axis = 0; axis < 3; axis++)
            middles[t].at[axis] = c[0][axis] + c[1][axis] + c[2][axis];
    }
    arrange(middles, soup->count);

    /* Repeating the last triangle fills its block without adding to the surface. */
    soup_reserve(&copy, soup->count);
    for (size_t i = 0; i < soup_blocks(soup) * SOUP_BLOCK; i++) {
        get_corners(soup, middles[MIN_OF(i, soup->count - 1)].triangle, c);
        soup_add(&copy, c[0], c[1], c[2]);
    }
    copy.count = soup->count;
    free(middles);
    return copy;
}

static void widen(Boxes *level, size_t box, int axis, const float *lows, const float *highs)
{
    float *low = &level[box / SOUP_BLOCK].low[axis][box % SOUP_BLOCK];
    float *high = &level[box / SOUP_BLOCK].high[axis][box % SOUP_BLOCK];

    for (int i = 0; i < SOUP_BLOCK; i++) {
        *low = MIN_OF(*low, lows[i]);
        *high = MAX_OF(*high, highs[i]);
    }
}

static Boxes *empty_level(size_t groups)
{
    Boxes *level = memory_aligned(groups, sizeof *level);

    for (size_t i = 0; i < groups * SOUP_BLOCK; i++) {
        for (int axis = 0; axis < 3; axis++) {
            level[i / SOUP_BLOCK].low[axis][i % SOUP_BLOCK] = INFINITY;
            level[i / SOUP_BLOCK].high[axis][i % SOUP_BLOCK] = -INFINITY;
        }
    }
    return level;
}

BoxTree box_tree_build(const Soup *soup)
{
    BoxTree tree = {arranged(soup)};

    for (size_t count = soup_blocks(soup); count > 1 || tree.height == 0; tree.height++) {
        size_t groups = (count + SOUP_BLOCK - 1) / SOUP_BLOCK;
        Boxes *level = tree.levels[tree.height] = empty_level(groups);

        for (size_t box = 0; box < count; box++) {
            for (int axis = 0; axis < 3; axis++) {
                for (int corner = 0; corner < 3 && tree.height == 0; corner++) {
                    const float *places = tree.soup.blocks[box].at[corner][axis];

                    widen(level, box, axis, places, places);
                }
                if (tree.height > 0) {
                    const Boxes *below = &tree.levels[tree.height - 1][box];

                    widen(level, box, axis, below->low[axis], below->high[axis]);
                }
            }
        }
        count = groups;
    }
    return tree;
}

void box_tree_free(BoxTree *tree)
{
    soup_free(&tree->soup);
    for (int i = 0; i < tree->height; i++)
        free(tree->levels[i]);
}
