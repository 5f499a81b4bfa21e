/* The operator class for shape_descriptor. */
#pragma once

#include "index/descriptor/segment.h"
#include "index/methods.h"

/* methods.c */
const SegmentShape *shape_of_index(Relation index, const Identity *identity);

/* add.c */
void descriptor_insert(Writer *writer, ItemPointer tid, Datum value);
void descriptor_build_row(Writer *writer, ItemPointer tid, Datum value);
void descriptor_finish_build(Writer *writer);

/* audit.c */
void *descriptor_audit(Relation index, const Meta *meta, const RosterRow *rows, size_t count);
bool descriptor_holds(void *audit, size_t row, Datum value);
