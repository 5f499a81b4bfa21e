/*
 * Two copies nearly always get the same pose, up to a symmetry. So the guesses are the ways to swap
 * and reverse axes, and for round parts, the turns between. The best few are refined and then
 * proved.
 */
#include "compare/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/threads.h"
#include "compare/surface.h"

/* In spreads. A circle of 16 facets is within this of a true one, and a 15% stretch is not. */
#define TOLERANCE 0.045

/* A fit this good ends the search. */
#define EXACT 2e-3

/* A move or a growth below this, in radii, is the rounding of a file's numbers. */
#define LEAST_CHANGE 2e-4

/* A guess whose mean misfit is this large is not worth refining. */
#define HOPELESS 0.1

/* Axes whose spreads are within this ratio may have changed places. */
#define ALIKE_SPREADS 1.06

/* Turns to try in a quarter of a circle. Refining cannot pass from one tooth of a gear to the next.
 */
#define COARSE_STEPS 9
#define FINE_STEPS 60

#define MAX_GUESSES (24 * FINE_STEPS)
#define FIRST_SAMPLES 24
#define REFINED 5

typedef struct Fit {
    Placement placement;
    double error;
} Fit;

static bool are_alike(double a, double b)
{
    return a < ALIKE_SPREADS * b && b < ALIKE_SPREADS * a;
}

static bool keeps_spreads(const Surface *surface, const Vec3 images[3])
{
    const Vec3 s = surface->spreads;

    return are_alike(s.x, fabs(vec3_dot(images[0], s))) &&
           are_alike(s.y, fabs(vec3_dot(images[1], s))) &&
           are_alike(s.z, fabs(vec3_dot(images[2], s)));
}

static bool may_match(const Surface *a, const Surface *b)
{
    return are_alike(a->spreads.x, b->spreads.x) && are_alike(a->spreads.y, b->spreads.y) &&
           are_alike(a->spreads.z, b->spreads.z);
}

/* Lists the guesses that reverse handedness, or those that keep it. */
static int list_guesses(const Surface *from, bool reverses, int steps, Fit *guesses)
{
    static const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Vec3 pivot = axes[are_alike(from->spreads.x, from->spreads.y) ? 2 : 0];
    int count = 0;

    for (int code = 0; code < 48; code++) {
        int first = code / 16, second = (first + 1 + code / 8 % 2) % 3;
        int order[] = {first, second, 3 - first - second};
        Vec3 images[3];

        for (int i = 0; i < 3; i++)
            images[i] = vec3_scale(axes[order[i]], code >> i & 1 ? -1 : 1);
        if (!keeps_spreads(from, images) ||
            (vec3_dot(vec3_cross(images[0], images[1]), images[2]) < 0) != reverses)
            continue;
        for (int step = 0; step < steps; step++)
            guesses[count++].placement =
                place_within(&(Placement){images[0], images[1], images[2]},
                             placement_turning(pivot, M_PI / 2 * step / steps));
    }
    return count;
}

static int by_error(const void *left, const void *right)
{
    double a = ((const Fit *)left)->error, b = ((const Fit *)right)->error;

    return (a > b) - (a < b);
}

static void consider(const Surface *from, const Placement *placement, const Surface *to, Fit *best)
{
    double error = surface_deviation(from, placement, to, IN_SPREADS, fmin(best->error, TOLERANCE));

    /* Past the tolerance, the error was cut short, and the earlier guess is the likelier. */
    if (error < best->error && (error <= TOLERANCE || isinf(best->error)))
        *best = (Fit){*placement, error};
}

static void try_guesses(const Surface *from, const Surface *to, bool reverses, int steps, Fit *best)
{
    static Fit guesses[MAX_GUESSES];
    int count = list_guesses(from, reverses, steps, guesses);

    for (int i = 0; i < count; i++)
        guesses[i].error = surface_misfit(from, &guesses[i].placement, to, FIRST_SAMPLES);
    qsort(guesses, (size_t)count, sizeof *guesses, by_error);

    /* A small feature can part guesses that the samples cannot, so all plain ones get a look. */
    for (int i = 0; i < count && steps == 1 && best->error > EXACT && guesses[i].error < TOLERANCE;
         i++)
        consider(from, &guesses[i].placement, to, best);
    for (int i = 0;
         i < MIN_OF(count, REFINED) && best->error > EXACT && guesses[i].error < HOPELESS; i++) {
        Placement refined = guesses[i].placement;

        /* On a thin part, refining can run away. */
        surface_refine(from, &refined, to);
        if (surface_misfit(from, &refined, to, FIRST_SAMPLES) < HOPELESS)
            consider(from, &refined, to, best);
    }
    if (count > 0 && isinf(best->error))
        best->placement = guesses[0].placement;
}

static Fit best_fit(const Surface *from, const Surface *to, bool reverses, Fit best)
{
    Vec3 s = from->spreads;

    if (best.error > EXACT)
        try_guesses(from, to, reverses, 1, &best);
    if (!may_match(from, to) || !(are_alike(s.x, s.y) || are_alike(s.y, s.z)))
        return best;
    if (best.error > EXACT)
        try_guesses(from, to, reverses, COARSE_STEPS, &best);
    if (best.error > TOLERANCE && isfinite(best.error))
        try_guesses(from, to, reverses, FINE_STEPS, &best);
    return best;
}

