/*
 * Where descriptors are stored. A segment is a roster page, followed by blocks of its rows' fine
 * codes, and then blocks of their values.
 */
#pragma once

#include "distance/sketch.h"
#include "index/descriptor/shelf.h"

/* Eight codes of this size fit in any node. */
#define MAX_COARSE_BYTES 960

/* About how much of the values a segment holds. */
#define SEGMENT_BYTES (512 * 1024)

/* What follows from an index's recipe. */
typedef struct SegmentShape {
    Metric metric;    /* at default weights */
    int rows, blocks; /* of a segment */
    int coarse_bytes;
    Shelf fine, values; /* there are no fine codes if their size is 0 */
    uint32 sketch_fingerprint;

    /* For leaves, their parents, and the nodes above. */
    int reference_bytes[3], node_capacity[3];
    SketchProbe coarse; /* the weights by which rows are clustered */
    double coarse_unit;
} SegmentShape;

/* The result lasts as long as the backend. */
const SegmentShape *segment_shape(const Recipe *recipe);

/* Measures from one code to others. */
static inline SketchProbe coarse_probe(const SegmentShape *shape, const uint8_t *code)
{
    return (SketchProbe){code, shape->coarse.weights, shape->coarse.groups, 0};
}

/* The three forms of a row. */
typedef struct Forms {
    uint8_t *coarse, *fine;
    uint16_t *values;
} Forms;

/* Allocates all three, in one piece that starts with the values. */
Forms forms_make(const SegmentShape *shape, const uint16_t *values);

/* Adds the fine code and the values to the writer's current change. */
void segment_write(Writer *writer, const SegmentShape *shape, Slot slot, const Forms *forms);

/* Differs for each slot, and is not much more than their count. */
static inline size_t slot_ordinal(const SegmentShape *shape, Slot slot)
{
    return (size_t)(slot.page / (uint32)shape->blocks) * (size_t)shape->rows + (size_t)slot.number;
}
