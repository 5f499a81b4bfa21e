#include "bovw/words.h"

#include "base/common.h"
#include "base/lanes.h"

#define TOGETHER 4

void BUILD(features_project)(const Codebook *codebook, const Feature *features, int count,
                             Coordinates *coordinates)
{
    _Alignas(64) float axes[FEATURE_BYTES][CODEBOOK_AXES], values[TOGETHER][FEATURE_BYTES];

    for (int i = 0; i < FEATURE_BYTES; i++)
        for (int axis = 0; axis < CODEBOOK_AXES; axis++)
            axes[i][axis] = codebook->axes[i][axis];

    /* Several features at once keep several additions under way. */
    for (int first = 0; first < count; first += TOGETHER) {
        for (int k = 0; k < TOGETHER; k++)
            for (int i = 0; i < FEATURE_BYTES; i += LANES)
                store(values[k] + i, load_bytes(features[MIN_OF(first + k, count - 1)] + i));
        for (int axis = 0; axis < CODEBOOK_AXES; axis += LANES) {
            Floats sums[TOGETHER] = {0};

            for (int i = 0; i < FEATURE_BYTES; i++)
                for (int k = 0; k < TOGETHER; k++)
                    sums[k] += values[k][i] * load(axes[i] + axis);
            for (int k = 0; k < MIN_OF(TOGETHER, count - first); k++) {
                Ints whole =
                    round_down(clamp(sums[k] / (1 << COORDINATE_SHIFT), splat(-2048), splat(2047)));

                for (int lane = 0; lane < LANES; lane++)
                    coordinates[first + k].along[axis + lane] = (int16_t)whole[lane];
            }
        }
    }
}
