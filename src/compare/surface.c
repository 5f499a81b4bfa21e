#include "compare/surface.h"

#include "base/common.h"
#include "geometry/eigen.h"
#include "geometry/moments.h"

/* In radii. Below this, the rounding of a file's numbers would count as a difference. */
#define LEAST_SPREAD 0.004

/* In radii. */
#define LEAST_WIDTH 2e-4

/* In spreads. A triangle with no side this long is judged well enough by its corners. */
#define LONG_SIDE 0.02

#define POINTS_BETWEEN 4096
#define RECENT_CORNERS 1024

/* Distances below these are rounding, in radii and in spreads. Searches stop there. */
static const float noise[] = {1e-4F, 1e-3F};

static double area_of(const Soup *soup, size_t t)
{
    return vec3_length(vec3_normal(soup_corner(soup, t, 0), soup_corner(soup, t, 1),
                                   soup_corner(soup, t, 2))) /
           2;
}

/* Successive points fill the triangle evenly (the R2 sequence of Roberts). */
static Vec3 point_in(const Soup *soup, size_t t, size_t number)
{
    double u = (uint32_t)(1288490189 + 3242174889U * number) * 0x1p-32;
    double v = (uint32_t)(1288490189 + 2447445414U * number) * 0x1p-32;
    Vec3 a = soup_corner(soup, t, 0);

    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    return vec3_add(a, vec3_add(vec3_scale(vec3_sub(soup_corner(soup, t, 1), a), u),
                                vec3_scale(vec3_sub(soup_corner(soup, t, 2), a), v)));
}

void surface_measure(Surface *surface, const Soup *soup)
{
    double spreads[3];
    Moments moments;

    SIMD(soup_moments)(soup, (float[3]){0}, &moments);
    for (int axis = 0; axis < 3; axis++)
        spreads[axis] = fmax(sqrt(moments.second[axis][axis] / moments.area), LEAST_SPREAD);
    *surface = (Surface){.area = moments.area, .spreads = {spreads[0], spreads[1], spreads[2]}};
}

void surface_prepare(Surface *surface, const Soup *soup)
{
    double covered = 0;

    surface->tree = box_tree_build(soup);

    /* A stride near the golden ratio shuffles the samples. */
    soup = &surface->tree.soup;
    for (size_t t = 0, taken = 0; t < soup->count; t++) {
        covered += area_of(soup, t) / surface->area * SURFACE_SAMPLES;
        for (; taken < SURFACE_SAMPLES && ((double)taken + 0.5 < covered || t + 1 == soup->count);
             taken++)
            surface->samples[taken * 157 % SURFACE_SAMPLES] = point_in(soup, t, taken);
    }
}

static Nearest nearest_on(const Surface *surface, Yardstick yardstick)
{
    Vec3 s = yardstick == IN_RADII ? (Vec3){1, 1, 1} : surface->spreads;

    return (Nearest){{(float)(1 / s.x), (float)(1 / s.y), (float)(1 / s.z)}, noise[yardstick]};
}

double surface_misfit(const Surface *from, const Placement *placement, const Surface *to,
                      int samples)
{
    Nearest nearest = nearest_on(to, IN_SPREADS);
    double sum = 0;

    for (int i = 0; i < samples; i++) {
        SIMD(box_tree_find)(&to->tree, place_point(placement, from->samples[i]), &nearest);
        sum += nearest.distance;
    }
    return sum / samples;
}

/* Triangles that share a corner are near in the tree's order, so a small table finds most. */
static bool is_new_corner(Vec3 recent[RECENT_CORNERS], Vec3 corner)
{
    Vec3 *slot =
        &recent[(uint64_t)(int64_t)vec3_dot(corner, (Vec3){1.1e7, 2.3e7, 3.7e7}) % RECENT_CORNERS];
    bool is_new = slot->x != corner.x || slot->y != corner.y || slot->z != corner.z;

    *slot = corner;
    return is_new;
}

/* Rounding gives three points on a line some area in one file, and none in another. */
static bool is_line(const Soup *soup, size_t t, double area)
{
    Vec3 a = soup_corner(soup, t, 0);
    double length = fmax(vec3_length(vec3_sub(soup_corner(soup, t, 1), a)),
                         vec3_length(vec3_sub(soup_corner(soup, t, 2), a)));

    return 2 * area < length * fmin(LEAST_WIDTH, 0.01 * length);
}

static bool has_long_side(const Vec3 corners[3], Vec3 spreads)
{
    for (int i = 1; i < 3; i++) {
        Vec3 side = vec3_sub(corners[i], corners[0]);

        if (fabs(side.x) > LONG_SIDE * spreads.x || fabs(side.y) > LONG_SIDE * spreads.y ||
            fabs(side.z) > LONG_SIDE * spreads.z)
            return true;
    }
    return false;
}

