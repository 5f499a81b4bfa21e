/*
 * DBF, the depth buffer descriptor (Vranic 2004): for six depth images, the Fourier magnitudes with
 * |p| + |q| <= 8, one of each conjugate pair, by rising |p| + |q|.
 */
#include <cblas.h>
#include <stdlib.h>

#include "descriptor/describe.h"
#include "descriptor/fourier.h"
#include "geometry/depth.h"

#define BAND 8
#define SIDE 128

_Static_assert(DIMENSIONS_dbf == 6 * (BAND * (BAND + 1) + 1), "73 magnitudes for each image");

/*
 * Only 9 of the vertical frequencies are wanted, so a product with their waves replaces the first
 * pass of a 2D transform, and leaves FFTW 9 rows and not 128.
 */
static struct {
    _Alignas(64) float waves[2][BAND + 1][SIDE]; /* real and imaginary part, q, row */
    _Alignas(64) float rows[2][BAND + 1][SIDE];  /* real and imaginary part, q, column */
    _Alignas(64) fftwf_complex signal[BAND + 1][SIDE], spectrum[BAND + 1][SIDE];
    DepthImages images;
    fftwf_plan plan;
} work;

static void prepare(void)
{
    for (int q = 0; q <= BAND; q++) {
        for (int row = 0; row < SIDE; row++) {
            work.waves[0][q][row] = (float)cos(2 * M_PI * q * row / SIDE);
            work.waves[1][q][row] = (float)-sin(2 * M_PI * q * row / SIDE);
        }
    }
    work.images = depth_images_create(SIDE);
    work.plan = fftwf_plan_many_dft(1, (int[]){SIDE}, BAND + 1, work.signal[0], NULL, 1, SIDE,
                                    work.spectrum[0], NULL, 1, SIDE, FFTW_FORWARD, PLANNING);
}

static float *describe_image(const float *image, float *out)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2 * (BAND + 1), SIDE, SIDE, 1,
                work.waves[0][0], SIDE, image, SIDE, 0, work.rows[0][0], SIDE);
    for (int q = 0; q <= BAND; q++)
        for (int column = 0; column < SIDE; column++)
            work.signal[q][column] =
                __builtin_complex(work.rows[0][q][column], work.rows[1][q][column]);
    fftwf_execute(work.plan);

    for (int ring = 0; ring <= BAND; ring++)
        for (int p = ring ? 1 - ring : 0; p <= ring; p++)
            *out++ = magnitude(work.spectrum[ring - abs(p)][(p + SIDE) % SIDE]);
    return out;
}

void describe_dbf(Subject *subject, float *vector)
{
    if (work.plan == NULL)
        prepare();
    for (int axis = 0; axis < 3; axis++) {
        Camera camera = camera_along_axis(&subject->model->soup, axis);

        SIMD(depth_render)(&subject->model->soup, &camera, &work.images);
        for (int end = 0; end < 2; end++)
            vector = describe_image(work.images.from[end], vector);
    }
}
