/* One query's access to the stored rows. */
#pragma once

#include "index/descriptor/descent.h"
#include "index/queue.h"

/* One ORDER BY item, or the centre of a range. */
typedef struct Target {
    Metric metric;
    const uint16_t *values;
} Target;

typedef struct Probe {
    Descent descent;
    SketchProbe sketches[SKETCH_LEVELS];
    SketchReach reach;
    double unit; /* what a bound of 1 is worth */

    /* Bits by slot_ordinal(). A row is queued once, though a split can show it a second time. */
    uint64 *sighted, *queued;
    size_t ordinals;
    BlockNumber *segments; /* of the sighted rows */

    /* The rows in hand. */
    Slot *slots;
    int32 *bounds;
    size_t count, capacity;
} Probe;

void probe_begin(Probe *probe, Relation index, const Meta *meta, const SegmentShape *shape,
                 const Target *target);

/* Lists this many leaves, or WHOLE_TREE, with the nearest centres. */
void probe_list_leaves(Probe *probe, int count);

/* Queues the rows of the listed leaves whose bounds are at most `limit`. */
void probe_sweep(Probe *probe, int32 limit, Queue *queue);

/* Queues about `rows` rows of least coarse bound, from the nearest `leaves` of the listed leaves.
 */
void probe_scout(Probe *probe, int leaves, size_t rows, Queue *queue);

void probe_distances(const Probe *probe, const Target *target, const Slot *slots, int count,
                     double *distances);
