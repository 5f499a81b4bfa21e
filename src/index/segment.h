/*
 * Where descriptors are stored. A segment is a roster page with the rows' coarse codes, followed by
 * blocks of their fine codes, and then blocks of their values.
 */
#pragma once

#include "distance/sketch.h"
#include "index/shelf.h"

/* The same for every segment of an index. */
typedef struct SegmentShape {
    Layout layout;
    int rows, blocks;
    int coarse_bytes;
    Shelf fine, values;
    uint32 sketch_fingerprint;
} SegmentShape;

/* The result lasts as long as the backend. */
const SegmentShape *segment_shape(const Recipe *recipe);

/* As above, for an index that has a recipe. Checks that this build can read it. */
const SegmentShape *segment_shape_of(Relation index, const Meta *meta);

void segment_add_row(Writer *writer, const SegmentShape *shape, ItemPointer tid,
                     const uint16_t *values);
