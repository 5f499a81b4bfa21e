/*
 * A half-space rasteriser (Pineda 1988). Set-up handles a triangle in each lane, and drops those
 * that fall between pixels. The others are drawn a tile at a time, with a pixel in each lane.
 */
#include "geometry/depth.h"

#include "base/common.h"
#include "geometry/soup_lanes.h"

#define TILES (DEPTH_SIDE / TILE_SIDE)

/* Edges reach this much further, in pixels, so that rounding leaves no cracks between them. */
#define OVERLAP 2e-5F

typedef struct Tile {
    _Alignas(64) float from[2][TILE];
} Tile;

/* In pixels from corner a, the weight of b is u = ux * x + uy * y, and that of c is v, likewise. */
typedef struct Setup {
    Points a;
    Floats ux, uy, vx, vy, rise_b, rise_c, slack;
    Ints left, right, bottom, top; /* in tiles, inclusive */
} Setup;

INLINE Points to_pixels(Points p, Points origin, float scale)
{
    p = subtract(p, origin);
    return (Points){p.x * (scale * DEPTH_SIDE) - 0.5F, p.y * (scale * DEPTH_SIDE) - 0.5F,
                    p.z * scale};
}

/* The tiles that hold the pixels in a span. Returns the lanes that have any. */
INLINE Ints find_span(Floats a, Floats b, Floats c, Ints *first, Ints *last)
{
    Ints low = round_up(greater(least(a, b, c) - OVERLAP, splat(0)));
    Ints high = round_down(lesser(greatest(a, b, c) + OVERLAP, splat(DEPTH_SIDE - 1)));

    *first = low / TILE_SIDE;
    *last = high / TILE_SIDE;
    return low <= high;
}

INLINE unsigned set_up(Points a, Points b, Points c, Setup *s)
{
    Points ab = subtract(b, a), ac = subtract(c, a);
    Floats area = ab.x * ac.y - ab.y * ac.x, inverse = 1 / area;
    Ints visible = find_span(a.x, b.x, c.x, &s->left, &s->right) &
                   find_span(a.y, b.y, c.y, &s->bottom, &s->top) & (absolute(area) > 1e-12F);

    s->a = a;
    s->ux = ac.y * inverse;
    s->uy = -ac.x * inverse;
    s->vx = -ab.y * inverse;
    s->vy = ab.x * inverse;
    s->rise_b = ab.z;
    s->rise_c = ac.z;
    s->slack =
        lesser(OVERLAP * (absolute(s->ux) + absolute(s->uy) + absolute(s->vx) + absolute(s->vy)),
               splat(0.01F));
    return mask_bits(visible);
}

INLINE void draw_tile(const Setup *s, int lane, int column, int row, Tile *tile)
{
    for (int pixel = 0; pixel < TILE; pixel += LANES) {
        Ints number = lane_numbers() + pixel;
        Floats x = to_floats((number & 3) + column * TILE_SIDE) - s->a.x[lane];
        Floats y = to_floats((number >> 2) + row * TILE_SIDE) - s->a.y[lane];
        Floats u = s->ux[lane] * x + s->uy[lane] * y, v = s->vx[lane] * x + s->vy[lane] * y;
        Floats z = s->a.z[lane] + u * s->rise_b[lane] + v * s->rise_c[lane];
        Ints inside = least(u, v, 1 - u - v) >= -s->slack[lane];
        float *near = tile->from[0] + pixel, *far = tile->from[1] + pixel;

        store(near, greater(keep(inside, z), load(near)));
        store(far, greater(keep(inside, 1 - z), load(far)));
    }
}

/* The greatest value of slope_x * x + slope_y * y in the tiles whose first pixels are at x, y. */
INLINE Floats peak(float slope_x, float slope_y, Floats x, float y)
{
    const float reach = TILE_SIDE - 1;

    return slope_x * (x + (slope_x > 0 ? reach : 0)) + slope_y * (y + (slope_y > 0 ? reach : 0));
}

/* A bit for each tile of a row that the triangle may touch. Long slivers miss most of their box. */
INLINE uint32_t touched_tiles(const Setup *s, int lane, int row)
{
    float ux = s->ux[lane], uy = s->uy[lane], vx = s->vx[lane], vy = s->vy[lane];
    float y = (float)(row * TILE_SIDE) - s->a.y[lane];
    uint32_t touched = 0;

    for (int first = s->left[lane]; first <= s->right[lane]; first += LANES) {
        Ints column = lane_numbers() + first;
        Floats x = to_floats(column * TILE_SIDE) - s->a.x[lane];
        Floats best =
            least(peak(ux, uy, x, y), peak(vx, vy, x, y), 1 + peak(-ux - vx, -uy - vy, x, y));

        touched |= mask_bits((best >= -2 * s->slack[lane]) & (column <= s->right[lane])) << first;
    }
    return touched;
}

INLINE void draw(const Setup *s, int lane, Tile tiles[TILES][TILES])
{
    int left = s->left[lane], right = s->right[lane], bottom = s->bottom[lane], top = s->top[lane];
    bool is_broad = (right - left) * (top - bottom) >= 4;
    uint32_t whole_row = (UINT32_C(2) << right) - (UINT32_C(1) << left);

    for (int row = bottom; row <= top; row++) {
        for (unsigned bits = is_broad ? touched_tiles(s, lane, row) : whole_row; bits;) {
            int column = take_lane(&bits);

            draw_tile(s, lane, column, row, &tiles[row][column]);
        }
    }
}

static void untile(Tile tiles[TILES][TILES], DepthImages *images)
{
    for (int row = 0; row < TILES; row++)
        for (int column = 0; column < TILES; column++)
            for (int end = 0; end < 2; end++)
                for (int line = 0; line < TILE_SIDE; line++)
                    memcpy(&images->from[end][row * TILE_SIDE + line][column * TILE_SIDE],
                           &tiles[row][column].from[end][line * TILE_SIDE],
                           TILE_SIDE * sizeof(float));
}

void BUILD(depth_render)(const Soup *soup, int axis, DepthImages *images)
{
    Tile tiles[TILES][TILES] = {0};
    float side = 0, corner[3];

    for (int i = 0; i < 3; i++)
        side = MAX_OF(side, soup->high[i] - soup->low[i]);
    for (int i = 0; i < 3; i++)
        corner[i] = (soup->low[(axis + 1 + i) % 3] + soup->high[(axis + 1 + i) % 3] - side) / 2;

    Points origin = splat_point(corner);
    float scale = 1 / side;

    for (size_t first = 0; first < soup->count; first += LANES) {
        Triangles t = load_turned(soup, first, axis);
        Setup setup;
        unsigned bits = set_up(to_pixels(t.a, origin, scale), to_pixels(t.b, origin, scale),
                               to_pixels(t.c, origin, scale), &setup);

        while (bits)
            draw(&setup, take_lane(&bits), tiles);
    }
    untile(tiles, images);
}
