/* One query's access to the stored rows, which are numbered in the order of their slots. */
#pragma once

#include "index/descriptor/segment.h"

/* The coarse bound of a slot that is free, or that the search has dealt with. */
#define NO_BOUND INT32_MAX

#define PROBE_BATCH 1024

/* One ORDER BY item. */
typedef struct Target {
    Metric metric;
    const uint16_t *values;
} Target;

typedef struct Probe {
    Relation index;
    const SegmentShape *shape;
    SketchProbe sketches[SKETCH_LEVELS];
    double unit; /* what a bound of 1 is worth */
    BlockNumber *segments;
    uint32 rows;     /* a multiple of 16 */
    int32_t *bounds; /* each row's coarse bound */
} Probe;

/* Reads the coarse codes of all the segments on the roster. */
void probe_begin(Probe *probe, Relation index, const Roster *roster, const Target *target);

/* These two take at most PROBE_BATCH rows. Rising rows are quickest. */
void probe_fine_bounds(const Probe *probe, const uint32 *rows, int count, int32_t *bounds);
void probe_distances(const Probe *probe, const Target *target, const uint32 *rows, int count,
                     double *distances);

/* Returns false if vacuum has freed the row's slot since the probe began. */
bool probe_tid(const Probe *probe, uint32 row, ItemPointer tid);