/* Only a point that is further than all before it needs its true distance. */
static void reach(const Surface *to, Vec3 point, Nearest *nearest)
{
    SIMD(box_tree_find)(&to->tree, point, nearest);
    nearest->enough = MAX_OF(nearest->enough, nearest->distance);
}

static void go_one_way(const Surface *from, const Placement *placement, const Surface *to,
                       Nearest *nearest, double limit)
{
    const Soup *soup = &from->tree.soup;
    Vec3 recent[RECENT_CORNERS] = {{NAN}};
    double owed = 0;

    for (size_t t = 0, number = 0; t < soup->count && nearest->enough <= limit; t++) {
        double area = area_of(soup, t);
        Vec3 corners[] = {soup_corner(soup, t, 0), soup_corner(soup, t, 1),
                          soup_corner(soup, t, 2)};
        Vec3 middle = vec3_scale(vec3_add(corners[0], vec3_add(corners[1], corners[2])), 1.0 / 3);
        bool has_area = !is_line(soup, t, area);

        for (int i = 0; i < 3 && has_area; i++)
            if (is_new_corner(recent, corners[i]))
                reach(to, place_point(placement, corners[i]), nearest);
        /* The wall of a hole in a sheet has next to no area, and its corners lie on the faces. */
        if (has_area && has_long_side(corners, from->spreads))
            reach(to, place_point(placement, middle), nearest);
        owed += area / from->area * POINTS_BETWEEN;
        while ((double)number + 1 <= owed)
            reach(to, place_point(placement, point_in(soup, t, number++)), nearest);
    }
}

double surface_deviation(const Surface *from, const Placement *placement, const Surface *to,
                         Yardstick yardstick, double limit)
{
    Nearest there = nearest_on(to, yardstick), back = nearest_on(from, yardstick);
    Placement inverse = placement_inverse(placement);

    go_one_way(from, placement, to, &there, limit);
    back.enough = there.enough;
    go_one_way(to, &inverse, from, &back, limit);
    return back.enough > noise[yardstick] ? back.enough : 0;
}

/* Three of turning, three of moving, and one of growth. */
#define FREEDOMS 7
#define STEPS 6
#define SETTLED 5e-4

/* Holds still what the surface leaves free, such as the turn of a cylinder. */
#define DAMPING 1e-3

/* One step of point-to-plane ICP (Chen and Medioni 1992). */
static void find_step(const Surface *from, const Placement *placement, const Surface *to,
                      double step[FREEDOMS])
{
    double matrix[FREEDOMS][FREEDOMS] = {0};
    Nearest nearest = nearest_on(to, IN_RADII);

    for (int i = 0; i < FREEDOMS; i++) {
        matrix[i][i] = DAMPING;
        step[i] = 0;
    }
    for (int sample = 0; sample < SURFACE_SAMPLES; sample++) {
        Vec3 p = place_point(placement, from->samples[sample]);

        SIMD(box_tree_find)(&to->tree, p, &nearest);

        const Soup *soup = &to->tree.soup;
        Vec3 n = vec3_unit(vec3_normal(soup_corner(soup, nearest.triangle, 0),
                                       soup_corner(soup, nearest.triangle, 1),
                                       soup_corner(soup, nearest.triangle, 2)));
        Vec3 turn = vec3_cross(p, n);
        double row[] = {turn.x, turn.y, turn.z, n.x, n.y, n.z, vec3_dot(p, n)};
        double gap = vec3_dot(vec3_sub(soup_corner(soup, nearest.triangle, 0), p), n);

        for (int i = 0; i < FREEDOMS && isfinite(gap); i++) {
            step[i] += row[i] * gap;
            for (int j = 0; j < FREEDOMS; j++)
                matrix[i][j] += row[i] * row[j];
        }
    }
    solve_symmetric(matrix[0], step, FREEDOMS);
}

void surface_refine(const Surface *from, Placement *placement, const Surface *to)
{
    for (int i = 0; i < STEPS; i++) {
        double step[FREEDOMS];

        find_step(from, placement, to, step);

        Vec3 turn = {step[0], step[1], step[2]};
        double angle = vec3_length(turn);
        Placement change = placement_turning(angle > 0 ? vec3_unit(turn) : (Vec3){1, 0, 0}, angle);

        change = placement_scaled(&change, 1 + MIN_OF(MAX_OF(step[6], -0.01), 0.01));
        change.origin = (Vec3){step[3], step[4], step[5]};
        *placement = place_within(&change, *placement);
        if (angle + vec3_length(change.origin) + fabs(step[6]) < SETTLED)
            return;
    }
}
