/*
 * Where descriptors are stored. A segment is a roster page with the rows' coarse codes, followed by
 * blocks of their fine codes, and then blocks of their values.
 */
#pragma once

#include "distance/sketch.h"
#include "index/descriptor/shelf.h"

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

void segment_add_row(Writer *writer, const SegmentShape *shape, ItemPointer tid,
                     const uint16_t *values);
