/*
 * From the scanner's place no point hides another, and the points spread evenly. From anywhere
 * else, some fall together. So the line of sight is the one along which they fill the most cells of
 * a grid that is about as fine as their spacing.
 *
 * Triangles that are wound alike say more: the scanner saw none from behind.
 */
#include "scan/direction.h"

#include <string.h>

#include "base/common.h"
#include "scan/strays.h"

#define MAX_POINTS 60000
#define GRID 1024
#define STARTS 60
#define FINEST_STEP 0.01

/* In spacings. Points of a square grid cannot share a cell that is narrower than 0.71. */
#define CELL 0.8

/*
 * Scans are usually saved in the scanner's frame, so z wins if it scores nearly as well. Points on
 * no grid, which fill fewer cells than REGULAR of their number, give only a broad peak.
 */
#define NEARLY_AS_GOOD 0.985
#define ROUGHLY_AS_GOOD 0.9
#define REGULAR 0.85

/* What an area seen from behind costs, and the share of it that noise can explain. */
#define BACK_PENALTY 30
#define BACK_NOISE 0.005

static size_t points_used(const Cloud *cloud)
{
    return MIN_OF(cloud->count, MAX_POINTS);
}

/* The grid wraps round, which matters only for the few points of a very long shape. */
static double filled_cells(const Cloud *cloud, Vec3 direction, double cell)
{
    static uint64_t filled[GRID * GRID / 64];
    Vec3 u = vec3_across(direction), v = vec3_scale(vec3_cross(direction, u), 1 / cell);
    size_t count = points_used(cloud), cells = 0;
    double offset = STRAY_REACH / cell + 1;

    u = vec3_scale(u, 1 / cell);
    memset(filled, 0, sizeof filled);
    for (size_t i = 0; i < count; i++) {
        Vec3 p = to_vec3(cloud_sample(cloud, i, count));
        unsigned x = (unsigned)(vec3_dot(p, u) + offset), y = (unsigned)(vec3_dot(p, v) + offset);
        unsigned bit = y % GRID * GRID + x % GRID;

        cells += ~filled[bit / 64] >> bit % 64 & 1;
        filled[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return (double)cells;
}

/* Cells of twice the spacing are nearly all filled, so they give the area. */
static double spacing_of_used(const Cloud *cloud, Vec3 direction)
{
    double count = (double)points_used(cloud), spacing = sqrt(2 / count);

    for (int i = 0; i < 4; i++)
        spacing =
            MAX_OF(2 * spacing * sqrt(filled_cells(cloud, direction, 2 * spacing) / count), 1e-3);
    return spacing;
}

double point_spacing(const Cloud *cloud, Vec3 direction)
{
    return spacing_of_used(cloud, direction) *
           sqrt((double)points_used(cloud) / (double)cloud->count);
}

/* The areas that a sample of the triangles shows from the front and from behind. */
static void shown_areas(const Cloud *cloud, Vec3 direction, double *front, double *back)
{
    double side = copysign(1, vec3_dot(cloud->facing, direction));

    *front = *back = 0;
    for (size_t i = 0; i < cloud->normal_count; i++) {
        double area = side * vec3_dot(to_vec3(cloud->normals[i]), direction);

        *front += MAX_OF(area, 0);
        *back += MAX_OF(-area, 0);
    }
}

typedef struct Hunt {
    const Cloud *cloud;
    double cell; /* 0 to judge by the triangles */
    Vec3 best;
    double best_score;
} Hunt;

static bool try_direction(Hunt *hunt, Vec3 direction)
{
    double score, back = 0;

    if (hunt->cell > 0)
        score = filled_cells(hunt->cloud, direction, hunt->cell);
    else
        shown_areas(hunt->cloud, direction, &score, &back);
    score -= BACK_PENALTY * back;
    if (score <= hunt->best_score)
        return false;
    hunt->best = direction;
    hunt->best_score = score;
    return true;
}

static void climb(Hunt *hunt)
{
    hunt->best_score = -INFINITY;
    try_direction(hunt, hunt->best);
    for (int stage = 0, moves = 0; ldexp(0.2, -stage) > FINEST_STEP && moves < 40; moves++) {
        Vec3 centre = hunt->best, aside = vec3_scale(vec3_across(centre), ldexp(0.2, -stage));
        bool has_moved = false;

        for (int i = 0; i < 5; i++) {
            double angle = 2 * M_PI * i / 5 + moves;

            has_moved |= try_direction(
                hunt,
                vec3_unit(vec3_add(centre, vec3_turn(aside, centre, cos(angle), sin(angle)))));
        }
        stage += !has_moved;
    }
}

static const Vec3 z = {0, 0, 1};

static Vec3 by_triangles(const Cloud *cloud)
{
    Hunt hunt = {.cloud = cloud, .best = vec3_unit(cloud->facing)};
    double front, back;

    shown_areas(cloud, z, &front, &back);
    if (back < BACK_NOISE * front && fabs(hunt.best.z) > 0.1)
        return z;
    climb(&hunt);
    return hunt.best;
}

static Vec3 by_points(const Cloud *cloud)
{
    double count = (double)points_used(cloud);
    Hunt hunt = {.cloud = cloud, .cell = CELL * sqrt(1.5 / count)};

    /* A Fibonacci spiral over the hemisphere. */
    for (int i = 0; i < STARTS; i++) {
        double height = (i + 0.5) / STARTS, ring = sqrt(1 - height * height);
        double angle = i * M_PI * (3 - sqrt(5));

        try_direction(&hunt, (Vec3){ring * cos(angle), ring * sin(angle), height});
    }
    hunt.cell = CELL * spacing_of_used(cloud, hunt.best);
    climb(&hunt);

    double enough = hunt.best_score > REGULAR * count ? NEARLY_AS_GOOD : ROUGHLY_AS_GOOD;

    return filled_cells(cloud, z, hunt.cell) >= enough * hunt.best_score ? z : hunt.best;
}

Vec3 find_line_of_sight(const Cloud *cloud)
{
    return cloud_is_wound(cloud) ? by_triangles(cloud) : by_points(cloud);
}