/* From a posed soup to its file. */
static Placement unposing(const Pose *pose)
{
    Placement placement =
        placement_scaled(&(Placement){pose->axes[0], pose->axes[1], pose->axes[2]}, pose->radius);

    placement.origin = pose->centre;
    return placement;
}

static Placement between_files(const Pose poses[2], const Placement *posed)
{
    Placement out_of_first = unposing(&poses[0]), into_second = unposing(&poses[1]);

    return place_within(&into_second, place_within(posed, placement_inverse(&out_of_first)));
}

/* A symmetric part fits in many ways, and should be told in the plainest. */
static Fit fit_unturned(const Surface *from, const Surface *to, const Pose poses[2])
{
    Placement unturned = {pose_inside(&poses[1], poses[0].axes[0]),
                          pose_inside(&poses[1], poses[0].axes[1]),
                          pose_inside(&poses[1], poses[0].axes[2])};
    Fit fit = {unturned, INFINITY};

    if (may_match(from, to) && surface_misfit(from, &unturned, to, FIRST_SAMPLES) < TOLERANCE)
        consider(from, &unturned, to, &fit);
    return fit;
}

/* A change of place or size counts only if it is more than the surfaces differ anyway. */
static Likeness likeness_of(const Pose poses[2], const Placement *placement, double deviation)
{
    double slack = fmax(LEAST_CHANGE, 2 * deviation), turn = 0;
    Vec3 shift = vec3_sub(place_point(placement, poses[0].centre), poses[0].centre);

    if (vec3_dot(vec3_cross(placement->x, placement->y), placement->z) < 0)
        return LIKENESS_MIRRORED;
    if (fabs(vec3_length(placement->x) - 1) > slack)
        return LIKENESS_RESCALED;
    for (int i = 0; i < 3; i++)
        turn = fmax(turn, vec3_length(vec3_sub(place_direction(placement, poses[0].axes[i]),
                                               poses[0].axes[i])));
    return fmax(turn, vec3_length(shift) / poses[0].radius) > slack ? LIKENESS_MOVED
                                                                    : LIKENESS_IDENTICAL;
}

static void describe_fit(const Soup *second, const Placement *p, double deviation,
                         Comparison *comparison)
{
    float size = 0;

    for (int axis = 0; axis < 3; axis++)
        size = MAX_OF(size, second->high[axis] - second->low[axis]);
    *comparison = (Comparison){.scale = vec3_length(p->x),
                               .transform = {{p->x.x, p->y.x, p->z.x, p->origin.x},
                                             {p->x.y, p->y.y, p->z.y, p->origin.y},
                                             {p->x.z, p->y.z, p->z.z, p->origin.z},
                                             {0, 0, 0, 1}},
                               .deviation = deviation / size};
}

/* A part that equals its own mirror image fits without one. */
static Fit find_fit(const Surface *from, const Surface *to, const Pose poses[2])
{
    bool reverses = poses[0].mirrored != poses[1].mirrored;
    Fit fit = best_fit(from, to, reverses, fit_unturned(from, to, poses));

    if (fit.error <= TOLERANCE || !may_match(from, to))
        return fit;

    Fit mirrored = best_fit(from, to, !reverses, (Fit){AS_IS, INFINITY});

    return mirrored.error <= TOLERANCE ? mirrored : fit;
}

/* As when a file is there twice, which needs no search. */
static bool are_posed_alike(const Soup soups[2], const Pose poses[2])
{
    for (int axis = 0; axis < 3; axis++)
        if (vec3_length(vec3_sub(poses[0].axes[axis], poses[1].axes[axis])) > 0)
            return false;
    return soups[0].count == soups[1].count &&
           memcmp((const char *)soups[0].blocks, (const char *)soups[1].blocks,
                  soup_blocks(soups) * sizeof(SoupBlock)) == 0;
}

void compare_models(const Soup soups[2], const Pose poses[2], bool verdict_only,
                    Comparison *comparison)
{
    Fit fit = {AS_IS, are_posed_alike(soups, poses) ? 0 : INFINITY};
    Surface surfaces[2], *from = &surfaces[0], *to = &surfaces[1];
    double deviation = 0;

    for (int i = 0; i < 2; i++)
        surface_measure(&surfaces[i], &soups[i]);
    if (fit.error > 0 && (!verdict_only || may_match(from, to))) {
        IN_PARALLEL
        for (int i = 0; i < 2; i++)
            surface_prepare(&surfaces[i], &soups[i]);
        fit = find_fit(from, to, poses);
        if (fit.error > 0 && (!verdict_only || fit.error <= TOLERANCE))
            deviation = surface_deviation(from, &fit.placement, to, IN_RADII, INFINITY);
        box_tree_free(&from->tree);
        box_tree_free(&to->tree);
    }

    Placement placement = between_files(poses, &fit.placement);

    describe_fit(&soups[1], &placement, deviation, comparison);
    comparison->likeness = fit.error <= TOLERANCE && may_match(from, to)
                               ? likeness_of(poses, &placement, deviation)
                               : LIKENESS_NONE;
}
