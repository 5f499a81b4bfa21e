#include "compare/box_tree.h"
#include "geometry/soup_lanes.h"

/* Distances are squared until the end. */
typedef struct Search {
    const BoxTree *tree;
    Points from, scales;
    float best, enough;
    size_t triangle, tried_block;
} Search;

INLINE Points stretch(Points p, Points scales)
{
    return (Points){p.x * scales.x, p.y * scales.y, p.z * scales.z};
}

/* From the origin. */
INLINE Floats square_to_segment(Points start, Points way)
{
    Floats along = clamp(-dot(start, way) / dot(way, way), splat(0), splat(1));
    Points point = subtract(start, stretch(way, (Points){-along, -along, -along}));

    return dot(point, point);
}

INLINE Floats square_to_triangle(Points a, Points b, Points c)
{
    Points ab = subtract(b, a), bc = subtract(c, b), ca = subtract(a, c), normal = cross(ab, bc);
    Floats to_edge =
        least(square_to_segment(a, ab), square_to_segment(b, bc), square_to_segment(c, ca));
    Floats height = dot(normal, a);
    Ints is_inside =
        least(dot(normal, cross(a, ab)), dot(normal, cross(b, bc)), dot(normal, cross(c, ca))) > 0;

    return choose(is_inside, lesser(height * height / dot(normal, normal), to_edge), to_edge);
}

static void try_block(Search *search, size_t block)
{
    for (size_t first = block * SOUP_BLOCK; first < (block + 1) * SOUP_BLOCK; first += LANES) {
        Triangles t = load_triangles(&search->tree->soup, first);
        Floats squares = square_to_triangle(stretch(subtract(t.a, search->from), search->scales),
                                            stretch(subtract(t.b, search->from), search->scales),
                                            stretch(subtract(t.c, search->from), search->scales));

        for (unsigned lanes = mask_bits(squares < search->best); lanes;) {
            int lane = take_lane(&lanes);

            search->triangle = squares[lane] < search->best ? first + lane : search->triangle;
            search->best = MIN_OF(search->best, squares[lane]);
        }
    }
}

INLINE Floats outside(const Boxes *boxes, int axis, int lane, Floats place)
{
    return greatest(load(&boxes->low[axis][lane]) - place, place - load(&boxes->high[axis][lane]),
                    splat(0));
}

static void descend(Search *search, int level, size_t group)
{
    const Boxes *boxes = &search->tree->levels[level][group];
    float squares[SOUP_BLOCK];
    unsigned open = 0;

    for (int lane = 0; lane < SOUP_BLOCK; lane += LANES) {
        Points gap = stretch((Points){outside(boxes, 0, lane, search->from.x),
                                      outside(boxes, 1, lane, search->from.y),
                                      outside(boxes, 2, lane, search->from.z)},
                             search->scales);

        store(squares + lane, dot(gap, gap));
        open |= mask_bits(dot(gap, gap) < search->best) << lane;
    }
    while (open && search->best > search->enough) {
        unsigned rest = open;
        int nearest = take_lane(&rest);

        while (rest && squares[nearest] > 0) {
            int other = take_lane(&rest);

            nearest = squares[other] < squares[nearest] ? other : nearest;
        }
        if (squares[nearest] >= search->best)
            return;
        open &= ~(1U << nearest);

        size_t child = group * SOUP_BLOCK + (size_t)nearest;

        if (level > 0)
            descend(search, level - 1, child);
        else if (child != search->tried_block)
            try_block(search, child);
    }
}

void BUILD(box_tree_find)(const BoxTree *tree, Vec3 from, Nearest *nearest)
{
    Search search = {.tree = tree,
                     .from = splat_point((float[]){(float)from.x, (float)from.y, (float)from.z}),
                     .scales = splat_point(nearest->scales),
                     .best = INFINITY,
                     .enough = nearest->enough * nearest->enough,
                     .tried_block = nearest->triangle / SOUP_BLOCK};

    try_block(&search, search.tried_block);
    if (search.best > search.enough)
        descend(&search, tree->height - 1, 0);
    nearest->distance = sqrtf(search.best);
    nearest->triangle = search.triangle;
}
