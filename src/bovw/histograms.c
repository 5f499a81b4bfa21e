#include "bovw/histograms.h"

#include <string.h>

#include "base/common.h"
#include "base/sort.h"
#include "bovw/portrait.h"
#include "bovw/sampling.h"
#include "bovw/viewpoints.h"
#include "bovw/words.h"
#include "geometry/pose.h"
#include "scan/scan.h"

/*
 * The nearest stored view is typically 10 degrees off a scan's direction, so the scan's features
 * come from a ring of directions that far round its own.
 */
#define SCAN_TILTS 6
#define SCAN_TILT 0.18

/* A gap of middling size may be a dropout or a real opening, so half of the ring assumes each. */
static const int largest_holes[] = {150, 600};

static struct {
    DepthImages images;
    _Alignas(64) float portrait[IMAGE_SIDE * IMAGE_SIDE];
    Feature features[MAX_SAMPLES];
} work;

static void render(const Soup *soup, Vec3 direction)
{
    Camera camera = view_camera(soup, direction);

    if (work.images.side == 0)
        work.images = depth_images_create(IMAGE_SIDE);
    SIMD(depth_render)(soup, &camera, &work.images);
}

/* The seed is fixed, so that a mesh always gives the same value. */
static int describe_end(int end, const Settings *settings, int wanted, int seed, Feature *features)
{
    Random random = {(uint64_t)seed};

    SIMD(portrait_make)(work.images.from[end], end == 1, work.portrait);
    return sample_features(work.portrait, settings, wanted, &random, features);
}

/* A model's views, which come in opposite pairs because one pass renders both. */
typedef struct Tour {
    Soup soup;
    Pose pose;
    Vec3 directions[MAX_VIEWS / 2];
} Tour;

static bool tour_begin(Tour *tour, const Mesh *mesh, const Settings *settings, Failure *failure)
{
    tour->soup = (Soup){0};
    viewpoints(settings->views, tour->directions);
    if (pose_mesh(mesh, &tour->soup, &tour->pose, failure))
        return true;
    soup_free(&tour->soup);
    return false;
}

/* Views must be asked for in order. */
static int tour_features(const Tour *tour, int view, const Settings *settings, int wanted,
                         Feature *features)
{
    if (view % 2 == 0)
        render(&tour->soup, tour->directions[view / 2]);
    return describe_end(view % 2, settings, wanted, view, features);
}

static Vec3 tour_direction_in_file(const Tour *tour, int view)
{
    Vec3 posed = vec3_scale(tour->directions[view / 2], view % 2 ? -1 : 1);
    const Vec3 *axes = tour->pose.axes;

    return vec3_add(vec3_add(vec3_scale(axes[0], posed.x), vec3_scale(axes[1], posed.y)),
                    vec3_scale(axes[2], posed.z));
}

static uint16_t *begin_histogram(const Codebook *codebook, int views, Histogram *histogram)
{
    *histogram = (Histogram){
        .version = FORMAT_VERSION,
        .views = (uint8_t)views,
        .total = codebook->settings.samples,
        .vocabulary = {{codebook->identity[0], codebook->identity[1]}, codebook->settings.words}};
    return histogram->data;
}

/* Counts the words of work.features, and scales them to the same total as every other view's. */
static uint16_t *add_view(const Codebook *codebook, int count, Vec3 direction, uint16_t *out)
{
    static uint32_t found[2 * MAX_SAMPLES], counts[MAX_SAMPLES];
    static uint16_t words[MAX_SAMPLES];
    size_t distinct = 0;

    features_to_words(codebook, work.features, count, found);
    sort_keys(found, found + count, (size_t)count);
    for (int i = 0; i < count; i++) {
        bool is_new = i == 0 || found[i] != found[i - 1];

        distinct += is_new;
        words[distinct - 1] = (uint16_t)found[i];
        counts[distinct - 1] = is_new ? 1 : counts[distinct - 1] + 1;
    }
    direction = vec3_scale(vec3_unit(direction), INT16_MAX);
    return view_write(
        (int16_t[]){(int16_t)lrint(direction.x), (int16_t)lrint(direction.y),
                    (int16_t)lrint(direction.z)},
        found, tallies_rescale(counts, words, distinct, codebook->settings.samples, found), out);
}

bool histogram_of_model(const Mesh *mesh, const Codebook *codebook, Histogram *histogram,
                        Failure *failure)
{
    const Settings *settings = &codebook->settings;
    uint16_t *out = begin_histogram(codebook, settings->views, histogram);
    Tour tour;

    if (!tour_begin(&tour, mesh, settings, failure))
        return false;
    for (int view = 0; view < settings->views; view++) {
        int count = tour_features(&tour, view, settings, settings->samples, work.features);

        out = add_view(codebook, count, tour_direction_in_file(&tour, view), out);
    }
    soup_free(&tour.soup);
    return true;
}

bool features_of_model(const Mesh *mesh, const Settings *settings, Feature *features, int *count,
                       Failure *failure)
{
    int each = MIN_OF(*count / settings->views, settings->samples);
    Random random = {mesh->triangle_count};
    Tour tour;

    if (!tour_begin(&tour, mesh, settings, failure))
        return false;
    *count = 0;
    for (int view = 0; view < settings->views; view++) {
        /* Only dense sampling looks the same with fewer samples. The others are thinned. */
        int wanted = settings->sampling == SAMPLING_DENSE ? each : settings->samples;
        int found = tour_features(&tour, view, settings, wanted, work.features);

        for (int i = 0, left = MIN_OF(each, found); left > 0; i++) {
            if (random_below(&random, found - i) < left) {
                memcpy(features[(*count)++], work.features[i], FEATURE_BYTES);
                left--;
            }
        }
    }
    soup_free(&tour.soup);
    return true;
}

bool histogram_of_scan(const Mesh *scan, Vec3 direction, const Codebook *codebook,
                       Histogram *histogram, Failure *failure)
{
    const Settings *settings = &codebook->settings;
    static ScanView view;
    Soup surface = {0};
    int count = 0;

    if (!scan_view(scan, direction, &view, failure))
        return false;
    for (int guess = 0; guess < 2; guess++) {
        scan_surface(&view, largest_holes[guess], &surface);
        for (int i = guess; i < SCAN_TILTS; i += 2) {
            double angle = 2 * M_PI * i / SCAN_TILTS;
            int wanted = (settings->samples + i) / SCAN_TILTS;

            render(&surface, (Vec3){SCAN_TILT * cos(angle), SCAN_TILT * sin(angle), 1});
            count += describe_end(0, settings, wanted, i, work.features + count);
        }
    }
    add_view(codebook, count, view.direction, begin_histogram(codebook, 1, histogram));
    soup_free(&surface);
    return true;
}
