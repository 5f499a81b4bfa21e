/*
 * DSR, the hybrid descriptor (Vranic 2005): the low frequencies of DBF and SIL, and all of RSH,
 * each block scaled so that its sum is its length.
 */
#include <string.h>

#include "descriptor/describe.h"

/* DBF up to |p| + |q| = 5, and half of SIL. */
#define PER_IMAGE 31
#define PER_OUTLINE 50

_Static_assert(DIMENSIONS_dsr == 6 * PER_IMAGE + 3 * PER_OUTLINE + DIMENSIONS_rsh, "three blocks");

/* Copies the first `kept` numbers from each of a kind's equal sections. */
static float *add_block(Subject *subject, KindId kind, int sections, int kept, float *out)
{
    const float *source = subject_vector(subject, kind);

    for (int i = 0; i < sections; i++)
        memcpy(out + i * kept, source + i * (kinds[kind].dimensions / sections),
               (size_t)kept * sizeof *out);
    scale_to_sum(out, sections * kept, sections * kept);
    return out + sections * kept;
}

void describe_dsr(Subject *subject, float *vector)
{
    vector = add_block(subject, KIND_dbf, 6, PER_IMAGE, vector);
    vector = add_block(subject, KIND_sil, 3, PER_OUTLINE, vector);
    add_block(subject, KIND_rsh, 1, DIMENSIONS_rsh, vector);
}
